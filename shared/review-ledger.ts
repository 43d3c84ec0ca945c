/**
 * What we have said on a pull request, and which lines the model has read. It travels hidden in our review
 * and summary, so a run with an empty store repeats nothing.
 */
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import * as v from 'valibot';
import { InputError } from './core/errors.ts';
import { markersIn } from './core/marker.ts';
import type { Conversation } from './core/subject.ts';
import { SEVERITIES } from './severities.ts';

/** P0 is plain code, P1 a fault that the model judged, P2 its design advice. */
export const TIERS = ['P0', 'P1', 'P2'] as const;

const FORMAT_VERSION = 1;

export const EntrySchema = v.object({
  id: v.pipe(v.string(), v.regex(/^\w{1,20}$/)),
  rule: v.string(),
  tier: v.picklist(TIERS),
  severity: v.picklist(SEVERITIES),
  file: v.string(),
  line: v.optional(v.number()),
  side: v.picklist(['LEFT', 'RIGHT']),
  /** A digest of the flagged line. It is how a finding is known again after the line has moved. */
  code: v.string(),
  message: v.string(),
  blocks: v.optional(v.boolean()),
  confidence: v.optional(v.number()),
  isInline: v.boolean(),
  /** `resolved` is a person's verdict, and `withdrawn` ours after a dispute. Both stand whatever the code says. */
  status: v.picklist(['open', 'fixed', 'resolved', 'withdrawn']),
});
export type Entry = v.InferOutput<typeof EntrySchema>;

export const LedgerSchema = v.object({
  /** Rises with each change, so that the newest of several copies can be told. */
  round: v.number(),
  head: v.pipe(v.string(), v.regex(/^[\da-f]*$/)),
  entries: v.array(EntrySchema),
  /** Digests of the files and lines that the model has read. */
  seen: v.array(v.string()),
  /** Files of which it has read only the declarations. */
  outlined: v.optional(v.array(v.string())),
  fixed: v.number(),
  /** What the change does, in the model's words. */
  overview: v.array(v.string()),
  lookFirst: v.optional(v.array(v.object({ file: v.string(), why: v.string() }))),
  /** The steps of the linked issues' specs. `done` is missing until the model has judged one. */
  steps: v.optional(v.array(v.object({ text: v.string(), done: v.optional(v.boolean()) }))),
});
export type Ledger = v.InferOutput<typeof LedgerSchema>;

export const EMPTY_LEDGER: Ledger = { round: 0, head: '', entries: [], seen: [], fixed: 0, overview: [] };
export const SUMMARY_KEY = 'review-summary';
export const FINDING_KEY = 'finding/';
/** A second marker, in the note that the answer job puts on a finding's comment. */
export const WITHDRAWN_KEY = 'withdrawn';

const HIDDEN_LEDGER = /<!-- repokeeper-ledger (\d{1,4}) ([\w-]+) -->/g;
/** Half of what GitHub allows a comment. */
const MAX_HIDDEN_CHARACTERS = 30_000;
const MAX_INFLATED_BYTES = 2 * 1024 * 1024;

export function findingKey({ id }: Pick<Entry, 'id'>): string {
  return FINDING_KEY + id;
}

/** The schema puts the keys in one order, so an unchanged ledger never causes an edit. */
function pack(ledger: Ledger): string {
  return deflateRawSync(JSON.stringify(v.parse(LedgerSchema, ledger))).toString('base64url');
}

export function hideLedger(ledger: Ledger): string {
  let packed = pack(ledger);
  // The wording goes first, and the findings themselves last: they are what prevents a repeat.
  for (let { entries } = ledger, length = 160; packed.length > MAX_HIDDEN_CHARACTERS; length /= 2) {
    entries = length < 20 ? entries.slice(0, entries.length / 2) : entries;
    entries = entries.map((entry) => ({ ...entry, message: entry.message.slice(0, Math.max(length, 20)) }));
    packed = pack({ ...ledger, entries, seen: ledger.seen.slice(0, length * 10) });
  }
  return `<!-- repokeeper-ledger ${FORMAT_VERSION} ${packed} -->`;
}

function unpack(body: string): Ledger | undefined {
  const [, version, packed = ''] = [...body.matchAll(HIDDEN_LEDGER)].at(-1) ?? [];
  if (Number(version) > FORMAT_VERSION) {
    throw new InputError('A newer release of Repokeeper has reviewed this pull request. Upgrade Repokeeper.');
  }
  try {
    const json = inflateRawSync(Buffer.from(packed, 'base64url'), { maxOutputLength: MAX_INFLATED_BYTES });
    return v.parse(LedgerSchema, JSON.parse(json.toString()));
  } catch {
    // Maintainers can edit our comments. The other copies stand in for a damaged one.
    return undefined;
  }
}

/** By marker key. Anyone who may resolve a thread could wave a block away, so resolving leaves those open. */
export function closeFindings(ledger: Ledger, keys: { resolved: string[]; withdrawn: string[] }): Ledger {
  const entries = ledger.entries.map((entry): Entry => {
    if (entry.status !== 'open') return entry;
    if (keys.withdrawn.includes(findingKey(entry))) return { ...entry, status: 'withdrawn' };
    return !entry.blocks && keys.resolved.includes(findingKey(entry))
      ? { ...entry, status: 'resolved' }
      : entry;
  });
  const isSame = entries.every((entry, index) => entry === ledger.entries[index]);
  return isSame ? ledger : { ...ledger, entries, round: ledger.round + 1 };
}

/** The newest ledger. `remembered` covers the time until GitHub lists what we wrote. */
export function latestLedger({ events }: Conversation, remembered: Ledger | undefined): Ledger {
  const ours = events.filter(({ markers }) => markers.some((key) => key.startsWith('review')));
  const copies = [remembered, ...ours.map(({ body = '' }) => unpack(body))];
  return copies.reduce<Ledger>((best, copy) => (copy && copy.round > best.round ? copy : best), EMPTY_LEDGER);
}

/** Ids of the blocking findings in reviews of ours that have been dismissed. */
export function dismissedBlocks({ events }: Conversation): string[] {
  return events
    .filter(({ reviewState, markers }) => reviewState === 'dismissed' && markers.length > 0)
    .flatMap(({ body = '' }) => unpack(body)?.entries ?? [])
    .flatMap(({ id, blocks }) => (blocks ? id : []));
}

/** The findings that a person ticked in the summary. */
export function tickedByHand({ events }: Conversation): string[] {
  const body = events.findLast(({ markers }) => markers.includes(SUMMARY_KEY))?.body ?? '';
  const open = unpack(body)?.entries.filter(({ status }) => status === 'open') ?? [];
  const ticked = body.split('\n').flatMap((line) => (/^[-*] \[x\]/i.test(line) ? markersIn(line) : []));
  return open.map(findingKey).filter((key) => ticked.includes(key));
}
