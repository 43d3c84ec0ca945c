import { stemOf } from '../indexing/path-facts.ts';
import { postingsIn } from '../indexing/postings.ts';
import { hashText, wordOf } from '../indexing/words.ts';
import type { Identifier, Query } from './query.ts';
import { ERROR_LINE } from './error-line.ts';
import { noScores, type Search } from './search.ts';

// In a title, a word that is not written as code may still be a name.
const PLAIN_WORD_WORTH = 0.3;
const FRAME = /^\s*at /;
const MAX_MEMBER_DECLARERS = 200;

/** Gives each of the files its share of `worth`, so that a name counts for less the more files have it. */
function share({ isProduct }: Search, scores: Float64Array, files: readonly number[], worth: number): void {
  const rivals = Math.max(1, files.filter((file) => isProduct[file]).length);
  for (const file of files) scores[file]! += worth / rivals;
}

const isCompound = (spelling: string) => wordOf(spelling).parts.length > 1;

/** The names in the sentences and in its errors. Those in the rest of its code are mostly the reporter's. */
function tellingNames({ lines, identifiers }: Query): Identifier[] {
  const failures = lines.filter(({ text }) => ERROR_LINE.test(text) || FRAME.test(text));
  const inFailure = new Set(failures.flatMap(({ words }) => words.map(({ whole }) => whole.key)));
  return identifiers.filter(
    ({ spelling, key, place }) => place !== 'code' || (inFailure.has(key) && isCompound(spelling)),
  );
}

/** Which files declare or use the names that the issue writes as code. */
export function nameSignals(search: Search) {
  const { index, query, textPostings } = search;
  const titleWords = new Set(query.title.match(/\w{2,}/g));
  const spellings = [...titleWords, ...query.members.flatMap(({ owner, member }) => [owner, member])];
  const postings = postingsIn(index, 'declarations', spellings.map(hashText));
  const declarersOf = (spelling: string) => postings.get(hashText(spelling))?.documents ?? [];

  const declaresTitleName = noScores(search);
  const usesRareName = noScores(search);
  for (const { spelling, key, place } of tellingNames(query)) {
    if (place === 'title' && titleWords.delete(spelling))
      share(search, declaresTitleName, declarersOf(spelling), 1);
    share(search, usesRareName, textPostings.get(key)?.documents ?? [], 1);
  }
  for (const word of titleWords) {
    share(
      search,
      declaresTitleName,
      declarersOf(word),
      /^[A-Z]/.test(word) ? 2 * PLAIN_WORD_WORTH : PLAIN_WORD_WORTH,
    );
  }

  const declaresMember = noScores(search);
  for (const { owner, member } of query.members) {
    for (const file of declarersOf(member).slice(0, MAX_MEMBER_DECLARERS)) {
      if (declarersOf(owner).includes(file) || stemOf(index.files[file]!.path) === owner)
        declaresMember[file] = 1;
    }
  }
  return {
    declaresTitleName: declaresTitleName.map(Math.log1p),
    usesRareName: usesRareName.map(Math.log1p),
    declaresMember,
  };
}

/** The files that alone in the product have a compound name from the issue, with that name. */
export function soleHolders({ query, textPostings, isProduct }: Search): Map<number, string> {
  const names = new Map<number, string>();
  for (const { spelling, key } of tellingNames(query)) {
    if (!isCompound(spelling)) continue;
    const [holder, rival] = (textPostings.get(key)?.documents ?? []).filter((file) => isProduct[file]);
    if (holder !== undefined && rival === undefined && !names.has(holder)) names.set(holder, spelling);
  }
  return names;
}

/** Which files the issue names by path, in its text or in a stack trace. */
export function referenceSignals(search: Search) {
  const mentioned = noScores(search);
  const linked = noScores(search);
  const inTrace = noScores(search);
  const nearFailure = noScores(search);
  let framesSeen = 0;
  // Frames come innermost first.
  for (const { files, isFrame, line } of search.references) {
    const certainty = 1 / files.length;
    for (const file of files) {
      if (isFrame && inTrace[file] === 0 && search.isProduct[file])
        nearFailure[file] = certainty / ++framesSeen;
      const scores = isFrame ? inTrace : mentioned;
      scores[file] = Math.max(scores[file]!, certainty);
      if (!isFrame && line !== undefined) linked[file] = certainty;
    }
  }
  for (const file of search.workflows) mentioned[file] = 1;
  return { mentioned, linked, inTrace, nearFailure };
}
