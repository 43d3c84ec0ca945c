import { folderOf } from '../file-kinds.ts';
import { postingsIn } from '../indexing/postings.ts';
import { hashText } from '../indexing/words.ts';
import { changedWith } from './history-signals.ts';
import type { ReadFile } from './passages.ts';
import { noScores, relative, type Search } from './search.ts';

const LEADERS = 5;
const FOLLOWED_PASSAGES = 3;
// A lower-case word that is neither called nor a member is a local variable or prose.
const PLAIN_WORD = /(?<![.:\w])[a-z]+\b(?!\()/g;

type Likelihoods = ReadonlyMap<number, number>;

/** How likely each of the files is to be the one, going by its score so far. */
function likelihoods(files: readonly number[], scores: Float64Array): Likelihoods {
  const best = Math.max(...files.map((file) => scores[file]!));
  const total = files.reduce((sum, file) => sum + Math.exp(scores[file]! - best), 0);
  return new Map(files.map((file) => [file, Math.exp(scores[file]! - best) / total]));
}

/**
 * Which files declare the names that the leaders use in their best passages.
 * This follows calls in any language, with no rules for resolving imports.
 */
function calledByLeaders(
  search: Search,
  leaders: Likelihoods,
  readFiles: ReadonlyMap<number, ReadFile>,
): Float64Array {
  const uses = [...leaders].flatMap(([leader, likelihood]) => {
    const read = readFiles.get(leader);
    const lines = read?.content.toString('latin1').split('\n') ?? [];
    return (read?.passages ?? []).slice(0, FOLLOWED_PASSAGES).map(({ startLine, endLine }, rank) => {
      const code = lines
        .slice(startLine - 1, endLine)
        .join('\n')
        .replace(PLAIN_WORD, '');
      return {
        leader,
        names: [...new Set(code.match(/[A-Za-z_]\w{3,}/g))].map(hashText),
        weight: likelihood / (1 + rank),
      };
    });
  });
  const usedNames = uses.flatMap(({ names }) => names);
  const postings = postingsIn(search.index, 'declarations', usedNames);
  const scores = noScores(search);
  for (const { leader, names, weight } of uses) {
    for (const name of names) {
      const declarers = postings.get(name)!.documents;
      if (declarers.includes(leader)) continue;
      for (const file of declarers) scores[file]! += weight / declarers.length ** 2;
    }
  }
  return relative(search, scores, 0.5).map(Math.sqrt);
}

/** Which files the leaders name, as an import does. A name that many files use says less. */
function namedByLeaders(search: Search, leaders: Likelihoods, shortlist: readonly number[]): Float64Array {
  const { files } = search.index;
  const nameOf = (file: number) => files[file]!.facts.name.whole.key;
  const postings = postingsIn(search.index, 'terms', shortlist.map(nameOf));
  const scores = noScores(search);
  for (const file of shortlist) {
    const users = postings.get(nameOf(file))!.documents;
    for (const [leader, likelihood] of leaders) {
      if (leader !== file && users.includes(leader)) scores[file]! += likelihood / Math.sqrt(users.length);
    }
  }
  return scores.map(Math.sqrt);
}

/** How likely it is that the fix is in another file of the same folder. */
function besideLeaders(search: Search, candidates: Likelihoods): Float64Array {
  const folderOfFile = (file: number) => folderOf(search.index.files[file]!.path);
  const folders = new Map<string, number>();
  for (const [file, likelihood] of candidates)
    folders.set(folderOfFile(file), (folders.get(folderOfFile(file)) ?? 0) + likelihood);
  const scores = noScores(search);
  for (const [file, likelihood] of candidates)
    scores[file] = Math.sqrt(Math.max(0, folders.get(folderOfFile(file))! - likelihood));
  return scores;
}

/** A fix often lies one step from the files that match the issue best. */
export function neighbourSignals(
  search: Search,
  matching: readonly number[],
  shortlist: readonly number[],
  scores: Float64Array,
  readFiles: ReadonlyMap<number, ReadFile>,
) {
  const isProduct = (file: number) => search.isProduct[file];
  const product = shortlist.filter(isProduct);
  const leaders = likelihoods(matching.filter(isProduct).slice(0, LEADERS), scores);
  return {
    calledByLeader: calledByLeaders(search, leaders, readFiles),
    namedByLeader: namedByLeaders(search, leaders, product),
    besideLeader: besideLeaders(search, likelihoods(product, scores)),
    changedWithLeader: relative(search, changedWith(search, leaders), 0.3),
  };
}
