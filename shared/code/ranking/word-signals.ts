import { bm25, findPostings, rarity, shortTextScores, type Postings } from '../indexing/postings.ts';
import { noScores, relative, type Search } from './search.ts';

const TEXT_BM25 = { saturation: 3, lengthPenalty: 0.75 };
const MIN_FRAGMENT_LENGTH = 3;
const MAX_TITLE_FRAGMENTS = 40;

/** How much of each file's name is made of the issue's words, rare ones counting most. */
function nameInIssue(search: Search, pathPostings: Postings): Float64Array {
  const { files } = search.index;
  const scores = noScores(search);
  files.forEach(({ facts: { name } }, file) => {
    let worth = 0;
    let matched = 0;
    for (const { key } of name.parts) {
      const weight = search.issueTerms.get(key);
      if (!weight) continue;
      worth +=
        Math.sqrt(weight) *
        (rarity(pathPostings.get(key)?.documents.length ?? 0, files.length) + search.rarityOf(key));
      matched++;
    }
    scores[file] = (worth * matched) / name.parts.length;
  });
  return relative(search, scores, 10);
}

/** The same for the title, letter by letter: names run words together (`boundfield`) or cut them short (`config`). */
function nameInTitle(search: Search): Float64Array {
  const fragments = [...search.titleTerms.keys()]
    .map((key) => ({ text: search.query.terms.get(key)!.text, worth: search.rarityOf(key) }))
    .filter(({ text }) => text.length >= MIN_FRAGMENT_LENGTH)
    .slice(0, MAX_TITLE_FRAGMENTS);
  const scores = noScores(search);
  search.index.files.forEach(({ facts: { plainName: name } }, file) => {
    let letters: Float64Array | undefined;
    for (const { text, worth } of fragments) {
      const at = name.indexOf(text);
      const isPart = at >= 0 && (text.length > MIN_FRAGMENT_LENGTH || at === 0 || name.endsWith(text));
      if (!isPart && !(name.length >= MIN_FRAGMENT_LENGTH && text.startsWith(name))) continue;
      letters ??= new Float64Array(name.length);
      const [start, end, value] = isPart ? [at, at + text.length, worth] : [0, name.length, 0.7 * worth];
      for (let letter = start; letter < end; letter++) letters[letter] = Math.max(letters[letter]!, value);
    }
    if (!letters) return;
    const covered = letters.reduce((sum, value) => sum + value) / (name.length + 1);
    scores[file] = covered * Math.sqrt(Math.min(1, name.length / 8));
  });
  return relative(search, scores, 3);
}

/** How well the issue's words match each file's text, path and declared names. */
export function wordSignals(search: Search) {
  const { index, issueTerms, titleTerms, textPostings } = search;
  const wordCounts = index.files.map(({ record }) => record.wordCount);
  const paths = index.files.map(({ facts }) => facts.pathTerms);
  const names = index.files.map(({ record }) => record.nameTerms);
  const pathPostings = findPostings(paths, issueTerms.keys());
  return {
    issueWords: relative(search, bm25(textPostings, search.emphasised(issueTerms), wordCounts, TEXT_BM25)),
    titleWords: relative(search, bm25(textPostings, search.emphasised(titleTerms), wordCounts, TEXT_BM25)),
    titleInPath: relative(search, shortTextScores(paths, titleTerms, pathPostings)),
    titleInDeclarations: relative(search, shortTextScores(names, titleTerms)),
    nameInIssue: nameInIssue(search, pathPostings),
    nameInTitle: nameInTitle(search),
  };
}
