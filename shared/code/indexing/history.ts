import type { Checkout } from '../checkout.ts';
import { GitError, GitOutputTooLargeError, runGit } from '../git.ts';
import { packTerms } from './blob-record.ts';
import { wordsOf } from './words.ts';

/** How many commits the ranker looks back. A deployed checkout fetches the same number. */
export const HISTORY_COMMITS = 5000;

/** What the index keeps of one earlier commit. */
export interface CommitRecord {
  /** Its message's terms, packed as in `BlobRecord`. */
  terms: Int32Array;
  /** Empty for a merge, and for a sweeping change, which says nothing about any one file. */
  paths: readonly string[];
}

const MAX_PATHS_PER_COMMIT = 30;
const MAX_MESSAGE_CHARACTERS = 400;
const NO_CHANGE: CommitRecord = { terms: new Int32Array(0), paths: [] };

async function readCommits(
  gitDirectory: string,
  ids: readonly string[],
  known: Map<string, CommitRecord>,
  signal?: AbortSignal,
): Promise<void> {
  // No path is empty, so an empty field can only be the start of a commit.
  const args = ['diff-tree', '--stdin', '-r', '-z', '--name-only', '--no-renames', '--format=%x00%H%x00=%B'];
  const output = await runGit(gitDirectory, args, { input: `${ids.join('\n')}\n`, signal });
  for (const id of ids) known.set(id, NO_CHANGE);
  for (const entry of `\0${output}`.split('\0\0')) {
    const [id, message, ...names] = entry.split('\0', MAX_PATHS_PER_COMMIT + 4).filter(Boolean);
    if (!id || !message || names.length > MAX_PATHS_PER_COMMIT) continue;
    // Joining and splitting again copies the paths, so that they do not keep the whole output alive.
    const paths = Buffer.from(names.join('\0').replace(/^\n/, '')).toString().split('\0');
    known.set(id, { terms: packTerms(wordsOf(message.slice(0, MAX_MESSAGE_CHARACTERS))), paths });
  }
}

/** The commits behind `commit`, newest first, by id. Only those absent from `known` are read, and added to it. */
export async function readHistory(checkout: Checkout, known: Map<string, CommitRecord>) {
  const { commit, signal } = checkout;
  const gitDirectory = await checkout.historyDirectory();
  if (!gitDirectory) return new Map<string, CommitRecord>();
  try {
    const args = ['rev-list', '--parents', `--max-count=${HISTORY_COMMITS}`, commit, '--'];
    const lines = (await runGit(gitDirectory, args, { signal })).split('\n').map((line) => line.split(' '));
    // The edge of a shallow clone has no parent for now, and must not be remembered as an empty change.
    const ids = lines.flatMap(([id, ...parents]) => (id && parents.length === 1 ? id : []));
    const unread = ids.filter((id) => !known.has(id));
    if (unread.length > 0) await readCommits(gitDirectory, unread, known, signal);
    return new Map(ids.map((id) => [id, known.get(id) ?? NO_CHANGE]));
  } catch (error) {
    // A clone without old trees still has everything else that the ranker reads.
    if (error instanceof GitError || error instanceof GitOutputTooLargeError)
      return new Map<string, CommitRecord>();
    throw error;
  }
}
