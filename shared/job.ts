/** The contract between the runner and the jobs, which never import each other. */
import * as v from 'valibot';
import type { Checkout } from './code/checkout.ts';
import type { Config } from './config/schema.ts';
import type { WebhookEvent } from './core/event.ts';
import type { ItemRecord, JobRecord } from './core/item-record.ts';
import type { Plan } from './core/plan.ts';
import type { Log, Model, Store } from './core/ports.ts';
import type { Conversation, Item, ItemEvent } from './core/subject.ts';
import type { JobKind, JobTask, Intent } from './core/task.ts';
import type { ListedComment } from './github/lists.ts';
import type { RepositoryClient, Repository } from './github/repository.ts';
import type { Tier } from './model/provider.ts';

/** What `decide` may use wherever it runs, also on a file with no GitHub behind it. */
export interface Tools {
  config: Config;
  nowMs: number;
  signal: AbortSignal;
  log: Log;
  /** Undefined when no model is configured. */
  model: Model | undefined;
  /** Fetches on first use. Without a commit, the default branch's current head. */
  checkout(commit?: string): Promise<Checkout>;
  /** Times a stage and keeps its JSON answer, so that a retry on the same fingerprint skips it. */
  stage: <Answer>(name: string, compute: () => Promise<Answer>) => Promise<Answer>;
}

/** An item from a file, or as it stood on an earlier day. */
export interface AsOf {
  conversation: Conversation;
  /** For the past: the job must not use what came later. */
  timeMs?: number;
}

/** What a job knows before anything has been asked of GitHub. */
export interface TaskContext<Result = unknown, Memory = unknown> {
  task: JobTask;
  jobs: JobTable;
  /** For reading only. */
  github: RepositoryClient;
  /** For reading other items' records, and for data that can be rebuilt, such as an index. */
  store: Store;
  record: ItemRecord | undefined;
  /** This job's part of the record. */
  previous: JobRecord<Result, Memory>;
  /** A new authorised command, or a person at the terminal, asked for this run. */
  forced: boolean;
  hasModel: boolean;
  /** False in a workflow, whose store ends with the run. */
  isStoreKept: boolean;
  nowMs: number;
  /** Set when the item is not the one that GitHub shows now. Nothing is written then. */
  asOf: AsOf | undefined;
}

export interface ReadContext<Result = unknown, Memory = unknown> extends TaskContext<Result, Memory> {
  github: Repository;
  config: Config;
  /** The task's item alone, and with its timeline. Each is read at most once for each `read`; the runner reuses them. */
  item(): Promise<Item>;
  conversation(): Promise<Conversation>;
}

export type JobTools<Result = unknown, Memory = unknown> = Tools &
  ReadContext<Result, Memory> &
  Partial<Admission>;

/** Why a job does not apply to an item. */
export interface Skip {
  skip: string;
}

export interface Job<Subject extends object = object, Result = unknown, Memory = unknown> {
  /** A cheap check that ends the task before any request to GitHub. Not asked when work is pending. */
  hasNothingToDo?(context: TaskContext<Result, Memory>): boolean | Promise<boolean>;
  /** Plain data, for an item that `admit` let through. Called before the lease is taken, and again before anything is written. */
  read(context: ReadContext<Result, Memory>): Promise<Subject | Skip>;
  /**
   * The parts of the subject that matter, as JSON. The job's own effects must not move it: a half-applied
   * plan would be dropped. The runner adds the last command, the mode and whether there is a model.
   */
  fingerprint(subject: Subject): unknown;
  decide(subject: Subject, tools: JobTools<Result, Memory>): Promise<Plan<Result, Memory>>;
  /** Stored memory passes through this before the job sees it, so it is also where an older shape is upgraded. */
  memorySchema: v.GenericSchema<unknown, Memory>;
  /** What to post when the runner gives up and asks for a person, such as "the review did not complete". */
  onGiveUp?(subject: Subject, context: { reason: string; config: Config }): Plan['effects'];
}

/** How a job reacts to one kind of webhook event. `{}` means always, and at once. */
export interface Trigger {
  when?(event: WebhookEvent): boolean;
  /** Only for events that we never cause ourselves, or our own writes would start a loop. */
  fromBots?: boolean;
  intent?: Intent;
  delayMs?: number;
}

/** An item as a list shows it, and what we hold on it. */
export interface Candidate {
  item: Item;
  record: ItemRecord | undefined;
  config: Config;
  /** A command, or `--force`, asked for the run. */
  forced: boolean;
}

