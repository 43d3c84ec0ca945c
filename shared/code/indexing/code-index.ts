import { LRUCache } from 'lru-cache';
import { InputError } from '../../core/errors.ts';
import type { Attributes } from '../attributes.ts';
import type { Checkout } from '../checkout.ts';
import { readBlobSizes, refusePartialClone, streamBlobs } from '../git-objects.ts';
import { recordBlob, recordBytes, unreadRecord, type BlobRecord, type BlobRole } from './blob-record.ts';
import { HISTORY_COMMITS, readHistory, type CommitRecord } from './history.ts';
import { pathFacts, type PathFacts } from './path-facts.ts';
import { loadRecords, recordFilePath, saveRecords, type Records } from './record-file.ts';

export interface IndexedFile {
  path: string;
  blobId: string;
  facts: PathFacts;
  record: BlobRecord;
  /** Its content looks generated, and the repository does not say otherwise. */
  isGenerated: boolean;
}

/** One commit's rankable files. A file's number is its place in `files`. */
export interface CodeIndex {
  commit: string;
  files: readonly IndexedFile[];
  fileNumbers: ReadonlyMap<string, number>;
  /** Earlier commits, newest first, with the files they changed that still exist. */
  history: readonly { id: string; terms: Int32Array; files: readonly number[] }[];
}

export const INDEX_LIMITS = { files: 200_000, textBytes: 300 * 1024 * 1024 };
// A larger file is data or a bundle, and is ranked by its path alone.
const MAX_BLOB_BYTES: Record<BlobRole, number> = { code: 1024 * 1024, test: 256 * 1024, text: 256 * 1024 };
const MAX_MEMORY_BYTES = 128 * 1024 * 1024;
const COMMIT_RECORD_BYTES = 500;
const MAX_SPARE_BYTES = 32 * 1024 * 1024;
// Writing the whole file again costs more than reading a few changed blobs again.
const UNSAVED_SHARE = 0.05;

interface Repository {
  records: Records;
  facts: Map<string, PathFacts>;
  /** What `facts` and `latest` were made with. */
  attributes?: Attributes;
  latest?: CodeIndex;
  bytes: number;
  unsavedBytes: number;
}

/** Each promise settles when that repository's last build has ended. */
const repositories = new LRUCache<string, { ready: Promise<Repository>; bytes: number }>({
  maxSize: MAX_MEMORY_BYTES,
  // Capped, so that a repository larger than the whole cache evicts the others and stays.
  sizeCalculation: ({ bytes }) => Math.min(Math.ceil(bytes) || 1, MAX_MEMORY_BYTES),
});

const recordKey = (blobId: string, role: BlobRole) => `${role}:${blobId}`;

function refuseTooMuch(what: string, found: number, limit: number): never {
  throw new InputError(`This commit has ${found} ${what}; Repokeeper ranks at most ${limit}.`);
}

async function readNewBlobs(
  { gitDirectory, signal }: Checkout,
  repository: Repository,
  wanted: readonly { blobId: string; role: BlobRole }[],
): Promise<void> {
  const { blobs } = repository.records;
  const unread = new Map<string, Set<BlobRole>>();
  for (const { blobId, role } of wanted) {
    if (!blobs.has(recordKey(blobId, role))) unread.set(blobId, (unread.get(blobId) ?? new Set()).add(role));
  }
  if (unread.size === 0) return;
  const sizes = await readBlobSizes(gitDirectory, [...unread.keys()], signal);
  // A few large files may be absent. With most of them gone, a ranking would be a guess from paths.
  if (unread.size - sizes.size > wanted.length / 2) refusePartialClone();
  let textBytes = 0;
  for (const { blobId, role } of wanted) {
    const size = sizes.get(blobId) ?? blobs.get(recordKey(blobId, role))?.size ?? 0;
    if (size <= MAX_BLOB_BYTES[role]) textBytes += size;
    else if (unread.get(blobId)?.delete(role)) blobs.set(recordKey(blobId, role), unreadRecord(size));
  }
  if (textBytes > INDEX_LIMITS.textBytes) {
    refuseTooMuch('MiB of text', Math.ceil(textBytes / 2 ** 20), INDEX_LIMITS.textBytes / 2 ** 20);
  }
  const ids = [...unread].flatMap(([blobId, roles]) => (roles.size > 0 && sizes.has(blobId) ? blobId : []));
  for await (const { blobId, content } of streamBlobs(gitDirectory, ids, MAX_BLOB_BYTES.code, signal)) {
    for (const role of unread.get(blobId) ?? []) {
      const record = recordBlob(content, role);
      blobs.set(recordKey(blobId, role), record);
      repository.unsavedBytes += recordBytes(record);
    }
  }
}

