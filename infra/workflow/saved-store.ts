/**
 * The records and the index as one file, for the Actions cache. A fork's workflow can read that cache, and the
 * records hold verdicts on vulnerabilities. So the file is encrypted, with a key from a secret that forks never get.
 */
import { createCipheriv, createDecipheriv, randomBytes, scryptSync } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { listStored } from '../../shared/core/documents.ts';
import { itemId, ITEMS } from '../../shared/core/item-record.ts';
import type { CollectionName, Environment, LoadedDocument, Store } from '../../shared/core/ports.ts';
import { listChangedItems } from '../../shared/github/lists.ts';
import type { Repository } from '../../shared/github/repository.ts';
import { LONGEST_RUN_MS } from './runs.ts';

/** Not the day's spending or a paused model, which hold only for the run that stored them. */
const KEPT: CollectionName[] = ['items', 'duplicates'];
/** Shorter ones are placeholders, as a local model server takes, and could be guessed. */
export const MIN_SECRET_LENGTH = 20;
const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

export interface SavedStore {
  /** When the run that saved it began. It knows of no later change on GitHub. */
  asOfMs: number;
  documents: [CollectionName, LoadedDocument][];
}

/** Undefined when the workflow has no secret that is fit for it. */
export function cacheKeyFrom(env: Environment): Buffer | undefined {
  const secret = [env.REPOKEEPER_CACHE_SECRET, env.GEMINI_API_KEY, env.OPENAI_API_KEY].find(
    (one = '') => one.length >= MIN_SECRET_LENGTH,
  );
  return secret ? scryptSync(secret, `repokeeper store ${env.GITHUB_REPOSITORY_ID}`, 32) : undefined;
}

export async function encryptStore(store: Store, asOfMs: number, key: Buffer): Promise<Buffer> {
  const saved: SavedStore = { asOfMs, documents: [] };
  for (const name of KEPT) {
    for await (const document of listStored(store, name, {})) saved.documents.push([name, document]);
  }
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, key, nonce);
  return Buffer.concat([
    nonce,
    cipher.update(gzipSync(JSON.stringify(saved))),
    cipher.final(),
    cipher.getAuthTag(),
  ]);
}

/** Undefined if the key has changed, or the file is not as we wrote it. */
export function decryptStore(file: Buffer, key: Buffer): SavedStore | undefined {
  try {
    const decipher = createDecipheriv(CIPHER, key, file.subarray(0, NONCE_BYTES), {
      authTagLength: TAG_BYTES,
    }).setAuthTag(file.subarray(-TAG_BYTES));
    const packed = Buffer.concat([decipher.update(file.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
    return JSON.parse(gunzipSync(packed).toString()) as SavedStore;
  } catch {
    return undefined;
  }
}

/**
 * Leaves out the records of items that have changed since, and of the event's own. Runs that could not save have
 * worked on those. An outdated record would mislead a job, whereas with none it reads from GitHub what was done.
 */
export async function restoreStore(store: Store, saved: SavedStore, github: Repository, own?: number) {
  const outdated = new Set(own ? [itemId(github.id, own)] : []);
  let link: string | undefined;
  do {
    // A run that was under way at that time counts too.
    const { rows, next } = await listChangedItems(github, saved.asOfMs - LONGEST_RUN_MS, link);
    for (const { number } of rows) outdated.add(itemId(github.id, number));
    link = next;
  } while (link);
  for (const [name, { id, revision: _revision, ...document }] of saved.documents) {
    if (name !== ITEMS.name || !outdated.has(id)) await store.put(name, id, document, undefined);
  }
}
