/** One changed file as the model sees it. */
import { splitLines } from '../../../code/excerpts.ts';
import { findDefinitions, isCallable, type Definition } from '../../../code/symbols.ts';
import { groupBy } from '../../../core/lists.ts';
import { joinLines, namesIn, textBefore, type ChangedFile } from '../change-set.ts';
import type { Redactor } from '../redactor.ts';

/** The hunks with the code around them, the hunks alone, or no bodies at all. */
type Detail = 'wide' | 'hunks' | 'declarations';

export interface FileView {
  file: ChangedFile;
  /** The head's lines with secrets masked. Masked whole: a key of many lines cannot be told once they are numbered. */
  lines: string[];
  linesBefore: string[];
  definitions: Definition[];
  detail: Detail;
  /** The numbers of the head's lines that are in `text`. */
  shown: Set<number>;
  text: string;
}

const WHOLE_FILE_LINES = 200;
const MAX_FUNCTION_LINES = 160;
const AROUND_CHANGE_LINES = 12;
const MAX_BRIDGED_LINES = 25;
const MAX_FIRST_MENTIONS = 30;
export const MAX_LINE_CHARACTERS = 300;
const MAX_OUTLINE_LINES = 150;

/** Where the file first mentions each name that the change uses, which is mostly its import or declaration. */
function firstMentions({ added }: ChangedFile, lines: string[]): number[] {
  const isCode = (text: string) => !/^\s{0,40}(\/\/|\/?\*|# )/.test(text);
  const wanted = new Set(added.flatMap(({ text }) => (isCode(text) ? namesIn(text) : [])));
  return lines.flatMap((text, index) => {
    const isFirst = isCode(text) && namesIn(text).filter((name) => wanted.delete(name)).length > 0;
    // Deeper lines are inside other functions, whose names are their own.
    return isFirst && /^(\t| {0,4})\S/.test(text) ? [index + 1] : [];
  });
}

function chooseLines({ file, lines, definitions, detail }: Omit<FileView, 'shown' | 'text'>): Set<number> {
  const shown = new Set<number>();
  function show(first: number, last = first): void {
    for (let line = Math.max(first, 1); line <= Math.min(last, lines.length); line++) shown.add(line);
  }
  for (const { newLine } of file.hunks.flatMap((hunk) => hunk.lines)) show(newLine);
  if (detail === 'hunks') return shown;

  const isSource = file.kind === 'source';
  if (isSource && lines.length <= WHOLE_FILE_LINES) show(1, lines.length);
  const around = isSource ? AROUND_CHANGE_LINES : AROUND_CHANGE_LINES / 2;
  const functions = isSource ? definitions.filter(isCallable) : [];
  for (const line of new Set([...file.added, ...file.removed].map(({ newLine }) => newLine))) {
    const enclosing = functions.filter(({ startLine, endLine }) => startLine <= line && line <= endLine);
    const whole = enclosing.find(({ startLine, endLine }) => endLine - startLine < MAX_FUNCTION_LINES);
    for (const { startLine } of enclosing) show(startLine);
    if (whole) show(whole.startLine, whole.endLine);
    else show(line - around, line + around);
  }
  // A short gap between two changes is likely to hold what decides about both.
  const sorted = isSource ? [...shown].sort((first, second) => first - second) : [];
  for (const [index, line] of sorted.entries()) {
    const next = sorted[index + 1] ?? Infinity;
    if (next - line <= MAX_BRIDGED_LINES) show(line, next);
  }
  const mentions = definitions.length > 0 ? firstMentions(file, lines) : [];
  for (const line of mentions.filter((one) => !shown.has(one)).slice(0, MAX_FIRST_MENTIONS)) show(line);
  return shown;
}

function row(number: number | '', sign: string, text: string): string {
  const cut = text.length > MAX_LINE_CHARACTERS ? `${text.slice(0, MAX_LINE_CHARACTERS)}…` : text;
  return `${number}${sign} ${cut}`.trimEnd();
}

/** `12+ added`, `13: unchanged`, `- removed`, and `⋮` where lines are left out. */
export function renderLines(
  { file, lines, linesBefore }: Omit<FileView, 'shown' | 'text'>,
  numbers: Iterable<number>,
): string {
  const added = new Set(file.added.map(({ newLine }) => newLine));
  const removedBefore = groupBy(file.removed, ({ newLine }) => newLine);
  const removedAt = (number: number) =>
    removedBefore.get(number)?.map(({ oldLine, text }) => row('', '-', linesBefore[oldLine - 1] ?? text)) ??
    [];
  const rows: string[][] = [];
  let previous = 0;
  for (const number of [...numbers].sort((first, second) => first - second)) {
    if (number !== previous + 1) rows.push(['⋮']);
    rows.push(removedAt(number), [row(number, added.has(number) ? '+' : ':', lines[number - 1] ?? '')]);
    previous = number;
  }
  return [...rows.flat(), ...(previous === lines.length ? removedAt(previous + 1) : ['⋮'])].join('\n');
}

function outline(file: ChangedFile, definitions: Definition[], before: Definition[]) {
  const added = new Set(file.added.map(({ newLine }) => newLine));
  const kept = new Set(definitions.map(({ signature }) => signature));
  const listed = definitions
    .filter(({ startLine, exported }) => added.has(startLine) || exported)
    .slice(0, MAX_OUTLINE_LINES);
  const gone = before.filter(({ signature }) => !kept.has(signature)).slice(0, MAX_OUTLINE_LINES);
  const rows = [
    ...listed.map(({ startLine, signature }) => row(startLine, added.has(startLine) ? '+' : ':', signature)),
    ...gone.map(({ signature }) => row('', '-', signature)),
  ];
  return { shown: new Set(listed.map(({ startLine }) => startLine)), text: rows.join('\n') };
}

export async function viewFile(file: ChangedFile, detail: Detail, { mask }: Redactor): Promise<FileView> {
  const after = mask(joinLines(file.lines ?? []));
  const before = file.removed.length > 0 ? mask(textBefore(file) ?? '') : '';
  const definitions = await findDefinitions(file.path, after);
  const lines = file.lines?.length ? splitLines(after) : [];
  const view = { file, lines, linesBefore: splitLines(before), definitions, detail };
  const origin = file.previousPath ? `moved from ${file.previousPath}` : file.status;
  if (detail === 'declarations') {
    const { shown, text } = outline(file, definitions, await findDefinitions(file.path, before));
    return { ...view, shown, text: `File ${file.path} (${origin}; declarations only)\n${text}` };
  }
  const shown = chooseLines(view);
  return { ...view, shown, text: `File ${file.path} (${origin})\n${renderLines(view, shown)}` };
}
