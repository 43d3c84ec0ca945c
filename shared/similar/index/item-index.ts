import { LRUCache } from 'lru-cache';
import { decode, encode, readDocuments, updateDocument } from '../../core/documents.ts';
import { DeferredError } from '../../core/errors.ts';
import { getOrInsert } from '../../core/lists.ts';
import type { Store } from '../../core/ports.ts';
import { DAY_MS, HOUR_MS } from '../../core/time.ts';
import type { Entry, ItemKind } from '../entry.ts';
import { Ranker } from '../ranking/ranker.ts';
import {
  headId,
  HEADS,
  MAX_SEGMENT_BYTES,
  mergeEntries,
  mergeEntry,
  packSegments,
  SEGMENTS,
  unpackSegment,
  type Head,
  type Segment,
  type Walk,
} from './documents.ts';

/** A closed pull request is no candidate. It stays this long to show which words are rare, and for replays. */
export const CLOSED_PULL_MS = 90 * DAY_MS;
/** Every event reads and writes the head, so it is kept small. */
const MAX_RECENT_BYTES = 100_000;
/** Past this many stored entries for each item, all segments are written anew. */
const MAX_COPIES = 1.2;
const MAX_WARM_INDEXES = 8;
const MAX_LOAD_RACES = 5;
/** Far longer than a job may run, so whoever wrote a loose segment of this age is dead or done. */
const ABANDONED_AFTER_MS = HOUR_MS;

interface Warm {
  ranker: Ranker;
  segments: Map<string, Entry[]>;
}

const warmByStore = new WeakMap<Store, LRUCache<string, Warm>>();

function warmIndex(store: Store, id: string, kind: ItemKind): Warm {
  const all = getOrInsert(warmByStore, store, () => new LRUCache<string, Warm>({ max: MAX_WARM_INDEXES }));
  return getOrInsert<string, Warm>(all, id, () => ({ ranker: new Ranker(kind), segments: new Map() }));
}

/** Undefined for each segment that is gone. */
async function readSegments(store: Store, warm: Warm, { segments }: Head): Promise<(Entry[] | undefined)[]> {
  const held = new Map(segments.map(({ id }) => [id, warm.segments.get(id)]));
  const missing = [...held.keys()].filter((id) => !held.get(id));
  for (const segment of await readDocuments(store, SEGMENTS, missing)) {
    if (segment) held.set(segment.id, unpackSegment(segment));
  }
  warm.segments = new Map([...held].filter((pair): pair is [string, Entry[]] => pair[1] !== undefined));
  return [...held.values()];
}

/** One run's view of a repository's issues or pull requests. `save` merges its additions with those of other runs. */
export class ItemIndex {
  readonly kind: ItemKind;
  readonly ranker: Ranker;
  readonly entries: Map<number, Entry>;
  syncedToMs: number | undefined;
  team: Head['team'];
  /** In the order they are to be read. */
  walks: Walk[];
  /** The items that GitHub has listed to this run, whose entries are therefore current. */
  readonly justListed = new Set<number>();

  readonly #store: Store;
  readonly #warm: Warm;
  readonly #loaded: Head;
  readonly #changed = new Map<number, Entry>();

  private constructor(store: Store, kind: ItemKind, warm: Warm, head: Head, layers: Entry[][]) {
    this.kind = kind;
    this.ranker = warm.ranker;
    this.entries = mergeEntries([...layers, head.recent]);
    this.syncedToMs = head.syncedToMs;
    this.team = head.team;
    this.walks = head.walks;
    this.#store = store;
    this.#warm = warm;
    this.#loaded = head;
  }

