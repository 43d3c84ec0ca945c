import { existsSync } from 'node:fs';
import { mkdir, rm, utimes } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { DeferredError, InputError, PermanentError } from '../core/errors.ts';
import { digest } from '../core/hash.ts';
import { DAY_MS } from '../core/time.ts';
import { checkoutAt, isCommitId, type Checkout } from './checkout.ts';
import { removeAtOnce, withLock } from './directory-lock.ts';
import { folderBytes, IN_USE_MS, lockOf, makeRoom } from './fetch-cache.ts';
import { compact, filesIn, hasTooManyPacks, isIntact, removeLeftovers } from './git-upkeep.ts';
import { GitError, runGit } from './git.ts';
import { HISTORY_COMMITS } from './indexing/history.ts';
import { recordFilePath } from './indexing/record-file.ts';

export interface FetchOptions {
  /** The clone URL, without credentials. */
  url: string;
  token?: string | undefined;
  /** A full commit id. */
  commit: string;
  cacheDirectory: string;
  /** Names the repository in the cache. Commits fetched under one key share a git directory. */
  repositoryKey: string;
  signal?: AbortSignal | undefined;
  limits?: FetchLimits;
}

export interface FetchLimits {
  /** No fetch starts while the cache is larger than this, so it never exceeds the sum of the two. */
  cacheBytes: number;
  fetchBytes: number;
}

// On Cloud Run the disk is memory.
const FETCH_LIMITS: FetchLimits = { cacheBytes: 768 * 2 ** 20, fetchBytes: 512 * 2 ** 20 };
const SIZE_CHECK_MS = 250;
const HISTORY_TIME_LIMIT_MS = 60_000;

const COMMIT_IS_GONE = /not our ref|couldn't find remote ref|unadvertised object/i;
const ACCESS_IS_REFUSED =
  /authentication failed|could not read username|not found|returned error: (30\d|40[134]|410|451)|does not appear to be a git repository/i;

class FetchTooLargeError extends PermanentError {}

/** Repositories whose history was too large or too slow, so that not every issue waits for it again. */
const historyRetryAtMs = new Map<string, number>();

const credentialsOf = (token: string) => Buffer.from(`x-access-token:${token}`).toString('base64');

function fetchConfig({ url, token }: FetchOptions): Record<string, string> {
  return {
    'remote.origin.url': url,
    // Git would send the header on to wherever a redirect points.
    'http.followRedirects': 'false',
    ...(token ? { 'http.extraHeader': `Authorization: Basic ${credentialsOf(token)}` } : {}),
    'http.lowSpeedLimit': '1000',
    'http.lowSpeedTime': '60',
    // One pack is smaller than its objects, and simple to clean up.
    'fetch.unpackLimit': '1',
  };
}

function explain(error: GitError, { commit, token }: FetchOptions): Error {
  const said = token
    ? error.stderr.replaceAll(token, '[masked]').replaceAll(credentialsOf(token), '[masked]')
    : error.stderr;
  if (COMMIT_IS_GONE.test(said))
    return new PermanentError(`Commit ${commit} is not in the repository: ${said}`);
  // GitHub can answer 404 to a token for its first seconds. If the repository is gone, the retry's API call says so.
  const mayBeNewToken = token && /repository (\S+ )?not found/i.test(said);
  if (ACCESS_IS_REFUSED.test(said) && !mayBeNewToken)
    return new PermanentError(`The repository cannot be read: ${said}`);
  const reason = said.includes('returned error: 429') ? 'rate-limit' : 'outage';
  return new DeferredError(reason, `Fetching commit ${commit} failed: ${said}`);
}

async function undoFetch(
  gitDirectory: string,
  commit: string,
  packsBefore: readonly string[],
): Promise<void> {
  await runGit(gitDirectory, ['update-ref', '-d', `refs/commits/${commit}`]);
  for (const file of await filesIn(gitDirectory, 'objects/pack'))
    if (!packsBefore.includes(file)) await rm(file, { force: true });
}

/** Runs one fetch, ending it as soon as it has brought more than the limit. */
async function fetchWithinLimit(gitDirectory: string, flags: string[], options: FetchOptions): Promise<void> {
  const { commit, signal, limits: { fetchBytes } = FETCH_LIMITS } = options;
  const packsBefore = await filesIn(gitDirectory, 'objects/pack');
  const tooLarge = new AbortController();
  const maxBytes = (await folderBytes(gitDirectory)) + fetchBytes;
  const checkSize = async () => {
    if ((await folderBytes(gitDirectory)) <= maxBytes) return;
    const mebibytes = Math.round(fetchBytes / 2 ** 20);
    tooLarge.abort(
      new FetchTooLargeError(`Commit ${commit} is larger than the ${mebibytes} MiB that Repokeeper fetches.`),
    );
  };
  const watch = setInterval(() => void checkSize(), SIZE_CHECK_MS);
  try {
    const common = ['--quiet', '--no-tags', '--no-recurse-submodules', '--no-write-fetch-head'];
    await runGit(gitDirectory, ['fetch', ...common, ...flags, 'origin', `${commit}:refs/commits/${commit}`], {
      allowNetwork: true,
      config: fetchConfig(options),
      signal: signal ? AbortSignal.any([signal, tooLarge.signal]) : tooLarge.signal,
    });
    await checkSize();
    tooLarge.signal.throwIfAborted();
  } catch (error) {
    await removeLeftovers(gitDirectory);
    if (error instanceof FetchTooLargeError) await undoFetch(gitDirectory, commit, packsBefore);
    throw error instanceof GitError ? explain(error, options) : error;
  } finally {
    clearInterval(watch);
  }
}

