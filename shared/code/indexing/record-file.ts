import { createHash, randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import type { BlobRecord } from './blob-record.ts';
import type { CommitRecord } from './history.ts';

/** Records by blob id and by commit id. Both name content, so a record never goes out of date. */
export interface Records {
  blobs: Map<string, BlobRecord>;
  commits: Map<string, CommitRecord>;
}

/** Raise this whenever a record's content or layout changes. */
const FORMAT_VERSION = 4;
const MAX_CACHE_BYTES = 256 * 1024 * 1024;
const DIGEST_BYTES = 20;

export function recordFilePath(cacheDirectory: string, gitDirectory: string): string {
  const name = createHash('sha256').update(gitDirectory).digest('hex').slice(0, 32);
  return join(cacheDirectory, 'code-index', `${name}.v${FORMAT_VERSION}`);
}

const digestOf = (bytes: Uint8Array) => createHash('sha1').update(bytes).digest();

/** The saved records; none if the file is absent or damaged, since they can all be made again. */
export async function loadRecords(file: string): Promise<Records> {
  try {
    const bytes = await readFile(file);
    const body = bytes.subarray(0, -DIGEST_BYTES);
    if (digestOf(body).equals(bytes.subarray(-DIGEST_BYTES))) return deserialize(body) as Records;
  } catch {
    // Also a file from a newer Node, whose format this one cannot read.
  }
  return { blobs: new Map(), commits: new Map() };
}

async function evictOldest(directory: string): Promise<void> {
  const files = await Promise.all(
    (await readdir(directory)).map(async (name) => {
      const stats = await stat(join(directory, name)).catch(() => ({ size: 0, mtimeMs: 0 }));
      return { name, size: stats.size, mtimeMs: stats.mtimeMs };
    }),
  );
  let total = 0;
  for (const { name, size } of files.sort((a, b) => b.mtimeMs - a.mtimeMs)) {
    total += size;
    if (total > MAX_CACHE_BYTES) await rm(join(directory, name), { force: true });
  }
}

/** Replaces the file in one step, so that other processes read the old records or the new. */
export async function saveRecords(file: string, records: Records): Promise<void> {
  const body = serialize(records);
  const draft = `${file}.${randomUUID()}`;
  try {
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    await writeFile(draft, [body, digestOf(body)], { mode: 0o600 });
    await rename(draft, file);
    await evictOldest(dirname(file));
  } catch {
    // A full or read-only cache costs the next run its head start, and nothing else.
    await rm(draft, { force: true }).catch(() => {});
  }
}
