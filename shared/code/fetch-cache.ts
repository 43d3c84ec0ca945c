import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { FUNCTION_TIMEOUT_SECONDS } from '../core/limits.ts';
import { SECOND_MS } from '../core/time.ts';
import { removeAtOnce, tryLock } from './directory-lock.ts';

// A job that asked for a repository more recently than this may still be reading it.
export const IN_USE_MS = FUNCTION_TIMEOUT_SECONDS * SECOND_MS;

export const lockOf = (folder: string) => `${folder}.lock`;

/** The size of everything in a folder that git may be changing meanwhile. */
export async function folderBytes(folder: string): Promise<number> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const sizes = await Promise.all(
    entries.map(async (entry) => {
      const path = join(folder, entry.name);
      return entry.isDirectory() ? folderBytes(path) : ((await stat(path).catch(() => undefined))?.size ?? 0);
    }),
  );
  return sizes.reduce((sum, size) => sum + size, 0);
}

export async function lastUsedMs(path: string): Promise<number> {
  return (await stat(path).catch(() => undefined))?.mtimeMs ?? 0;
}

/**
 * Removes idle repositories, least recently used first, until the cache is within `maxBytes`, and says whether
 * it is. The caller holds the lock of `ownFolder`, which goes last.
 */
export async function makeRoom(root: string, ownFolder: string, maxBytes: number): Promise<boolean> {
  const names = (await readdir(root)).filter((name) => !name.endsWith('.lock'));
  const folders = await Promise.all(
    names
      .map((name) => join(root, name))
      .map(async (path) => ({
        path,
        bytes: await folderBytes(path),
        order: path === ownFolder ? Infinity : await lastUsedMs(path),
      })),
  );
  let total = folders.reduce((sum, { bytes }) => sum + bytes, 0);
  for (const { path, bytes } of folders.sort((a, b) => a.order - b.order)) {
    if (total <= maxBytes) break;
    const release = path === ownFolder ? undefined : await tryLock(lockOf(path));
    if (!release && path !== ownFolder) continue;
    try {
      if (Date.now() - (await lastUsedMs(path)) < IN_USE_MS) continue;
      await removeAtOnce(path);
      total -= bytes;
    } finally {
      await release?.();
    }
  }
  return total <= maxBytes;
}
