/** Keeps a cached git directory readable and small. The caller holds the repository's lock. */
import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { readdir, readFile, rm, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { isDeepStrictEqual } from 'node:util';
import { ifError } from '../core/errors.ts';
import { IN_USE_MS, lastUsedMs } from './fetch-cache.ts';
import { GitError, runGit } from './git.ts';

const CHECKSUM_BYTES = 20;
/** Each fetch adds a pack, which repeats much of what the earlier ones hold. */
const MAX_PACKS = 16;

/** For each git directory, the versions of its files that passed the check, so that each is read once. */
const verifiedFiles = new Map<string, string[]>();

export async function filesIn(gitDirectory: string, folder: string): Promise<string[]> {
  const names = await readdir(join(gitDirectory, folder)).catch(() => []);
  return names.map((name) => join(gitDirectory, folder, name));
}

/** Clears what an interrupted fetch or repack left, which would fail the next one or fill the disk. */
export async function removeLeftovers(gitDirectory: string): Promise<void> {
  for (const folder of ['.', 'refs/commits', 'objects/pack']) {
    for (const file of await filesIn(gitDirectory, folder))
      if (/^\.?tmp[_-]|\.(lock|keep)$/.test(basename(file))) await rm(file, { force: true });
  }
}

/** A pack and its index end with the SHA-1 of the rest. Git's own check unpacks every object, which is far slower. */
async function matchesChecksum(file: string, size: number): Promise<boolean> {
  if (size <= CHECKSUM_BYTES) return false;
  const start = size - CHECKSUM_BYTES;
  const hash = createHash('sha1');
  for await (const chunk of createReadStream(file, { end: start - 1 })) hash.update(chunk as Buffer);
  return hash.digest().equals(await buffer(createReadStream(file, { start })));
}

/** False when the directory is missing, or a crash or a bad disk has damaged it. */
export async function isIntact(gitDirectory: string, signal: AbortSignal | undefined): Promise<boolean> {
  const packs = (await filesIn(gitDirectory, 'objects/pack')).filter((file) => /\.(pack|idx)$/.test(file));
  if (packs.length === 0) return false;
  const versions: string[] = [];
  for (const file of packs) {
    const { size, ctimeMs } = await stat(file);
    const version = `${file} ${size} ${ctimeMs}`;
    if (!verifiedFiles.get(gitDirectory)?.includes(version) && !(await matchesChecksum(file, size)))
      return false;
    versions.push(version);
  }
  versions.push(await readFile(join(gitDirectory, 'shallow'), 'utf8').catch(() => ''));
  // This reads HEAD, the settings and every ref. The commits behind them are read again only after a change.
  const walk = isDeepStrictEqual(verifiedFiles.get(gitDirectory), versions) ? ['--no-walk'] : [];
  const isReadable = await runGit(gitDirectory, ['rev-list', '--all', '--quiet', ...walk], { signal }).then(
    () => true,
    ifError(GitError, false),
  );
  if (isReadable) verifiedFiles.set(gitDirectory, versions);
  return isReadable;
}

export async function hasTooManyPacks(gitDirectory: string): Promise<boolean> {
  const files = await filesIn(gitDirectory, 'objects/pack');
  return files.filter((file) => file.endsWith('.pack')).length >= MAX_PACKS;
}

/** Drops the commits that no job can still be reading and merges the packs. Git's readers cope with that. */
export async function compact(gitDirectory: string, signal: AbortSignal | undefined): Promise<void> {
  for (const ref of await filesIn(gitDirectory, 'refs/commits')) {
    if (Date.now() - (await lastUsedMs(ref)) >= IN_USE_MS) await rm(ref);
  }
  await runGit(gitDirectory, ['repack', '-a', '-d', '-n', '--quiet', '--no-write-bitmap-index'], {
    config: { 'pack.threads': '1', 'pack.windowMemory': '64m' },
    signal,
  }).catch((error: unknown) => {
    if (!(error instanceof GitError)) throw error;
    // The old packs still work, as when the disk has no room for the merged one.
    return removeLeftovers(gitDirectory);
  });
}