export interface Admission {
  /** `withdraw`: the job may only take back what it posted. `check`: it may only set its check run. */
  scope: 'full' | 'withdraw' | 'check';
}

/** The job may do nothing, or less than all. */
export type Refusal = (Skip | Admission) & {
  /** An exception that only the timeline can show. */
  unless?(conversation: Conversation): boolean;
};

type When = 'always' | 'when-forced' | 'never';

/** When a job runs on an item. `admit` applies it. */
export interface Applicability {
  closed: When;
  ignored: When;
  /** After the job has handed the item to a person. With `always`, a new fingerprint starts it again. */
  needingPerson: When;
  /** `to-withdraw`: it runs even where it otherwise would not, and may then only take back what it posted. */
  confidential: 'always' | 'never' | 'to-withdraw';
  /** For a job that writes nothing there. */
  locked?: 'always';
  /** The job's own reasons, such as being turned off. Shown to people, so a whole sentence. */
  refusal?(candidate: Candidate): Refusal | undefined;
}

/** The job's last run on an item, as the sweep sees it. */
export interface LastRun extends JobRecord {
  /** Whether a live run has certainly seen what happened at this time. */
  hasSeen(atMs: number): boolean;
}

/** How the sweep notices a lost event. Each gives the reason to run the job, or nothing. */
export interface MissedWork {
  /** For an item that the job has never finished. Having one also repeats runs made in shadow mode or with no model. */
  firstRun?(candidate: Candidate): string | false;
  /** For an item older than the installation: an event that would have started the first run. */
  firstRunAfter?(event: ItemEvent): string | false;
  change?(candidate: Candidate, last: LastRun): string | false;
  /** For each new comment by a person. */
  comment?(comment: ListedComment, last: LastRun): string | false;
}

export interface Section {
  title: string;
  /** `path` is a file, or a file and line. `text` is untrusted. */
  lines: { path?: string; text: string }[];
  /** Shown in the terminal, and never in a comment. */
  isPrivate?: boolean;
}

export interface WaitingItem {
  number: number;
  title: string;
  reason: string;
  sinceMs?: number;
}

/**
 * What a job says about itself without being loaded. The webhook, the sweep, `explain` and `status` read only
 * this, so a definition imports nothing heavy. `Whole` is all of the job's result, and `Result` what its schema keeps.
 */
export interface JobDefinition<Result = unknown, Whole = Result> {
  load(): Promise<Job<object, Whole>>;
  /** Undefined for a job on a whole repository. */
  runsOn: Applicability | undefined;
  /** By name and action, such as `issues.opened`. */
  events: Record<string, Trigger>;
  missed: MissedWork;
  /** Starts a job on a whole repository every 15 minutes (`sweep`) or every day (`stale`). */
  schedule?: 'sweep' | 'stale';
  /** The part of a stored result that is read outside the job. It must accept the results of earlier releases. */
  resultSchema: v.GenericSchema<unknown, Result>;
  /** For `explain`. Left out, the job is not listed there. */
  explain?(result: Result): Section[];
  /** One typical run, for the estimate that a batch prints before it starts. */
  likelyTokens: { tier: Tier; inputTokens: number; outputTokens: number }[];
  /** What `status` calls an item while the job runs, and before it has a state. */
  states?: { running: string; initial: string };
  /** Items that wait on maintainers. `count` includes those not listed. */
  waiting?(result: Result): { count: number; items: WaitingItem[] };
  /** How many of the job's findings on the item have been fixed so far. */
  findingsFixed?(result: Result): number;
}

export type ResultOf<Definition> = Definition extends { load(): Promise<Job<object, infer Whole>> }
  ? Whole
  : never;

export type JobTable = Record<JobKind, JobDefinition>;

export function definitionsIn(jobs: JobTable): [JobKind, JobDefinition][] {
  return Object.entries(jobs) as [JobKind, JobDefinition][];
}

/** Undefined when there is no result, or none that the job's schema accepts. */
export function readResult<Result>(
  { resultSchema }: JobDefinition<Result, unknown>,
  stored: unknown,
): Result | undefined {
  const parsed = stored === undefined ? undefined : v.safeParse(resultSchema, stored);
  return parsed?.success ? parsed.output : undefined;
}

/** A job on a whole repository is started by a schedule or by another job. */
export const REPOSITORY_JOB = {
  runsOn: undefined,
  events: {},
  missed: {},
  resultSchema: v.unknown(),
  likelyTokens: [],
};

export function isSkip(value: object): value is Skip {
  return 'skip' in value;
}
