/** The daily run's list, which covers the items that no event has given a record. */
import * as v from 'valibot';
import { AttentionSchema } from '../core/attention.ts';
import type { ItemRecord } from '../core/item-record.ts';

const ListSchema = v.object({
  /** When the run began. A record that was written since is newer than the list. */
  atMs: v.number(),
  /** Includes those that did not fit. */
  count: v.number(),
  items: v.array(v.object({ number: v.number(), title: v.string(), ...AttentionSchema.entries })),
});
export type ScannedList = v.InferOutput<typeof ListSchema>;

const ScannedSchema = v.object({ inbox: v.optional(ListSchema) });
export type Scanned = v.InferOutput<typeof ScannedSchema>;

/** Undefined until a run has finished. */
export function scannedListOf(record: ItemRecord | undefined): ScannedList | undefined {
  return v.parse(v.fallback(ScannedSchema, {}), record?.jobs['stale-scan']?.result).inbox;
}

/** When the repository was found archived or out of reach, unless a daily run has finished there since. */
export function archivedAtMs(record: ItemRecord | undefined): number | undefined {
  const { goneAtMs = 0, finished } = record?.jobs['stale-scan'] ?? {};
  return goneAtMs > (finished?.atMs ?? 0) ? goneAtMs : undefined;
}
