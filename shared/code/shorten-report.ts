import { maskSecrets } from '../text/secrets.ts';
import { cut, splitLongLine } from './excerpts.ts';
import { ERROR_LINE } from './ranking/error-line.ts';
import { referencesIn } from './ranking/references.ts';

const MAX_LINE_CHARACTERS = 2000;
const MAX_TRACE_LINE_CHARACTERS = 400;
const GAP_CHARACTERS = '[… 0000000 lines left out …]\n'.length;

const isFrame = (line: string) =>
  /^\s{1,16}(at|from) \S|^Traceback |^\s{0,16}File ".+", line \d/.test(line) ||
  referencesIn(line).some((reference) => reference.isFrame);

// "Error", "exception" and "failed" in Chinese, Japanese, Korean and Russian.
const TRANSLATED_ERROR = /错误|錯誤|报错|异常|異常|失败|失敗|エラー|例外|오류|에러|실패|ошибка/i;
const isError = (line: string) => ERROR_LINE.test(line) || TRANSLATED_ERROR.test(line);

/** First, last, second, second to last…: a trace fails at one of its ends, depending on the language. */
function fromBothEnds<T>(items: readonly T[]): T[] {
  return items.map((_, at) => items[at % 2 === 0 ? at / 2 : items.length - (at + 1) / 2]!);
}

/**
 * Cuts a report to at most `maxCharacters`, marking each gap. It keeps the opening, then stack traces with
 * their messages, then other errors, then the ending; a log's repeated lines go first.
 */
export function shortenReport(report: string, maxCharacters: number): string {
  // Masked before it is cut, since half of a secret is no longer recognised.
  const text = report.length <= maxCharacters ? report : maskSecrets(report);
  if (text.length <= maxCharacters) return text;
  if (maxCharacters < 4 * GAP_CHARACTERS) return cut(text, maxCharacters);
  const lineLength = Math.min(MAX_LINE_CHARACTERS, Math.floor(maxCharacters / 4));
  const lines = text.split(/\r?\n/).flatMap((line) => splitLongLine(line, lineLength));
  const kept = new Set<number>();
  let used = GAP_CHARACTERS;

  function keep(numbers: Iterable<number>, share: number): void {
    const limit = Math.min(maxCharacters, used + share * maxCharacters);
    for (const number of numbers) {
      if (kept.has(number)) continue;
      const neighbours = Number(kept.has(number - 1)) + Number(kept.has(number + 1));
      const cost = lines[number]!.length + 1 + (1 - neighbours) * GAP_CHARACTERS;
      if (used + cost > limit) return;
      kept.add(number);
      used += cost;
    }
  }

  /** The lines that pass, but only the first of those that differ in nothing but their numbers. */
  function distinct(test: (line: string, number: number) => boolean): number[] {
    const seen = new Set<string>();
    return [...lines.keys()].filter((number) => {
      if (!test(lines[number]!, number)) return false;
      const shape = lines[number]!.replace(/\d+/g, '0');
      return !seen.has(shape) && Boolean(seen.add(shape));
    });
  }

  const frames = lines.map(isFrame);
  // The message stands just before the frames, or in Python just after the last one's source line.
  const inTrace = (line: string, number: number) =>
    frames[number] ||
    (line.length <= MAX_TRACE_LINE_CHARACTERS && [1, 2, -1, -2].some((step) => frames[number + step])) ||
    (isError(line) && [3, 4, -3].some((step) => frames[number + step]));
  keep(lines.keys(), 0.3);
  keep(fromBothEnds(distinct(inTrace)), 0.55);
  keep(fromBothEnds(distinct(isError)), 0.15);
  keep([...lines.keys()].reverse(), 0.1);
  keep(
    distinct(() => true),
    1,
  );

  const output: string[] = [];
  let next = 0;
  for (const number of [...[...kept].sort((a, b) => a - b), lines.length]) {
    if (number > next) output.push(`[… ${number - next} lines left out …]`);
    if (number < lines.length) output.push(lines[number]!);
    next = number + 1;
  }
  return output.join('\n');
}
