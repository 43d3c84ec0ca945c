import { InputError } from '../core/errors.ts';
import { GitError, runGit, streamGit } from './git.ts';

export interface Blob {
  blobId: string;
  content: Buffer;
}

const REGULAR_FILE_MODE = '100';

/** Trying again would not help, since we never let git fetch what a clone lacks. */
export function refusePartialClone(): never {
  throw new InputError(
    "This partial clone lacks some of the commit's files. Check the whole commit out once, or clone without --filter.",
  );
}

function explainPartialClone(error: unknown): never {
  if (error instanceof GitError && error.stderr.includes('promisor remote')) refusePartialClone();
  throw error;
}

/** The blob ids of a commit's regular files, by path. Symlinks and submodules are left out, so nothing can follow them. */
export async function listTree(gitDirectory: string, commit: string, signal?: AbortSignal) {
  const args = ['ls-tree', '-r', '-z', '--full-tree', commit];
  const listing = await runGit(gitDirectory, args, { signal }).catch(explainPartialClone);
  const blobIds = new Map<string, string>();
  for (const line of listing.split('\0')) {
    if (!line.startsWith(REGULAR_FILE_MODE)) continue;
    const tab = line.indexOf('\t');
    blobIds.set(line.slice(tab + 1), line.slice(line.lastIndexOf(' ', tab) + 1, tab));
  }
  return blobIds;
}

/** Sizes in bytes. A blob that the repository lacks, as a partial clone may, has no entry. */
export async function readBlobSizes(
  gitDirectory: string,
  blobIds: readonly string[],
  signal?: AbortSignal,
): Promise<Map<string, number>> {
  const sizes = new Map<string, number>();
  if (blobIds.length === 0) return sizes;
  const input = `${blobIds.join('\n')}\n`;
  const output = await runGit(gitDirectory, ['cat-file', '--batch-check', '--buffer'], {
    input,
    signal,
  }).catch(explainPartialClone);
  for (const line of output.split('\n')) {
    const [blobId = '', type, size] = line.split(' ');
    if (type === 'blob') sizes.set(blobId, Number(size));
  }
  return sizes;
}

/** Streams blobs from one git process, holding one at a time. Missing and oversized blobs are passed over. */
export async function* streamBlobs(
  gitDirectory: string,
  blobIds: readonly string[],
  maxBlobBytes: number,
  signal?: AbortSignal,
): AsyncGenerator<Blob> {
  if (blobIds.length === 0) return;
  const input = `${blobIds.join('\n')}\n`;
  let header = '';
  let blobId = '';
  let content: Buffer | undefined;
  // Bytes still to come of the current blob, with the newline that git puts after it.
  let remaining = 0;
  for await (const chunk of streamGit(gitDirectory, ['cat-file', '--batch', '--buffer'], { input, signal })) {
    let offset = 0;
    while (offset < chunk.length) {
      if (remaining > 0) {
        const end = Math.min(chunk.length, offset + remaining);
        if (content) chunk.copy(content, content.length - remaining, offset, end);
        remaining -= end - offset;
        offset = end;
        if (remaining === 0 && content) yield { blobId, content: content.subarray(0, -1) };
        continue;
      }
      const newline = chunk.indexOf('\n', offset);
      header += chunk.toString('latin1', offset, newline < 0 ? chunk.length : newline);
      if (newline < 0) break;
      offset = newline + 1;
      const [id = '', , size] = header.split(' ');
      header = '';
      if (size === undefined) continue;
      blobId = id;
      remaining = Number(size) + 1;
      content = Number(size) <= maxBlobBytes ? Buffer.allocUnsafe(remaining) : undefined;
    }
  }
}

/** Git's own test: a NUL near the start. */
export function isBinary(content: Buffer): boolean {
  return content.subarray(0, 8000).includes(0);
}
