import type { Attention } from './attention.ts';
import type { Effect } from './effect.ts';
import type { JobKind } from './task.ts';

/** Facts about an item that outlive one run. A job's definition may add its own. */
export interface ItemFlags {
  /** A maintainer asked us to leave the item alone. Only commands still run. */
  ignored?: boolean;
  /** It reports a vulnerability: no job or command may post an analysis of it. */
  confidential?: boolean;
  /** Undefined until a job has reported it. */
  closed?: boolean;
  /** When a maintainer last acted on it. Earlier requests for attention count as handled. */
  handledAtMs?: number;
  /** The comment id of the last authorised command for each job. A new id forces that job to run. */
  requests?: Partial<Record<JobKind, number>>;
}

/** The job has given up, and waits for a person to retry it. */
export const NEEDS_HUMAN = 'NEEDS_HUMAN';
/** The job did its part, and a maintainer must take the next step. It is listed as needing a person, but keeps running. */
export const REFERRED = 'REFERRED';
/** The job was allowed to set only its check run. A stored result is that of an earlier run. */
export const CHECKED = 'CHECKED';

/** What a job decided, as plain JSON. A dry run is a plan left unapplied. */
export interface Plan<Result = unknown, Memory = unknown> {
  /** One line for logs, `status` and the report. */
  summary: string;
  /** Kept in the item's record and the run log. Leave it out when nothing was decided, and the last one is kept. */
  result?: Result;
  effects: Effect[];
  /** The job's state for this item, such as `TRIAGED`. If left out, the last one is kept. */
  state?: string;
  /** The decision in a word or two, for counting: `SPAM`, `REQUEST_CHANGES`, `warn`. */
  verdict?: string;
  engine?: 'model' | 'evidence';
  /**
   * Handed to the job's next run, once this plan has been applied. A plan can be dropped half applied,
   * so read what we posted from GitHub, not from here.
   */
  memory?: Memory;
  flags?: ItemFlags;
  /** What this job needs of a person, for the inbox. Null is nothing. If left out, the last one is kept. */
  attention?: Attention | null;
  /** A person asked for exactly these effects, so they do not count towards the reversal rate. */
  isRequested?: boolean;
  /** When this job is next due. It then runs only if its fingerprint has changed. */
  wakeAtMs?: number;
}
