/** The parts of the docs and the code that best match a question. No model is asked. */
import type { Checkout } from '../code/checkout.ts';
import { cut, splitLines } from '../code/excerpts.ts';
import { readPassages } from '../code/ranking/passages.ts';
import { rankFiles } from '../code/ranking/rank.ts';
import { topFiles } from '../code/ranking/search.ts';
import { shortenReport } from '../code/shorten-report.ts';
import type { Citation } from '../code/citations.ts';
import { maskSecrets } from '../text/secrets.ts';

export interface Passage extends Citation {
  /** Each line behind its number. */
  text: string;
}

export const QUESTION_CHARACTERS = 6000;
const READ_DOCS = 20;
const DOC_PASSAGES = 4;
const PASSAGES = 7;
const PASSAGES_PER_FILE = 2;
const PASSAGE_CHARACTERS = 1200;
/** A changelog mentions everything, and explains little. */
const CHANGELOG = /(^|\/)(change(log|s)|history|news|release)/i;
const CHANGELOG_WEIGHT = 0.5;

/** Grows from the best line, faster downwards: what explains a heading or a name comes after it. */
function passageAround(path: string, lines: string[], bestLine: number): Passage {
  const numbered = (line: number) => `${line}: ${cut(lines[line - 1] ?? '', PASSAGE_CHARACTERS)}`.trimEnd();
  let [first, last] = [bestLine, bestLine];
  let text = numbered(bestLine);
  while (first > 1 || last < lines.length) {
    const goesUp = last === lines.length || (first > 1 && 2 * (bestLine - first) < last - bestLine);
    const grown = goesUp ? `${numbered(first - 1)}\n${text}` : `${text}\n${numbered(last + 1)}`;
    if (grown.length > PASSAGE_CHARACTERS) break;
    text = grown;
    if (goesUp) first--;
    else last++;
  }
  return { path, line: first, end_line: last, text };
}

/** Docs first, then code: about 2,000 tokens in all. */
export async function findPassages(checkout: Checkout, question: string): Promise<Passage[]> {
  const [title = '', ...body] = shortenReport(question, QUESTION_CHARACTERS).split('\n');
  const { search, wordMatch, order, readFiles } = await rankFiles(checkout, { title, body: body.join('\n') });
  const { files } = search.index;
  const isDocs = (file: number) => files[file]!.facts.kind === 'docs';

  function passagesOf(file: number, read: typeof readFiles) {
    const { content, passages = [] } = read.get(file) ?? {};
    const lines = splitLines(maskSecrets(new TextDecoder().decode(content)));
    const found: { score: number; passage: Passage }[] = [];
    for (const { bestLine, score } of passages) {
      if (found.some(({ passage }) => passage.line <= bestLine && bestLine <= passage.end_line)) continue;
      found.push({ score, passage: passageAround(files[file]!.path, lines, bestLine) });
    }
    return found.slice(0, PASSAGES_PER_FILE);
  }

  // The ranking looks for where a fix goes, which puts docs last. They are ranked again by their words alone.
  const docFiles = topFiles(wordMatch, READ_DOCS, (file) => isDocs(file) && wordMatch[file]! > 0);
  const readDocs = (await readPassages(search, docFiles)).readFiles;
  const docs = docFiles
    .flatMap((file) => {
      const weight = Math.sqrt(wordMatch[file]!) * (CHANGELOG.test(files[file]!.path) ? CHANGELOG_WEIGHT : 1);
      return passagesOf(file, readDocs).map(({ passage, score }) => ({ passage, score: score * weight }));
    })
    .sort((a, b) => b.score - a.score)
    .slice(0, DOC_PASSAGES);
  const code = order
    .filter((file) => !isDocs(file))
    .slice(0, PASSAGES)
    .flatMap((file, place) => passagesOf(file, readFiles).slice(0, place === 0 ? PASSAGES_PER_FILE : 1));
  return [...docs, ...code].slice(0, PASSAGES).map(({ passage }) => passage);
}
