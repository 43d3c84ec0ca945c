import { splitLines } from '../excerpts.ts';
import { declaredNames } from '../indexing/declared-names.ts';
import { hashText, scanText, wordOf } from '../indexing/words.ts';
import { declarationLines } from './passages.ts';
import { WEIGHTS, type Ranking } from './rank.ts';
import { signal, SIGNAL_NAMES, type SignalName } from './signals.ts';

export interface LocatedSymbol {
  name: string;
  /** Where it is declared, counted from 1. */
  line: number;
}

// A signal that adds less than this is mentioned only when there is nothing better to say.
const NOTABLE_CONTRIBUTION = 0.3;
const DECISIVE = 100;
const MAX_SYMBOLS = 3;
const MAX_EXAMPLES = 4;
const MAX_SPELLED_CHARACTERS = 20_000;

/** The line of the file that has the most words of the quote. */
function lineOfQuote(content: Buffer, keys: readonly number[]): number {
  const { words, lineEnds } = scanText(content);
  const quoted = new Set(keys);
  const counts = lineEnds.map((end, line) => {
    const own = words.slice(lineEnds[line - 1] ?? 0, end).map(({ whole }) => whole.key);
    return new Set(own.filter((key) => quoted.has(key))).size;
  });
  return counts.indexOf(counts.reduce((most, count) => Math.max(most, count))) + 1;
}

function declarationOf({ search }: Ranking, file: number, spelling: string): number[] {
  const { declarations } = search.index.files[file]!.record;
  const at = declarations.indexOf(hashText(spelling));
  return at >= 0 && at % 2 === 0 ? [declarations[at + 1]!] : [];
}

/** The file's lines that bear on the issue, the most telling first. */
export function tellingLines(ranking: Ranking, file: number): number[] {
  const { references, query } = ranking.search;
  const read = ranking.readFiles.get(file);
  if (!read) return [];
  const quote = ranking.quotes.find((each) => each.file === file);
  const rareName = ranking.rareNames.get(file);
  const pointedAt = references.flatMap(({ files, line }) =>
    line !== undefined && files.includes(file) ? line : [],
  );
  const titleNames = query.identifiers.filter(({ place }) => place === 'title');
  const [best, ...others] = read.passages.map(({ bestLine }) => bestLine);
  return [
    ...new Set([
      ...(quote ? [lineOfQuote(read.content, quote.keys)] : []),
      ...pointedAt.slice(0, 2),
      ...(rareName ? [lineOfQuote(read.content, [wordOf(rareName).whole.key])] : []),
      ...(best === undefined ? [] : [best]),
      ...titleNames.flatMap(({ spelling }) => declarationOf(ranking, file, spelling)).slice(0, 2),
      ...others,
    ]),
  ];
}

/** The declarations that hold the telling lines, going by indentation: this needs no parser, and so no grammar. */
export function symbolsOf(ranking: Ranking, file: number): LocatedSymbol[] {
  const lines = splitLines(new TextDecoder().decode(ranking.readFiles.get(file)?.content));
  const declared = declarationLines(ranking.search.index.files[file]!.record);
  const indentOf = (line: number) => lines[line - 1]?.search(/\S|$/) ?? 0;
  const symbols = new Map<number, string>();
  for (const spot of tellingLines(ranking, file)) {
    const line = declared.findLast(
      (each) => each === spot || (each < spot && indentOf(each) < indentOf(spot)),
    );
    const name = line === undefined ? undefined : declaredNames(lines[line - 1] ?? '')[0]?.name;
    if (line !== undefined && name) symbols.set(line, name);
  }
  return [...symbols].slice(0, MAX_SYMBOLS).map(([line, name]) => ({ name, line }));
}

/** Explains the files of one ranking. Only words that the file itself has are ever repeated from the issue. */
export function createExplainer(ranking: Ranking): (file: number) => string[] {
  const { search, signals } = ranking;
  const opening = search.query.lines
    .map(({ text }) => text)
    .join('\n')
    .slice(0, MAX_SPELLED_CHARACTERS);
  const spellings = new Map(
    [...new Set(opening.match(/\w{3,40}/g))].reverse().map((word) => [wordOf(word).whole.key, word]),
  );
  const tellingKeys = [...search.emphasised(search.issueTerms)]
    .filter(([key]) => spellings.has(key))
    .sort((a, b) => b[1] - a[1])
    .map(([key]) => key);

  function examples(name: SignalName, file: number): string[] {
    if (name === 'declaresTitleName') {
      return [...new Set(search.query.title.match(/\w{2,}/g))].filter(
        (word) => declarationOf(ranking, file, word).length > 0,
      );
    }
    if (name !== 'issueWords') return [];
    return tellingKeys
      .filter((key) => search.textPostings.get(key)?.documents.includes(file))
      .map((key) => spellings.get(key)!);
  }

  return (file) => {
    const reasons = new Map<string, { name: SignalName; weight: number }>();
    for (const name of SIGNAL_NAMES) {
      const { reason } = signal(name);
      const isDecisive = ranking.witnesses.has(file) && (name === 'quotedError' || name === 'inTrace');
      const weight = (isDecisive ? DECISIVE : WEIGHTS[name]) * signals[name][file]!;
      if (!reason || weight <= 0 || (name === 'usesRareName' && ranking.rareNames.has(file))) continue;
      const entry = reasons.get(reason) ?? { name, weight: 0 };
      reasons.set(reason, { ...entry, weight: entry.weight + weight });
    }
    const rareName = ranking.rareNames.get(file);
    const explained = [...reasons]
      .sort(([, a], [, b]) => b.weight - a.weight)
      .filter(([, { weight }], place) => place === 0 || weight >= NOTABLE_CONTRIBUTION)
      .map(([reason, { name }]) => {
        const shown = examples(name, file).slice(0, MAX_EXAMPLES).join(', ');
        return shown ? `${reason} (${shown})` : reason;
      });
    return rareName
      ? explained.toSpliced(Number(ranking.witnesses.has(file)), 0, `the only file with ${rareName}`)
      : explained;
  };
}
