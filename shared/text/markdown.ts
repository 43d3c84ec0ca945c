/** The one reader of Markdown. What we write goes through `github/safe-markdown.ts`. */
import { createRequire } from 'node:module';
import type MarkdownIt from 'markdown-it';

let parser: InstanceType<typeof MarkdownIt> | undefined;

/** Loaded on first use. Emphasis and links stay as they were typed, so a caller sees the author's own text. */
function parse(markdown: string) {
  parser ??= new (createRequire(import.meta.url)('markdown-it') as typeof MarkdownIt)('commonmark', {
    maxNesting: 100,
  }).disable(['emphasis', 'link', 'image', 'autolink', 'entity', 'text_join']);
  return parser.parse(markdown, {});
}

export interface MarkdownLine {
  /** `code` is fenced or indented. `fence` is a line that opens or closes a code block. */
  kind: 'prose' | 'code' | 'fence';
  text: string;
}

const MAY_START_CODE = /```|~~~| {4}|\t/;

/** Every line, as it was typed. */
export function markdownLines(markdown: string): MarkdownLine[] {
  const lines = markdown.split(/\r\n?|\n/).map((text): MarkdownLine => ({ kind: 'prose', text }));
  if (!MAY_START_CODE.test(markdown)) return lines;
  for (const { type, map, content } of parse(markdown)) {
    if (!map || (type !== 'fence' && type !== 'code_block')) continue;
    const codeLines = content.match(/[^\n]*\n|[^\n]+/g)?.length ?? 0;
    lines.slice(...map).forEach((line, index) => {
      line.kind = type === 'fence' && (index === 0 || index > codeLines) ? 'fence' : 'code';
    });
  }
  return lines;
}

/** Stands in for what was cut, so that the words on either side do not become neighbours. */
const GAP = ' … ';
const HTML_QUOTE = /^<(\/?)(?:pre|code|blockquote)[\s>]/i;
const COMMENT_OR_TAG = /(<!--[^]*?(?:-->|$)|<\/?[a-z][^<>]*>)/i;

/**
 * What the author says themselves: no code, quotes or HTML comments. A blank line separates blocks, a list
 * item or a heading keeps its marker, and an item's later paragraphs are indented.
 */
export function ownWords(markdown: string, { keepsInlineCode = false } = {}): string {
  let words = '';
  let isBlockStart = true;
  let quoteDepth = 0;
  let htmlDepth = 0;
  function add(text: string): void {
    if (quoteDepth > 0 || htmlDepth > 0) return;
    words += text;
    isBlockStart = text === '\n\n';
  }
  function addHtml(html: string): void {
    const slash = HTML_QUOTE.exec(html)?.[1];
    if (slash !== undefined) htmlDepth = Math.max(0, htmlDepth + (slash ? -1 : 1));
    if (!html.startsWith('<!--')) add(slash === undefined ? html : GAP);
  }
  for (const { type, nesting, level, markup, info, content, children } of parse(markdown)) {
    if (type.startsWith('blockquote_')) quoteDepth += nesting;
    else if (type === 'list_item_open') add(`${info}${markup} `);
    else if (type === 'paragraph_open' && level > 0 && isBlockStart) add('    ');
    else if (type === 'heading_open' && markup.startsWith('#')) add(`${markup} `);
    else if (type === 'html_block') content.trimEnd().split(COMMENT_OR_TAG).forEach(addHtml);
    for (const child of children ?? []) {
      if (child.type === 'html_inline') addHtml(child.content);
      else if (child.type === 'code_inline')
        add(keepsInlineCode ? child.markup + child.content + child.markup : GAP);
      else add(child.type.endsWith('break') ? '\n' : child.markup || child.content);
    }
    if (children || type === 'html_block') add('\n\n');
  }
  return words.trimEnd();
}