async function readFiles(checkout: Checkout, repository: Repository): Promise<IndexedFile[]> {
  const blobIds = await checkout.blobIds();
  if (blobIds.size > INDEX_LIMITS.files) refuseTooMuch('files', blobIds.size, INDEX_LIMITS.files);
  const attributes = await checkout.attributes();
  const factsByPath = new Map<string, PathFacts>();
  const wanted: { path: string; blobId: string; facts: PathFacts; role: BlobRole }[] = [];
  for (const [path, blobId] of blobIds) {
    const facts = repository.facts.get(path) ?? pathFacts(path, attributes(path));
    factsByPath.set(path, facts);
    if (facts.role) wanted.push({ path, blobId, facts, role: facts.role });
  }
  repository.facts = factsByPath;
  await readNewBlobs(checkout, repository, wanted);
  return wanted.map(({ path, blobId, facts, role }) => {
    const record = repository.records.blobs.get(recordKey(blobId, role)) ?? unreadRecord(0);
    return { path, blobId, facts, record, isGenerated: record.isGenerated && !facts.isDeclaredWritten };
  });
}

/** Keeps this commit's records, and the newest of the others, in case another branch is asked about next. */
function dropOldRecords(
  repository: Repository,
  files: IndexedFile[],
  history: Map<string, CommitRecord>,
): void {
  const { blobs, commits } = repository.records;
  const inUse = new Set(files.map((file) => file.record));
  let spareBytes = 0;
  repository.bytes = COMMIT_RECORD_BYTES * commits.size;
  for (const [key, record] of [...blobs].reverse()) {
    if (!inUse.has(record) && (spareBytes += recordBytes(record)) > MAX_SPARE_BYTES) blobs.delete(key);
    else repository.bytes += recordBytes(record);
  }
  for (const id of commits.keys()) {
    if (commits.size > 2 * HISTORY_COMMITS && !history.has(id)) commits.delete(id);
  }
}

async function build(checkout: Checkout, repository: Repository): Promise<CodeIndex> {
  const { commit, gitDirectory, cacheDirectory } = checkout;
  const attributes = await checkout.attributes();
  if (attributes !== repository.attributes) {
    repository.attributes = attributes;
    repository.facts.clear();
    delete repository.latest;
  }
  if (repository.latest?.commit === commit) return repository.latest;
  const knownCommits = repository.records.commits.size;
  const [files, commits] = await Promise.all([
    readFiles(checkout, repository),
    readHistory(checkout, repository.records.commits),
  ]);
  repository.unsavedBytes += COMMIT_RECORD_BYTES * (repository.records.commits.size - knownCommits);
  dropOldRecords(repository, files, commits);
  if (cacheDirectory && repository.unsavedBytes > UNSAVED_SHARE * repository.bytes) {
    repository.unsavedBytes = 0;
    await saveRecords(recordFilePath(cacheDirectory, gitDirectory), repository.records);
  }
  const fileNumbers = new Map(files.map((file, number) => [file.path, number]));
  const history = [...commits].map(([id, { terms, paths }]) => ({
    id,
    terms,
    files: paths.map((path) => fileNumbers.get(path)).filter((number) => number !== undefined),
  }));
  const index = { commit, files, fileNumbers, history };
  // When the history could not be fetched, the next job tries again.
  if (await checkout.historyDirectory()) repository.latest = index;
  return index;
}

async function openRepository({ cacheDirectory, gitDirectory }: Checkout): Promise<Repository> {
  const records: Records = cacheDirectory
    ? await loadRecords(recordFilePath(cacheDirectory, gitDirectory))
    : { blobs: new Map(), commits: new Map() };
  return { records, facts: new Map(), bytes: 0, unsavedBytes: 0 };
}

/** The index of a checkout. Only blobs and commits that were not seen before are read. */
export async function indexCheckout(checkout: Checkout): Promise<CodeIndex> {
  const key = `${checkout.gitDirectory}\0${checkout.cacheDirectory ?? ''}`;
  const previous = repositories.get(key);
  const ready = previous?.ready ?? openRepository(checkout);
  // Builds of one repository take turns, so that jobs arriving together read each blob once.
  const index = ready.then((repository) => build(checkout, repository));
  const entry = { ready: Promise.allSettled([index]).then(() => ready), bytes: previous?.bytes ?? 0 };
  repositories.set(key, entry);
  const { bytes } = await entry.ready;
  if (repositories.peek(key) === entry) repositories.set(key, { ...entry, bytes });
  return index;
}