  static async open(store: Store, repositoryId: number, kind: ItemKind): Promise<ItemIndex> {
    const id = headId(repositoryId, kind);
    const warm = warmIndex(store, id, kind);
    const empty = emptyHead(repositoryId);
    let brokenRevision: string | undefined;
    for (let race = 0; race < MAX_LOAD_RACES; race++) {
      const [document] = await store.get(HEADS.name, [id]);
      if (document && document.revision === brokenRevision) {
        // No other run replaced the segment, so it was lost. All of it can be read from GitHub again.
        const { segments, loose = [] } = decode(HEADS, document);
        const reset = { ...empty, loose: [...loose, ...asLoose(segments, 0)] };
        await store.put(HEADS.name, id, encode(HEADS, reset), brokenRevision);
        continue;
      }
      const head = document ? decode(HEADS, document) : empty;
      const layers = await readSegments(store, warm, head);
      if (layers.every((layer) => layer !== undefined)) return new ItemIndex(store, kind, warm, head, layers);
      brokenRevision = document?.revision;
    }
    throw new DeferredError('busy', `The index ${id} keeps changing.`);
  }

  /** Gives the entry as the index now has it. */
  put(incoming: Entry): Entry {
    const known = this.entries.get(incoming.number);
    const entry = mergeEntry(known, incoming);
    if (known && JSON.stringify(known) === JSON.stringify(entry)) return known;
    this.entries.set(entry.number, entry);
    this.#changed.set(entry.number, entry);
    return entry;
  }

