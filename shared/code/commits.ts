/** Finds and describes the commits behind a checkout. It reads no file contents, which a fetched history lacks. */
import { maskSecrets } from '../text/secrets.ts';
import type { Checkout } from './checkout.ts';
import { shortenLine } from './excerpts.ts';
import { runGit } from './git.ts';
import type { CodeIndex } from './indexing/code-index.ts';
import { shortTextScores } from './indexing/postings.ts';
import { wordsOf } from './indexing/words.ts';
import { isStopKey } from './ranking/stop-words.ts';

type Change = CodeIndex['history'][number];

const SHORT_ID = 10;
const MAX_SUBJECT_CHARACTERS = 120;
const SHOWN_PATHS = 2;
// A commit this far back counts half as much as the newest: what is reported today was seldom fixed long ago.
const HALF_WORTH_AGE = 2000;

/** The commits whose message is most like the text, or with no text the newest, among those that `accept` passes. */
export function commitsLike(
  { history }: CodeIndex,
  text: string,
  accept: (change: Change) => boolean,
): Change[] {
  if (text.trim() === '') return history.filter(accept);
  const keys = wordsOf(text).flatMap(({ terms }) => terms.map(({ key }) => key));
  const query = new Map(keys.filter((key) => !isStopKey(key)).map((key) => [key, 1]));
  const messages = history.map(({ terms }) => terms);
  const likeness = shortTextScores(messages, query);
  return history
    .map((change, age) => ({ change, score: likeness[age]! / (1 + age / HALF_WORTH_AGE) }))
    .filter(({ change, score }) => score > 0 && accept(change))
    .sort((a, b) => b.score - a.score)
    .map(({ change }) => change);
}

/** A line for each commit: its id, day and subject, and the files it changed that still exist. */
export async function describeCommits(checkout: Checkout, index: CodeIndex, changes: Change[]) {
  const directory = changes.length > 0 && (await checkout.historyDirectory());
  if (!directory) return [];
  const args = ['log', '--no-walk=unsorted', '-z', '--format=%cs%s', ...changes.map(({ id }) => id), '--'];
  const entries = (await runGit(directory, args, { signal: checkout.signal })).split('\0');
  return changes.map(({ id, files }, at) => {
    const date = entries[at]!.slice(0, 10);
    const subject = shortenLine(maskSecrets(entries[at]!.slice(10)), MAX_SUBJECT_CHARACTERS);
    const paths = files
      .map((file) => index.files[file]!)
      .sort((a, b) => Number(b.facts.kind === 'source') - Number(a.facts.kind === 'source'))
      .map(({ path }) => path);
    const more = paths.length > SHOWN_PATHS ? [`${paths.length - SHOWN_PATHS} more`] : [];
    const shown = [...paths.slice(0, SHOWN_PATHS), ...more].join(', ');
    return `${id.slice(0, SHORT_ID)} ${date} ${subject}${shown && ` (${shown})`}`;
  });
}
