/** What outlives a stage that was put off: the turns it has paid for, and the provider's refusal. */
import { readDocument, updateDocument, stateCollection } from '../core/documents.ts';
import { DeferredError } from '../core/errors.ts';
import type { Account, Log, Store } from '../core/ports.ts';
import { DAY_MS, HOUR_MS } from '../core/time.ts';
import type { ModelReply } from './provider.ts';

export interface ModelRefusal {
  message: string;
  atMs: number;
  /** The item and skill that were refused. Their next success ends the refusal. */
  stage: string;
}

/** Replies by the key of their request. */
export type Turns = Record<string, ModelReply>;

interface Paused {
  refusal?: ModelRefusal;
  stages: { turns: Turns; atMs: number }[];
}

/** One document for all repositories: it is written only when work is put off or resumed, and needs no clean-up. */
const PAUSED = stateCollection<Paused>('model');
const PAUSED_ID = 'model-paused';
/** Longer than the wait for a daily quota. */
const KEPT_MS = 2 * DAY_MS;
const MAX_KEPT_BYTES = 500_000;

/** Why the provider last refused work, unless that work has since gone through. */
export async function readModelRefusal(store: Store, nowMs: number): Promise<ModelRefusal | undefined> {
  const refusal = (await readDocument(store, PAUSED, PAUSED_ID))?.refusal;
  return refusal && nowMs - refusal.atMs < DAY_MS ? refusal : undefined;
}

function newestThatFit(stages: Paused['stages'], nowMs: number): Paused['stages'] {
  let bytes = 0;
  return stages.filter(
    (stage) =>
      nowMs - stage.atMs < KEPT_MS && (bytes += Buffer.byteLength(JSON.stringify(stage))) < MAX_KEPT_BYTES,
  );
}

export interface PausedWork {
  savedReply(key: string): Promise<ModelReply | undefined>;
  /** Call when a stage ends, with its error if it failed. Never throws. */
  endStage(skill: string, turns: Turns, error?: unknown): Promise<void>;
}

export const NOTHING_PAUSED: PausedWork = { savedReply: async () => undefined, endStage: async () => {} };

export function openPausedWork({ store, clock, repositoryId, number }: Account, log: Log): PausedWork {
  const warn = (error: unknown): undefined => {
    log.warn({ err: error }, 'Saved model turns are unavailable');
  };
  let loading: Promise<Paused | undefined> | undefined;
  const load = () => (loading ??= readDocument(store, PAUSED, PAUSED_ID).catch(warn));

  return {
    savedReply: async (key) => (await load())?.stages.find(({ turns }) => key in turns)?.turns[key],

    async endStage(skill, turns, error) {
      const atMs = clock.now();
      const stage = `${repositoryId}-${number} ${skill}`;
      const [firstKey = ''] = Object.keys(turns);
      const deferral = error instanceof DeferredError ? error : undefined;

      function change(before: Paused = { stages: [] }): Paused | undefined {
        const others = before.stages.filter((saved) => !(firstKey in saved.turns));
        const stages = deferral && firstKey ? [{ turns, atMs }, ...others] : others;
        let { refusal } = before;
        if (deferral?.reason === 'configuration') {
          // A bad key refuses every item, and they need not all write that down.
          const isKnown = refusal?.message === deferral.message && atMs - refusal.atMs < HOUR_MS;
          if (!isKnown) refusal = { message: deferral.message, atMs, stage };
        } else if (!error && refusal?.stage === stage) refusal = undefined;
        const after = { refusal, stages: newestThatFit(stages, atMs) };
        return JSON.stringify(after) === JSON.stringify(before) ? undefined : after;
      }
      if (change(await load())) await updateDocument(store, PAUSED, PAUSED_ID, change).catch(warn);
    },
  };
}
