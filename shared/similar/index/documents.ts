/**
 * An index is one small head and a few large segments. Segments never change, so a warm instance reads the head
 * alone; and only the head is ever overwritten, so one compare-and-set makes each update whole.
 */
import { randomUUID } from 'node:crypto';
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import type { Collection } from '../../core/documents.ts';
import type { Entry, ItemKind } from '../entry.ts';

/** The rest of a list that has still to be read. */
export interface Walk {
  id: string;
  state: 'open' | 'all';
  link?: string;
  pagesRead: number;
  /** It ends at the first item that last changed at or before this time. */
  untilMs: number;
  /** It will bring only closed pull requests, which are no candidates. */
  isHistory?: boolean;
}

export interface Head {
  repositoryId: number;
  savedAtMs: number;
  segments: { id: string; count: number; bytes: number }[];
  /** Segments that are being written, or were replaced. Noted here so that a crash leaves none behind. */
  loose?: { id: string; sinceMs: number }[];
  /** Entries that are in no segment yet. */
  recent: Entry[];
  /** Every change up to this time of GitHub's is in the index, or is covered by a walk. */
  syncedToMs?: number;
  walks: Walk[];
  /** A copy of the team list, which spares most events a request. */
  team?: { logins: string[]; readAtMs: number };
}

export interface Segment {
  id: string;
  repositoryId: number;
  savedAtMs: number;
  count: number;
  /** The entries as JSON, in Brotli, in base64. */
  packed: string;
}

const FORMAT_VERSION = 1;
/** Leaves room under the store's 1 MB. */
export const MAX_SEGMENT_BYTES = 900_000;

const indexCollection = <Value extends Head | Segment>(tag: string): Collection<Value> => ({
  name: 'duplicates',
  formatVersion: FORMAT_VERSION,
  keys: ({ repositoryId, savedAtMs }) => ({ repositoryId, tag, atMs: savedAtMs }),
});
export const HEADS = indexCollection<Head>('head');
export const SEGMENTS = indexCollection<Segment>('segment');

export function headId(repositoryId: number, kind: ItemKind): string {
  return `${repositoryId}-${kind}`;
}

/** As few segments as will hold the entries. */
export function packSegments(entries: Entry[], repositoryId: number, savedAtMs: number): Segment[] {
  if (entries.length === 0) return [];
  const params = { [constants.BROTLI_PARAM_QUALITY]: 5 };
  const packed = brotliCompressSync(JSON.stringify(entries), { params }).toString('base64');
  if (packed.length <= MAX_SEGMENT_BYTES) {
    return [
      { id: `${repositoryId}-${randomUUID()}`, repositoryId, savedAtMs, count: entries.length, packed },
    ];
  }
  // A part compresses a little worse than the whole.
  const parts = Math.ceil((1.1 * packed.length) / MAX_SEGMENT_BYTES);
  const edge = (part: number) => Math.round((part * entries.length) / parts);
  return Array.from({ length: parts }, (_, part) => entries.slice(edge(part), edge(part + 1))).flatMap(
    (part) => packSegments(part, repositoryId, savedAtMs),
  );
}

export function unpackSegment({ packed }: Segment): Entry[] {
  return JSON.parse(brotliDecompressSync(Buffer.from(packed, 'base64')).toString()) as Entry[];
}

/** Runs write in any order, so GitHub's own time decides. A summary of the change outlives the entry it came with. */
export function mergeEntry(known: Entry | undefined, incoming: Entry): Entry {
  if (!known) return incoming;
  const [winner, loser] = incoming.updatedAtMs >= known.updatedAtMs ? [incoming, known] : [known, incoming];
  const changes = [winner.change, loser.change];
  const change =
    changes.find((summary) => summary && summary.head === winner.head) ?? winner.change ?? loser.change;
  return change === winner.change ? winner : { ...winner, change };
}

export function mergeEntries(layers: Iterable<Entry>[]): Map<number, Entry> {
  const entries = new Map<number, Entry>();
  for (const layer of layers) {
    for (const entry of layer) entries.set(entry.number, mergeEntry(entries.get(entry.number), entry));
  }
  return entries;
}
