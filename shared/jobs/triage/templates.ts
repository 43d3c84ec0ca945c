/** A repository's issue templates, to tell their words from a reporter's. */
import * as v from 'valibot';
import { folderOf } from '../../code/file-kinds.ts';
import { markdownLines } from '../../text/markdown.ts';

/** A template or form, as the lines it puts into a new issue. */
export interface Template {
  title: string;
  lines: string[];
}

export const TEMPLATE_FOLDER = '.github/ISSUE_TEMPLATE';

export function isTemplatePath(path: string): boolean {
  return (
    folderOf(path) === `${TEMPLATE_FOLDER}/` && /\.(md|ya?ml)$/i.test(path) && !/\/config\.ya?ml$/.test(path)
  );
}

/** The older kind: one file for all issues. */
const SINGLE_TEMPLATE = /^\.github\/issue_template(\.md|\.txt)?$/i;

/** The templates among a repository's paths. A single file counts only where there is no folder of them. */
export function templatePaths(paths: string[]): string[] {
  const hasFolder = paths.some((path) => path.startsWith(`${TEMPLATE_FOLDER}/`));
  return paths.filter((path) => (hasFolder ? isTemplatePath(path) : SINGLE_TEMPLATE.test(path)));
}

const Text = v.fallback(v.string(), '');
const OptionSchema = v.fallback(v.object({ label: Text }), { label: '' });
const FieldSchema = v.object({
  attributes: v.object({ label: Text, value: Text, options: v.fallback(v.array(OptionSchema), []) }),
});
const HeaderSchema = v.fallback(v.object({ title: Text, body: v.fallback(v.array(FieldSchema), []) }), {
  title: '',
  body: [],
});

/** A Markdown template with its front matter, or a YAML form. One that GitHub would refuse gives no lines. */
export async function parseTemplate(name: string, text: string): Promise<Template> {
  const { parse } = await import('yaml');
  const [frontMatter = '', header = ''] = /^---\r?\n([^]*?)\r?\n---/.exec(text) ?? [];
  const isForm = /\.ya?ml$/i.test(name);
  let settings: unknown;
  try {
    settings = parse(isForm ? text : header, { logLevel: 'error' });
  } catch {
    return { title: '', lines: [] };
  }
  const { title, body } = v.parse(HeaderSchema, settings);
  const prefilled = isForm
    ? body.flatMap(({ attributes: { label, value, options } }) => [
        label,
        value,
        ...options.map((option) => option.label),
      ])
    : [text.slice(frontMatter.length)];
  return { title, lines: prefilled.flatMap((part) => part.replace(/\[[xX]\]/g, '').split('\n')) };
}

export function wordsIn(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

/** Equal for lines that differ only in case, punctuation or a ticked box. */
export function lineKey(line: string): string {
  return wordsIn(line.replace(/\[[xX]\]/, '')).join(' ');
}

export function templateLineKeys(templates: Template[]): Set<string> {
  return new Set(templates.flatMap(({ lines }) => lines.map(lineKey)));
}

/** A heading, a question or a ticked box: the reporter's answer means little without it. */
const PROMPT = /^\s*(#|\*\*.*\*\*\W*$|[-*+] \[[xX]\])|[:：?？]\s*$/;

/** The body without the lines that a template put there. Code stays whole. */
export function withoutTemplateText(
  body: string,
  templates: Template[],
  { keepPrompts = false } = {},
): string {
  if (templates.length === 0) return body;
  const supplied = templateLineKeys(templates);
  supplied.delete('');
  return markdownLines(body)
    .filter(
      ({ kind, text }) =>
        kind !== 'prose' || !supplied.has(lineKey(text)) || (keepPrompts && PROMPT.test(text)),
    )
    .map(({ text }) => text)
    .join('\n')
    .replace(/<!--\s*-->/g, '');
}
