import { extensionOf } from '../file-kinds.ts';
import { GAP, placeOfMessage } from '../indexing/messages.ts';
import { postingsIn } from '../indexing/postings.ts';
import { phraseKeys, wordsOf } from '../indexing/words.ts';
import { ERROR_LINE } from './error-line.ts';
import type { QueryLine } from './query.ts';
import { noScores, type Search } from './search.ts';
import { isStopKey } from './stop-words.ts';

/** Words of one line of the issue that a file has too, in the same order. */
interface Match {
  file: number;
  /** Its place in the line's words; `end` is just past it. */
  start: number;
  end: number;
  /** How many words agree. A message's placeholders leave gaps between them. */
  length: number;
}

/** An error or message that the issue quotes and that one file alone holds. */
export interface Quote {
  file: number;
  /** The keys of the quoted words. */
  keys: number[];
}

// `TypeError: …`, `[WARN] …`, `panicked at …`
const ERROR_OUTPUT =
  /([Ee]rror|Exception|[Ww]arning|[Pp]anic|[Ff]atal|[Ff]ailed)\w{0,20}\]?:|\b(ERROR|ERR!|WARN(ING)?|FATAL)\b|panicked at/;
const SOURCE_OR_FRAME =
  /^\W{0,20}(\d{1,6}\W{1,20})?(at|import|from|if|for|return|def|public|private|protected|const|let|var) |[;{]$| = /;
// Node ends this line with a brace when the error has properties, and a message may hold `id = 7`.
const THROWN = /^\W{0,8}(Uncaught )?[\w.]{0,80}(Error|Exception)( \[\w{1,60}\])?: /;
const QUOTED = /"[^"]{8,500}"|`[^`]{8,500}`|“[^”]{8,500}”|(?<!\w)'[^']{8,500}'|^\s{0,8}>.{8,500}/g;
const MAX_PHRASE_HOLDERS = 100;
const MAX_LINES_TRIED = 100;
// Part of a message, or one that spans lines of its file, counts as a quote from this length.
const MIN_PARTIAL_QUOTE_WORDS = 6;

/** For each line, each file's longest unbroken run of three or more of its words. */
function findRuns({ index }: Search, lines: readonly QueryLine[]): Match[][] {
  const keysByLine = lines.map(({ words }) => phraseKeys(words));
  const allKeys = keysByLine.flatMap((keys) => [...keys]);
  const postings = postingsIn(index, 'phrases', allKeys);
  return keysByLine.map((keys) => {
    const latest = new Map<number, Match>();
    const longest = new Map<number, Match>();
    keys.forEach((key, at) => {
      const holders = postings.get(key)?.documents ?? [];
      for (const file of holders.length <= MAX_PHRASE_HOLDERS ? holders : []) {
        const previous = latest.get(file);
        const start = previous?.end === at + 2 ? previous.start : at;
        const run = { file, start, end: at + 3, length: at + 3 - start };
        latest.set(file, run);
        if (run.length > (longest.get(file)?.length ?? 0)) longest.set(file, run);
      }
    });
    return [...longest.values()];
  });
}

/** For each line, the string literals of the product that it has in full. */
function findMessages({ index }: Search, lines: readonly QueryLine[]): Match[][] {
  const keysByLine = lines.map(({ words }) => words.map(({ whole }) => whole.key));
  const linesByKey = new Map<number, number[]>();
  keysByLine.forEach((keys, line) => {
    for (const key of new Set(keys)) (linesByKey.get(key) ?? linesByKey.set(key, []).get(key)!).push(line);
  });
  const matches = lines.map((): Match[] => []);
  index.files.forEach(({ path, facts, isGenerated, record: { messages } }, file) => {
    // Configuration holds messages too: a catalogue of them, or a workflow's own errors.
    // So does a script with no extension.
    const mayHoldMessages = facts.kind === 'config' || (facts.kind === 'other' && extensionOf(path) === '');
    const isEligible = mayHoldMessages
      ? !facts.isAside
      : facts.kind === 'source' || facts.kind === 'workflow';
    if (!isEligible || isGenerated) return;
    for (let at = 0; at < messages.length; at += messages[at]! + 1) {
      const end = at + 1 + messages[at]!;
      let known = at + 1;
      while (known < end && (messages[known] === GAP || linesByKey.has(messages[known]!))) known++;
      if (known < end) continue;
      const message = messages.subarray(at + 1, end);
      const words = [...message].filter((key) => key !== GAP);
      if (words.filter((key) => !isStopKey(key)).length < 2) continue;
      const fewest = words.map((key) => linesByKey.get(key)!).reduce((a, b) => (b.length < a.length ? b : a));
      for (const line of fewest.slice(0, MAX_LINES_TRIED)) {
        const place = placeOfMessage(message, keysByLine[line]!);
        if (place) matches[line]!.push({ file, ...place, length: words.length });
      }
    }
  });
  return matches;
}

