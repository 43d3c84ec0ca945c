import { randomBytes } from 'node:crypto';
import { type Collection, encode, listDocuments } from './documents.ts';
import type { Change } from './effect.ts';
import { RUN_LOG_DAYS } from './limits.ts';
import { RUN_MIGRATIONS } from '../migrations.ts';
import type { Plan } from './plan.ts';
import type { Store } from './ports.ts';
import type { JobKind, ItemAddress } from './task.ts';
import { DAY_MS } from './time.ts';
import type { Usage } from './usage.ts';

export type RunOutcome =
  | 'done'
  /** Nothing to do: the fingerprint is that of the last finished run, or the job does not apply. */
  | 'unchanged'
  /** The item changed while we decided. The plan was dropped and the job enqueued again. */
  | 'superseded'
  | 'deferred'
  | 'failed'
  | 'needs-human'
  | 'gone';

/** The log of one attempt that held the lease and decided, changed, spent or failed. */
export interface RunRecord extends ItemAddress {
  id: string;
  title: string;
  job: JobKind;
  cause: string;
  attempt: number;
  firstSeenAtMs: number;
  startedAtMs: number;
  finishedAtMs: number;
  outcome: RunOutcome;
  /** The plan's summary, or the error's message. */
  summary: string;
  /** Shadow mode: the plan was recorded and nothing was written. */
  shadow: boolean;
  /** It took back what earlier runs had changed. */
  isUndo?: boolean;
  plan?: Omit<Plan, 'memory'>;
  changes: Change[];
  usage: Usage;
  stageMs: Record<string, number>;
  /** How people have since disagreed, such as `the label "bug" was removed`. */
  reversals?: string[];
}

/** Its plan was carried out to the end. */
export function hasFinished({ outcome }: RunRecord): boolean {
  return outcome === 'done' || outcome === 'needs-human';
}

/** Tagged with the item's number, so one item's runs can be listed. */
export const RUNS: Collection<RunRecord> = {
  name: 'runs',
  formatVersion: 2,
  migrations: RUN_MIGRATIONS,
  keys: (run) => ({
    repositoryId: run.repositoryId,
    tag: String(run.number),
    atMs: run.startedAtMs,
    expiresAtMs: run.startedAtMs + RUN_LOG_DAYS * DAY_MS,
  }),
};

/** One item's runs, oldest first. */
export async function readRunsOf(store: Store, repositoryId: number, number: number): Promise<RunRecord[]> {
  const runs: RunRecord[] = [];
  for await (const run of listDocuments(store, RUNS, { repositoryId, tag: String(number) })) runs.push(run);
  return runs;
}

export const newRunId = () => randomBytes(8).toString('hex');

export async function saveRun(store: Store, run: RunRecord): Promise<void> {
  await store.put(RUNS.name, run.id, encode(RUNS, run), undefined);
}
