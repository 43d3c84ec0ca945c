import { InputError, ifError } from '../core/errors.ts';
import { parseHunks, type FileDiff } from './diff.ts';
import { fileKindOf } from './file-kinds.ts';
import { readBlobSizes } from './git-objects.ts';
import { GitError, GitOutputTooLargeError, runGit } from './git.ts';

const MAX_DIFF_MEGABYTES = 128;
/** A parsed line takes hundreds of bytes however short it is, so the size of a diff does not bound its memory. */
const MAX_PARSED_LINES = 500_000;
// Git gives no lines for a larger file, which a checkout would not read either.
const DIFF_CONFIG = { 'core.bigFileThreshold': '4m', 'diff.suppressBlankEmpty': 'false' };
const MAX_FORCED_FILES = 200;
const MAX_FORCED_BYTES = 4 * 2 ** 20;
const MAX_HISTORY_BYTES = 16 * 2 ** 20;
const STATUSES: Record<string, FileDiff['status']> = { A: 'added', D: 'removed', R: 'renamed' };

export interface CommitRange {
  gitDirectory: string;
  base: string;
  head: string;
  signal?: AbortSignal | undefined;
}

interface RawEntry {
  file: FileDiff;
  blobIds: string[];
  /** A file that became a link, or the reverse, is printed as a deletion and then an addition. */
  changesType: boolean;
}

async function diffTree(
  { gitDirectory, base, head, signal }: CommitRange,
  flags: string[],
  paths: string[] = [],
) {
  const args = ['diff-tree', '-r', '-z', '--raw', '--no-abbrev', ...flags, base, head, '--', ...paths];
  const options = { signal, config: DIFF_CONFIG, maxBytes: MAX_DIFF_MEGABYTES * 2 ** 20 };
  const output = await runGit(gitDirectory, args, options).catch((error: unknown) => {
    if (!(error instanceof GitOutputTooLargeError)) throw error;
    throw new InputError(`The diff is larger than the limit of ${MAX_DIFF_MEGABYTES} MB.`);
  });
  let position = 0;
  function nextField(): string {
    const start = position;
    position = output.indexOf('\0', start) + 1;
    return output.slice(start, position - 1);
  }
  const entries: RawEntry[] = [];
  while (output[position] === ':') {
    const [, , oldId = '', newId = '', score = ''] = nextField().split(' ');
    const status = STATUSES[score.charAt(0)] ?? 'modified';
    const previous = status === 'renamed' ? { previousPath: nextField() } : {};
    entries.push({
      file: { ...previous, path: nextField(), status, hunks: [], takesComments: true, isOpaque: false },
      blobIds: [oldId, newId].filter((id) => /[^0]/.test(id)),
      changesType: score === 'T',
    });
  }
  // Patches follow in the order of the records, so no quoted path has to be decoded.
  return { entries, patches: output.slice(position + 1).split('\ndiff --git ') };
}

/** The positions of the patches that are left unparsed: the longest, so that a data dump hides no ordinary file. */
function pastLineLimit(patches: string[]): Set<number> {
  const sizes = patches.map((patch, position) => {
    let lines = 0;
    for (let end = patch.indexOf('\n'); end >= 0; end = patch.indexOf('\n', end + 1)) lines++;
    return { position, lines };
  });
  let total = 0;
  return new Set(
    sizes
      .sort((first, second) => first.lines - second.lines)
      .flatMap(({ position, lines }) => ((total += lines) > MAX_PARSED_LINES ? position : [])),
  );
}

/** Of the files that git calls binary, those not named as such. The smallest first, as far as the limits go. */
async function namedAsText({ gitDirectory, signal }: CommitRange, binaries: RawEntry[]): Promise<string[]> {
  const named = binaries.filter(({ file }) => fileKindOf(file.path) !== 'binary');
  const sizes = await readBlobSizes(
    gitDirectory,
    named.flatMap(({ blobIds }) => blobIds),
    signal,
  );
  const bytes = ({ blobIds }: RawEntry) => blobIds.reduce((sum, id) => sum + (sizes.get(id) ?? 0), 0);
  let total = 0;
  return named
    .sort((first, second) => bytes(first) - bytes(second))
    .slice(0, MAX_FORCED_FILES)
    .filter((entry) => (total += bytes(entry)) <= MAX_FORCED_BYTES)
    .flatMap(({ file: { path, previousPath } }) => (previousPath ? [path, previousPath] : path));
}

async function readPatches(range: CommitRange, paths?: string[], asText = false): Promise<FileDiff[]> {
  const flags = ['-p', '-U3', '-M', '-l3000', ...(asText ? ['--text'] : [])];
  const { entries, patches } = await diffTree(range, flags, paths);
  const unparsed = pastLineLimit(patches);
  const binaries: RawEntry[] = [];
  let next = 0;
  const files = entries.map((entry): FileDiff => {
    const { file, changesType } = entry;
    if (changesType) next++;
    const position = next++;
    if (unparsed.has(position)) return { ...file, isOpaque: true };
    const patch = patches[position] ?? '';
    const start = patch.indexOf('\n@@ ');
    if (start >= 0) return { ...file, hunks: parseHunks(patch.slice(start + 1)) };
    if (!patch.includes('\nBinary files ')) return file;
    binaries.push(entry);
    return { ...file, isOpaque: true };
  });

  // One NUL makes git call a source file binary, which must not hide its lines from the rules.
  const forced = asText ? [] : await namedAsText(range, binaries);
  if (forced.length === 0) return files;
  const texts = await readPatches(
    range,
    forced.map((path) => `:(top,literal)${path}`),
    true,
  );
  const hunks = new Map(texts.map((file) => [file.path, file.hunks]));
  return files.map((file) => ({ ...file, hunks: hunks.get(file.path) ?? file.hunks }));
}

/** What changed between two commits, with renames found. */
export async function readGitDiff(range: CommitRange): Promise<FileDiff[]> {
  try {
    return await readPatches(range);
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    // A partial clone lacks its large blobs, and one of those ends the whole diff.
    const { entries } = await diffTree(range, ['--no-renames']);
    const allIds = entries.flatMap(({ blobIds }) => blobIds);
    const sizes = await readBlobSizes(range.gitDirectory, allIds, range.signal);
    const absent = entries
      .filter(({ blobIds }) => blobIds.some((id) => !sizes.has(id)))
      .map(({ file }) => file);
    if (absent.length === 0) throw error;
    const others = await readPatches(
      range,
      absent.map(({ path }) => `:(top,literal,exclude)${path}`),
    );
    return [...others, ...absent.map((file) => ({ ...file, isOpaque: true }))];
  }
}

/** Each commit's patch, oldest first. Undefined when they are too large, or a partial clone lacks their files. */
export async function readCommitPatches({ gitDirectory, base, head, signal }: CommitRange) {
  const flags = ['--reverse', '--no-merges', '-p', '-U0', '-M', '--format=From %H'];
  const options = {
    signal,
    config: { ...DIFF_CONFIG, 'diff.noprefix': 'false' },
    maxBytes: MAX_HISTORY_BYTES,
  };
  return runGit(gitDirectory, ['log', ...flags, `${base}..${head}`, '--'], options)
    .catch(ifError(GitError, undefined))
    .catch(ifError(GitOutputTooLargeError, undefined));
}

/** Undefined when the two commits share no history, as in a shallow clone. */
export async function findMergeBase({ gitDirectory, base, head, signal }: CommitRange) {
  const output = await runGit(gitDirectory, ['merge-base', base, head], { signal, allowedExitCodes: [1] });
  return output.trim() || undefined;
}
