/**
 * The one way for untrusted text to reach GitHub. It is rewritten into a small part of Markdown that every
 * parser reads alike: fences at the margin, code spans within one line, no tables, and the rest escaped.
 * A full parser would be no safer, since GitHub's is another one, and takes seconds on hostile input.
 */
import { cleanText } from '../text/visible.ts';
import { safeInline, wrapInBackticks, wrapInFence, wrapOutsidePipes } from './safe-markdown-inline.ts';

export interface SafeMarkdownOptions {
  maxCharacters: number;
  /** Links to this repository's code, issues and commits stay live. */
  repositoryUrl?: string;
}

const OPENING_FENCE = /^([ \t]*)(`{3,}(?=([^`]*)$)|~{3,})/;
/** GitHub draws these, or offers to commit them. */
const ACTIVE_LANGUAGE = /^(?:suggestion|mermaid|math|geojson|topojson|stl)/i;
/** A row that would turn the lines around it into a table, whose cells cut through code spans. */
const TABLE_RULE = /^[\s>|:-]*$/;

function clean(text: string): string {
  return cleanText(text.replace(/\r\n?|[\u2028\u2029]/g, '\n'));
}

function oneLine(text: string): string {
  return clean(text).replace(/\s+/g, ' ').trim();
}

/** Cuts the source, never the result, so that a cut cannot leave anything open. */
function renderWithin(text: string, maxCharacters: number, render: (text: string) => string): string {
  let length = Math.min(text.length, maxCharacters);
  while (length > 0) {
    const cut = length < text.length ? `${text.slice(0, length).replace(/\p{Cs}$/u, '')}…` : text;
    const rendered = render(cut);
    if (rendered.length <= maxCharacters) return rendered;
    const excess = rendered.length - maxCharacters;
    length -= Math.max(Math.ceil((length * excess) / rendered.length), Math.floor(length / 50));
  }
  return text && maxCharacters > 0 ? '…' : '';
}

function closesFence(line: string, indent: number, fence: string): boolean {
  const run = line.trim();
  return run.startsWith(fence) && /^(?:`+|~+)$/.test(run) && line.indexOf(fence) <= indent + 3;
}

function renderBlocks(text: string, repositoryUrl: string | undefined): string {
  const blocks: string[] = [];
  const lines = text.split('\n').values();
  for (const line of lines) {
    const [opening, indent = '', fence = ''] = OPENING_FENCE.exec(line) ?? [];
    if (opening === undefined) {
      const prose = safeInline(line, { repositoryUrl });
      blocks.push(TABLE_RULE.test(prose) ? prose.replace('-', '\\-') : prose);
      continue;
    }
    const code: string[] = [];
    for (const codeLine of lines) {
      if (closesFence(codeLine, indent.length, fence)) break;
      code.push(codeLine.slice(Math.min(indent.length, codeLine.length - codeLine.trimStart().length)));
    }
    const [language = ''] = line.slice(opening.length).trim().split(/\s/, 1);
    blocks.push(wrapInFence(code.join('\n'), ACTIVE_LANGUAGE.test(language) ? '' : language));
  }
  // A fence needs its lines to itself, whatever the caller writes before and after.
  const isFence = (block = '') => block.startsWith('```') && block.includes('\n');
  return `${isFence(blocks[0]) ? '\n' : ''}${blocks.join('\n')}${isFence(blocks.at(-1)) ? '\n' : ''}`;
}

/** Paragraphs, lists, emphasis and code. Not for a table cell or a link's text: use `safeLine` there. */
export function safeMarkdown(text: string, { maxCharacters, repositoryUrl }: SafeMarkdownOptions): string {
  return renderWithin(clean(text).trim(), maxCharacters, (cut) => renderBlocks(cut, repositoryUrl));
}

/** A title or phrase on one line, with no markup but its code spans. */
export function safeLine(text: string, maxCharacters: number): string {
  return renderWithin(oneLine(text), maxCharacters, (cut) =>
    safeInline(cut, { isPlain: true })
      .replace(/^(?:[>+=-]|#(?!\d))/, '\\$&')
      .replace(/^(\d+)([.)](?= |$))/, '$1\\$2'),
  );
}

/** A path or a name as inline code. */
export function codeSpan(text: string): string {
  return wrapOutsidePipes(oneLine(text), wrapInBackticks);
}

/**
 * A fenced block, to be put on lines of its own. The code is changed only where it holds a secret, a control
 * character, our marker or a line that a bot would obey: check `includes(code)` before offering it as a suggestion.
 */
export function codeBlock(text: string, language = ''): string {
  return wrapInFence(clean(text), language);
}

/** Joins the parts of a comment, which must already be safe. */
export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

/** A section that opens on a click. Its title and content must already be safe. */
export function folded(title: string, content: string): string {
  return paragraphs(`<details><summary>${title}</summary>`, content, '</details>');
}