function folderOf(cacheDirectory: string, repositoryKey: string): string {
  return resolve(cacheDirectory, 'repositories', digest(repositoryKey));
}

/** Deletes a repository's commits from the cache, and the code index that was made of them. */
export async function removeFetched(cacheDirectory: string, repositoryKey: string): Promise<void> {
  const folder = folderOf(cacheDirectory, repositoryKey);
  await rm(recordFilePath(cacheDirectory, join(folder, 'objects.git')), { force: true });
  await rm(folder, { recursive: true, force: true });
}

/** Makes sure that the named git directory of the repository holds the commit, and returns its path. */
async function ensureFetched(name: string, flags: string[], options: FetchOptions): Promise<string> {
  const { commit, signal, limits = FETCH_LIMITS } = options;
  const folder = folderOf(options.cacheDirectory, options.repositoryKey);
  const root = dirname(folder);
  const gitDirectory = join(folder, name);
  await mkdir(root, { recursive: true, mode: 0o700 });
  return withLock(lockOf(folder), signal, async () => {
    if (!(await isIntact(gitDirectory, signal))) await removeAtOnce(gitDirectory);
    const ref = `refs/commits/${commit}`;
    // The ref is written last, so it proves that the whole fetch arrived.
    if (!existsSync(join(gitDirectory, ref))) {
      await removeLeftovers(gitDirectory);
      const hasRoom = () => makeRoom(root, folder, limits.cacheBytes);
      // A repository in steady use is never evicted, so it has to shrink in place.
      const isCrowded = !(await hasRoom()) || (await hasTooManyPacks(gitDirectory));
      if (isCrowded && existsSync(gitDirectory)) await compact(gitDirectory, signal);
      if (isCrowded && !(await hasRoom())) {
        throw new DeferredError(
          'busy',
          'The cache is full of repositories that other jobs are reading.',
          IN_USE_MS,
        );
      }
      await mkdir(gitDirectory, { recursive: true });
      await runGit(gitDirectory, ['init', '--quiet', '--bare', '--template='], { signal });
      await fetchWithinLimit(gitDirectory, flags, options);
    }
    for (const used of [folder, join(gitDirectory, ref)]) await utimes(used, new Date(), new Date());
    return gitDirectory;
  });
}

/**
 * The commits that the ranker reads, without their files' contents. They have a git directory of their own:
 * beside the checkouts they would make git believe that it already had those commits whole.
 */
async function fetchHistory(options: FetchOptions): Promise<string | undefined> {
  if (Date.now() < (historyRetryAtMs.get(options.url) ?? 0)) return undefined;
  const deadline = AbortSignal.timeout(HISTORY_TIME_LIMIT_MS);
  const signal = options.signal ? AbortSignal.any([options.signal, deadline]) : deadline;
  try {
    // One more than is read, since a commit's changes are found by comparing it with its parent.
    const flags = [`--depth=${HISTORY_COMMITS + 1}`, '--filter=blob:none'];
    return await ensureFetched('history.git', flags, { ...options, signal });
  } catch (error) {
    options.signal?.throwIfAborted();
    if (deadline.aborted || error instanceof FetchTooLargeError)
      historyRetryAtMs.set(options.url, Date.now() + DAY_MS);
    // A ranking without history is slightly worse, which is no reason to leave an issue waiting.
    if (deadline.aborted || error instanceof DeferredError || error instanceof PermanentError)
      return undefined;
    throw error;
  }
}

/** Fetches one commit into the cache, unless it is there. Its history follows only if the ranker asks. */
export async function fetchCheckout(options: FetchOptions): Promise<Checkout> {
  const { commit, cacheDirectory, signal } = options;
  if (!isCommitId(commit)) throw new InputError(`${JSON.stringify(commit)} is not a full commit id.`);
  const gitDirectory = await ensureFetched('objects.git', ['--depth=1'], options);
  return checkoutAt({
    gitDirectory,
    commit,
    cacheDirectory,
    signal,
    historyDirectory: () => fetchHistory(options),
  });
}