/** How many files match the same part of the line at least as well, counting the match's own. */
function holdersOf(match: Match, rivals: readonly Match[]): number {
  const holders = new Set([match.file]);
  for (const { file, start, end, length } of rivals) {
    if (length >= match.length && start < match.end && match.start < end) holders.add(file);
  }
  return holders.size;
}

/** Whether the line gives these words as a program's output, rather than using them in passing. */
function isQuotation(
  { text, words, isCode }: QueryLine,
  { start, end, length }: Match,
  isWhole: boolean,
): boolean {
  if (SOURCE_OR_FRAME.test(text) && !THROWN.test(text)) return false;
  if (ERROR_OUTPUT.test(text)) return true;
  const soundsWrong = ERROR_LINE.test(text);
  if (!soundsWrong && (!isWhole || length < 4)) return false;
  if (end - start >= (isCode ? 0.4 : 0.7) * words.length) return true;
  const first = words[start]?.whole.key;
  return (text.match(QUOTED) ?? [])
    .map(wordsOf)
    .some((quoted) => quoted.length >= length && quoted.some(({ whole }) => whole.key === first));
}

/** Which files hold the text that the issue quotes. */
export function quoteSignals(search: Search) {
  // A log repeats itself with other numbers.
  const lines = [
    ...new Map(search.query.lines.map((line) => [line.text.replace(/\d+/g, '0'), line])).values(),
  ];
  const [runsByLine, messagesByLine] = [findRuns(search, lines), findMessages(search, lines)];
  const quotedError = noScores(search);
  const quotedText = noScores(search);
  const quotes: (Quote & { worth: number })[] = [];
  const longest = (matches: Match[]) =>
    matches.sort((a, b) => b.length - a.length).slice(0, MAX_PHRASE_HOLDERS);
  lines.forEach((line, number) => {
    const runs = longest(runsByLine[number]!);
    const productRuns = runs.filter(({ file }) => search.isProduct[file]);
    for (const run of runs) {
      const worth = Math.min(1, (run.length - 2.5) / 4) / holdersOf(run, productRuns);
      quotedText[run.file] = Math.max(quotedText[run.file]!, worth);
    }
    // Examples share their strings with the reporter's own code, so only an error can point to one.
    const found = messagesByLine[number]!;
    const inProduct = found.filter(({ file }) => !search.index.files[file]!.facts.isAside);
    const messages = longest(inProduct.length === 0 && ERROR_OUTPUT.test(line.text) ? found : inProduct);
    const partial = productRuns.filter(({ length }) => length >= MIN_PARTIAL_QUOTE_WORDS);
    const rivals = [...messages, ...partial];
    for (const match of rivals) {
      if (!isQuotation(line, match, messages.includes(match))) continue;
      const holders = holdersOf(match, rivals);
      // A log's ordinary lines are quoted too, but say less than its error.
      const worth = (ERROR_LINE.test(line.text) ? 1 : 0.4) / holders;
      quotedError[match.file] = Math.max(quotedError[match.file]!, worth);
      const keys = line.words.slice(match.start, match.end).map(({ whole }) => whole.key);
      if (holders === 1) quotes.push({ file: match.file, keys, worth });
    }
  });
  const errors = quotes.filter(({ worth }) => worth === 1);
  return { signals: { quotedError, quotedText }, quotes: errors.length > 0 ? errors : quotes };
}
