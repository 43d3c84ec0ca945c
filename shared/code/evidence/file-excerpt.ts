import { maskSecrets } from '../../text/secrets.ts';
import { numberedLines, splitLines } from '../excerpts.ts';
import { enclosingDefinition, enclosingFunction, findDefinitions, qualifiedName } from '../symbols.ts';
import { preambleLines } from './preamble.ts';

// Outside any function there is no natural end.
const LOOSE_LINES = 25;
const MIN_PART_LINES = 9;
const MAX_EXCERPTS = 3;
const SMALL_FILE_LINES = 40;

const COMMENT_LINE = /^\s*(\/[/*]|\*)/;

interface Excerpt {
  start: number;
  end: number;
  lines: string[];
}

const sizeOf = (lines: readonly string[]) => Buffer.byteLength(lines.join('\n')) + 1;

/** A comment outside any function describes what follows it. */
function pastComment(lines: readonly string[], line: number): number {
  let past = line;
  while (past < lines.length && COMMENT_LINE.test(lines[past - 1]!)) past++;
  return past;
}

/** The most lines around `spot`, within `first` to `last`, that fit in `maxBytes`. */
function widen(lines: readonly string[], spot: number, first: number, last: number, maxBytes: number) {
  const cost = (line: number) => sizeOf(numberedLines(lines, line, line));
  let [start, end, size] = [spot, spot, cost(spot)];
  while (start > first || end < last) {
    const goesUp = start > first && (end === last || spot - start < end - spot);
    size += cost(goesUp ? start - 1 : end + 1);
    if (size > maxBytes) break;
    if (goesUp) start--;
    else end++;
  }
  return { start, end };
}

/**
 * The whole functions that hold the given lines, as far as `maxBytes` allows. Only the most telling line is worth
 * part of a function, and its heading then says so.
 */
export async function fileExcerpt(
  path: string,
  text: string,
  tellingLines: readonly number[],
  maxBytes: number,
): Promise<string[]> {
  const lines = splitLines(maskSecrets(text));
  const definitions = await findDefinitions(path, text);
  const preamble = preambleLines(path, text, definitions);
  const quote = (start: number, end: number) =>
    numberedLines(lines, start, end).filter((_, offset) => !preamble.has(start + offset));
  let top = 1;
  while (preamble.has(top)) top++;
  if (lines.length - preamble.size <= SMALL_FILE_LINES) {
    const whole = quote(top, lines.length);
    if (sizeOf(whole) <= maxBytes) return whole;
  }

  const spots = tellingLines
    .filter((line) => line >= top && line <= lines.length && !preamble.has(line))
    .map((line) => (enclosingFunction(definitions, line) ? line : pastComment(lines, line)));
  const excerpts: Excerpt[] = [];
  let remaining = maxBytes;
  for (const spot of spots.length > 0 ? spots : [top]) {
    const within = enclosingFunction(definitions, spot);
    const named = within ?? enclosingDefinition(definitions, spot);
    const first =
      within?.startLine ?? Math.max(top, named?.startLine ?? 1, spot - Math.floor(LOOSE_LINES / 3));
    const last = within?.endLine ?? Math.min(named?.endLine ?? lines.length, first + LOOSE_LINES - 1);
    if (excerpts.some(({ start, end }) => start <= last && first <= end)) continue;
    const heading = (start: number, end: number) => {
      if (!named) return `-- lines ${start}-${end} of ${lines.length}`;
      const part = start > named.startLine || end < named.endLine ? 'part of ' : '';
      return `-- ${part}${named.kind} ${qualifiedName(named)}, lines ${named.startLine}-${named.endLine}`;
    };
    const { start, end } = widen(lines, spot, first, last, remaining - sizeOf([heading(last + 1, last)]));
    const isWhole = start === first && end === last;
    if (!isWhole && (excerpts.length > 0 || end - start + 1 < MIN_PART_LINES)) continue;
    const shown = [heading(start, end), ...quote(start, end)];
    if (sizeOf(shown) > remaining) continue;
    remaining -= sizeOf(shown);
    if (excerpts.push({ start, end, lines: shown }) === MAX_EXCERPTS) break;
  }
  return excerpts.sort((a, b) => a.start - b.start).flatMap((excerpt) => excerpt.lines);
}
