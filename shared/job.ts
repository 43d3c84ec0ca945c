/** The contract between the runner and the jobs, which never import each other. */
import type { Checkout } from './code/checkout.ts';
import type { Config } from './config/schema.ts';
import type { ItemRecord, JobRecord } from './core/item-record.ts';
import type { Plan } from './core/plan.ts';
import type { Log, Model, Store } from './core/ports.ts';
import type { Conversation, Item } from './core/subject.ts';
import type { JobKind, JobTask } from './core/task.ts';
import type { RepositoryClient, Repository } from './github/repository.ts';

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

/** What a job knows before anything has been asked of GitHub. */
export interface TaskContext<Result = unknown, Memory = unknown> {
  task: JobTask;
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
  nowMs: number;
}

export interface ReadContext<Result = unknown, Memory = unknown> extends TaskContext<Result, Memory> {
  github: Repository;
  config: Config;
  /** The task's item alone, and with its timeline. Each is read at most once for each `read`; the runner reuses them. */
  item(): Promise<Item>;
  conversation(): Promise<Conversation>;
}

export type JobTools<Result = unknown, Memory = unknown> = Tools & ReadContext<Result, Memory>;

/** Why a job does not apply to an item. */
export interface Skip {
  skip: string;
}

export interface Job<Subject extends object = object, Result = unknown, Memory = unknown> {
  /** True ends the task before the repository and its configuration are read. Never asked when work is due. */
  hasNothingToDo?(glance: TaskContext<Result, Memory>): boolean | Promise<boolean>;
  /** Plain data. Called before the lease is taken, and again before anything is written. */
  read(context: ReadContext<Result, Memory>): Promise<Subject | Skip>;
  /**
   * The parts of the subject that matter, as JSON. The job's own effects must not move it: a half-applied
   * plan would be dropped. The runner adds the last command, the mode and whether there is a model.
   */
  fingerprint(subject: Subject): unknown;
  decide(subject: Subject, tools: JobTools<Result, Memory>): Promise<Plan<Result, Memory>>;
  /** Once parked, only a command or `retry` frees it. Otherwise a new fingerprint does too. */
  retriesOnlyOnRequest?: boolean;
  /** Posts notes that stay useful after a failure, such as "the review did not complete". */
  onGiveUp?(subject: Subject, reason: string): Plan['effects'];
}

/** Each job is loaded when first needed. */
export type JobTable = Record<JobKind, () => Promise<Job>>;
