import { LRUCache } from 'lru-cache';
import { lazy } from '../core/concurrency.ts';
import { InputError } from '../core/errors.ts';
import { readAttributes, type Attributes } from './attributes.ts';
import { isBinary, listTree, streamBlobs } from './git-objects.ts';
import { findGitDirectory, runGit } from './git.ts';
import { grepCommit, type GrepQuery, type GrepResult } from './grep.ts';

/** One commit, read as git objects: nothing in it is executed and no symlink is followed. */
export interface Checkout {
  readonly gitDirectory: string;
  /** The full commit id. */
  readonly commit: string;
  /** Where the code index is kept between processes, if anywhere. */
  readonly cacheDirectory: string | undefined;
  readonly signal: AbortSignal | undefined;
  /** Blob ids by path, for every regular file. */
  blobIds(): Promise<ReadonlyMap<string, string>>;
  /** Undefined for a path that is absent, binary, a symlink, a submodule or over `MAX_TEXT_BYTES`. */
  readText(path: string): Promise<string | undefined>;
  /** `readText` for many paths through one git process. Unreadable paths have no entry. */
  readTexts(paths: readonly string[]): Promise<Map<string, string>>;
  /** Which files `.gitattributes` declares generated or vendored. */
  attributes(): Promise<Attributes>;
  grep(query: GrepQuery): Promise<GrepResult>;
  /** A git directory holding the commits and trees behind this commit, if they can be had. */
  historyDirectory(): Promise<string | undefined>;
}

export const MAX_TEXT_BYTES = 4 * 1024 * 1024;

const CACHED_CHARACTERS = 2_000_000;

export type CheckoutSource = Pick<Checkout, 'gitDirectory' | 'commit'> &
  Partial<Pick<Checkout, 'cacheDirectory' | 'signal' | 'historyDirectory'>>;

/** A checkout of a commit that is known to be in `gitDirectory`. */
export function checkoutAt(source: CheckoutSource): Checkout {
  const { gitDirectory, commit, cacheDirectory, signal } = source;

  const blobIds = lazy(() => listTree(gitDirectory, commit, signal));

  // Tools and stages come back to the same few files, and each read would start a git process.
  const recent = new LRUCache<string, string>({
    maxSize: CACHED_CHARACTERS,
    sizeCalculation: (text) => text.length + 1,
  });

  async function readTexts(paths: readonly string[]): Promise<Map<string, string>> {
    const ids = await blobIds();
    const wanted = [...new Set(paths.flatMap((path) => ids.get(path) ?? []))];
    const textsById = new Map<string | undefined, string | undefined>(
      wanted.map((id) => [id, recent.get(id)]),
    );
    const unread = wanted.filter((id) => !recent.has(id));
    for await (const { blobId, content } of streamBlobs(gitDirectory, unread, MAX_TEXT_BYTES, signal)) {
      if (isBinary(content)) continue;
      const text = new TextDecoder().decode(content);
      textsById.set(blobId, text);
      recent.set(blobId, text);
    }
    const texts = paths.map((path) => [path, textsById.get(ids.get(path))] as const);
    return new Map(texts.flatMap(([path, text]) => (text === undefined ? [] : [[path, text]])));
  }

  return {
    gitDirectory,
    commit,
    cacheDirectory,
    signal,
    blobIds,
    readTexts,
    readText: async (path) => (await readTexts([path])).get(path),
    attributes: lazy(async () => readAttributes(await blobIds(), readTexts)),
    grep: (query) => grepCommit(gitDirectory, commit, query, signal),
    historyDirectory: lazy(source.historyDirectory ?? (() => Promise.resolve(gitDirectory))),
  };
}

/** The full id of the commit that `revision` names, or undefined. */
async function resolveCommit(gitDirectory: string, revision: string, signal?: AbortSignal) {
  if (revision.includes('\0')) return undefined;
  const args = ['rev-parse', '--verify', '--quiet', '--end-of-options', `${revision}^{commit}`];
  const id = (await runGit(gitDirectory, args, { signal, allowedExitCodes: [1, 128] })).trim();
  return isCommitId(id) ? id : undefined;
}

export function isCommitId(text: string): boolean {
  return /^([0-9a-f]{40}|[0-9a-f]{64})$/.test(text);
}

interface OpenCheckoutOptions extends Pick<CheckoutSource, 'cacheDirectory' | 'signal'> {
  /** A work tree or a bare repository. Uncommitted changes are not read. */
  directory: string;
  revision?: string;
}

export async function openCheckout(options: OpenCheckoutOptions): Promise<Checkout> {
  const { directory, revision = 'HEAD', cacheDirectory, signal } = options;
  const gitDirectory = await findGitDirectory(directory, signal);
  const commit = await resolveCommit(gitDirectory, revision, signal);
  if (!commit) {
    throw new InputError(
      revision === 'HEAD'
        ? `${directory} has no commit at HEAD. Commit the files first, or name a revision.`
        : `Unknown revision "${revision}": it names no commit in ${directory}.`,
    );
  }
  return checkoutAt({ gitDirectory, commit, cacheDirectory, signal });
}
