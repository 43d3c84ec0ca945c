import type { Collection } from './documents.ts';
import type { Change } from './effect.ts';
import { RUN_LOG_DAYS } from './limits.ts';
import { RUN_MIGRATIONS } from './migrations.ts';
import type { Plan } from './plan.ts';
import type { JobKind } from './task.ts';
import { DAY_MS } from './time.ts';
import type { Usage } from './usage.ts';

export type RunOutcome =
  | 'done'
  /** Nothing to do: the fingerprint is that of the last finished run, or the job does not apply. */
  | 'unchanged'
  /** The item moved while we decided. The plan was dropped and the job enqueued again. */
  | 'superseded'
  | 'deferred'
  | 'failed'
  | 'needs-human'
  | 'gone';

/** The log of one attempt that held the lease and decided, changed, spent or failed. */
export interface RunRecord {
  id: string;
  installationId: number;
  repositoryId: number;
  repository: string;
  number: number;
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