  /** Call it once, when the run has finished with the index. */
  async save(nowMs: number): Promise<void> {
    const loaded = this.#loaded;
    const abandoned = this.#abandoned(nowMs);
    const isAsLoaded =
      this.syncedToMs === loaded.syncedToMs && this.walks === loaded.walks && this.team === loaded.team;
    if (isAsLoaded && this.#changed.size === 0 && abandoned.length === 0) return;

    await deleteSegments(this.#store, abandoned);
    const id = headId(loaded.repositoryId, this.kind);
    for (let race = 0; race < MAX_LOAD_RACES; race++) {
      // Most saves fit in the head. One that does not leaves it alone here, and is sealed below.
      let overflow: Head | undefined;
      await updateDocument(this.#store, HEADS, id, (stored) => {
        const merged = this.#mergedInto(stored, nowMs);
        const fits = Buffer.byteLength(JSON.stringify(merged.recent)) <= MAX_RECENT_BYTES;
        overflow = fits ? undefined : merged;
        return fits ? merged : undefined;
      });
      if (!overflow || (await this.#seal(id, overflow, nowMs))) return;
    }
    throw new DeferredError('busy', `Too many writers on the index ${id}.`);
  }

  #abandoned(nowMs: number) {
    return (this.#loaded.loose ?? []).filter(({ sinceMs }) => nowMs - sinceMs >= ABANDONED_AFTER_MS);
  }

  #mergedInto(stored: Head | undefined, nowMs: number): Head {
    const loaded = this.#loaded;
    // The index was deleted or started anew meanwhile, so how far we had read no longer holds.
    const wasReset = loaded.syncedToMs !== undefined && stored?.syncedToMs === undefined;
    const times = [stored?.syncedToMs, this.syncedToMs].filter((timeMs) => timeMs !== undefined);
    return {
      repositoryId: loaded.repositoryId,
      savedAtMs: nowMs,
      segments: stored?.segments ?? [],
      loose: without(stored?.loose, this.#abandoned(nowMs)),
      recent: [...mergeEntries([stored?.recent ?? [], this.#changed.values()]).values()],
      syncedToMs: wasReset || times.length === 0 ? undefined : Math.max(...times),
      walks: wasReset ? [] : mergeWalks(loaded.walks, this.walks, stored?.walks ?? []),
      team: this.team === loaded.team ? stored?.team : this.team,
    };
  }

  /** Moves the recent entries into segments. False if another run changed the segments first. */
  async #seal(id: string, head: Head, nowMs: number): Promise<boolean> {
    const store = this.#store;
    const layers = await readSegments(store, this.#warm, head);
    if (!layers.every((layer) => layer !== undefined)) return false;
    const all = mergeEntries([...layers, head.recent]);
    const copies = head.segments.reduce((sum, { count }) => sum + count, head.recent.length);
    const lastHasRoom = (head.segments.at(-1)?.bytes ?? Infinity) < 0.8 * MAX_SEGMENT_BYTES;
    const keptCount = copies > MAX_COPIES * all.size ? 0 : head.segments.length - Number(lastHasRoom);
    // An entry may be dropped only when no older copy of it stays behind.
    const isWanted = ({ state, closedAtMs = nowMs }: Entry) =>
      keptCount > 0 || (state !== 'gone' && (this.kind === 'issues' || closedAtMs >= nowMs - CLOSED_PULL_MS));
    const entries = [...mergeEntries([...layers.slice(keptCount), head.recent]).values()].filter(isWanted);

    const written = packSegments(entries, head.repositoryId, nowMs);
    const replaced = head.segments.slice(keptCount);
    await updateDocument(store, HEADS, id, (stored = emptyHead(head.repositoryId)) => ({
      ...stored,
      loose: [...(stored.loose ?? []), ...asLoose(written, nowMs)],
    }));
    await Promise.all(
      written.map((segment) => store.put(SEGMENTS.name, segment.id, encode(SEGMENTS, segment), undefined)),
    );
    const segments = [...head.segments.slice(0, keptCount), ...written.map(referenceTo)];
    const idsOf = (list: Head['segments'] = []) => list.map((segment) => segment.id).join();
    const sealed = new Set(head.recent.map((entry) => JSON.stringify(entry)));
    const saved = await updateDocument(store, HEADS, id, (stored) => {
      if (idsOf(stored?.segments) !== idsOf(head.segments)) return undefined;
      const merged = this.#mergedInto(stored, nowMs);
      return {
        ...merged,
        segments,
        loose: [...without(merged.loose, written), ...asLoose(replaced, nowMs)],
        recent: merged.recent.filter((entry) => !sealed.has(JSON.stringify(entry))),
      };
    });

    const hasWon = idsOf(saved?.segments) === idsOf(segments);
    await deleteSegments(store, hasWon ? replaced : written);
    // The same objects stay in use, so the ranker need not read them again.
    const remaining = [...entries];
    if (hasWon)
      for (const segment of written) this.#warm.segments.set(segment.id, remaining.splice(0, segment.count));
    return hasWon;
  }
}

function emptyHead(repositoryId: number): Head {
  return { repositoryId, savedAtMs: 0, segments: [], recent: [], walks: [] };
}

function asLoose(segments: { id: string }[], sinceMs: number) {
  return segments.map(({ id }) => ({ id, sinceMs }));
}

function without(loose: Head['loose'] = [], segments: { id: string }[]) {
  return loose.filter(({ id }) => !segments.some((segment) => segment.id === id));
}

function referenceTo({ id, count, packed }: Segment): Head['segments'][number] {
  return { id, count, bytes: packed.length };
}

async function deleteSegments(store: Store, segments: { id: string }[]): Promise<void> {
  await Promise.all(segments.map(({ id }) => store.delete(SEGMENTS.name, id)));
}

/** A walk that either run finished is over; any other goes on from the furthest that either reached. */
function mergeWalks(loaded: Walk[], ours: Walk[], stored: Walk[]): Walk[] {
  const find = (walks: Walk[], { id }: Walk) => walks.find((walk) => walk.id === id);
  const begunByUs = ours.filter((walk) => !find(loaded, walk) && !find(stored, walk));
  const goingOn = stored.flatMap((walk) => {
    const our = find(ours, walk);
    if (!our) return find(loaded, walk) ? [] : walk;
    return our.pagesRead > walk.pagesRead ? our : walk;
  });
  return [...begunByUs, ...goingOn];
}

/** Saves also after a failure: what was read has been paid for. */
export async function withIndex<Result>(
  kind: ItemKind,
  { store, github, nowMs }: { store: Store; github: { id: number }; nowMs: number },
  use: (index: ItemIndex) => Promise<Result>,
): Promise<Result> {
  const index = await ItemIndex.open(store, github.id, kind);
  return use(index).finally(() => index.save(nowMs));
}
