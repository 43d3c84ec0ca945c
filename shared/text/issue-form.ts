/** Tells what a reporter wrote from what an issue form or template put there. */
import { markdownLines } from './markdown.ts';

export interface FormLine {
  /**
   * `heading`: a Markdown heading, or a line that is all bold. `unanswered`: GitHub's mark for a blank field.
   * `markup`: a fence, a rule or a blank line. `code`: in a code block, where nothing is form.
   */
  kind: 'text' | 'code' | 'heading' | 'checkbox' | 'unanswered' | 'markup';
  text: string;
}

const HEADING = /^(#{1,6}(\s|$)|\*\*[^*]+\*\*[:：]?$|__[^_]+__[:：]?$)/;
const CHECKBOX = /^([-*+]|\d{1,3}[.)])\s{1,4}\[[ xX]?\](\s|$)/;
const RULE = /^[-*_=\s]*$/;
/** A form's labels are short. Anything longer is the reporter's own sentence, set in large type. */
const MAX_HEADING_CHARACTERS = 100;

function kindOf(line: string): FormLine['kind'] {
  if (line === '_No response_') return 'unanswered';
  if (RULE.test(line)) return 'markup';
  if (line.length <= MAX_HEADING_CHARACTERS && HEADING.test(line)) return 'heading';
  return CHECKBOX.test(line) ? 'checkbox' : 'text';
}

/** Every line keeps its number. A comment that is never closed stays, or it would swallow the report. */
function withoutComments(prose: string): string {
  return prose.replace(/`[^`\n]{0,200}`|<!--[^]*?(-->|$)/g, (all, end) =>
    end ? all.replace(/[^\n]/g, '') : all,
  );
}

/** The body's lines by kind, without the HTML comments that hold a template's instructions. */
export function formLines(body: string): FormLine[] {
  const lines = markdownLines(body);
  const prose = withoutComments(
    lines.map(({ kind, text }) => (kind === 'prose' ? text : '')).join('\n'),
  ).split('\n');
  return lines.map(({ kind, text }, index) => {
    if (kind !== 'prose') return { kind: kind === 'code' ? kind : 'markup', text: text.trimEnd() };
    const visible = prose[index]?.trimEnd() ?? '';
    return { kind: kindOf(visible.trim()), text: visible };
  });
}

/** The body without form headings, template comments, checklists and blank fields. Code blocks stay whole. */
export function stripForm(body: string): string {
  return formLines(body)
    .filter(({ kind }) => kind === 'text' || kind === 'code' || kind === 'markup')
    .map(({ text }) => text)
    .join('\n')
    .replace(/\n{3,}/g, '\n\n')
    .trim();
}

export interface FormField {
  /** Without its Markdown. Empty for text that comes before the first heading. */
  heading: string;
  /** Empty when the field was left blank. */
  answer: string;
}

/** The body split at its headings, for callers that treat some fields (environment, logs) apart. */
export function formFields(body: string): FormField[] {
  const fields = [{ heading: '', lines: [] as string[] }];
  for (const { kind, text } of formLines(body)) {
    if (kind === 'heading') fields.push({ heading: text.replace(/^[\s#*_]+|[\s#*_:：]+$/g, ''), lines: [] });
    else if (kind !== 'unanswered' && kind !== 'checkbox') fields.at(-1)?.lines.push(text);
  }
  return fields
    .map(({ heading, lines }) => ({ heading, answer: lines.join('\n').trim() }))
    .filter(({ heading, answer }) => heading !== '' || answer !== '');
}

const TITLE_PREFIX =
  /^(?:[^\p{L}\p{N}[【<(`"']{0,8}(?:\[[^\]]{0,30}\]|【[^】]{0,30}】|(?:bug(?: report)?|feat(?:ure)?(?: request)?|issue|question|title)\s?[:：]))+[\s:：-]*/iu;

/** The title without the tags that a form puts before it, such as `[Bug]:`. */
export function stripTitlePrefix(title: string): string {
  return title.trim().replace(TITLE_PREFIX, '');
}
