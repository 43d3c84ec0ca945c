import type * as v from 'valibot';
import type { Task } from './task.ts';
import type { Clock } from './time.ts';
import type { Usage } from './usage.ts';

export type Environment = Record<string, string | undefined>;

/** The part of pino that we use. Messages are fixed; what varies goes in the fields. */
export interface Log {
  info(fields: object, message: string): void;
  warn(fields: object, message: string): void;
  error(fields: object, message: string): void;
  child(fields: object): Log;
}

export const silentLog: Log = { info() {}, warn() {}, error() {}, child: () => silentLog };

export interface Queue {
  enqueue(task: Task, options?: { delayMs?: number }): Promise<void>;
}

/** `items` and `runs` can be listed by every key. The rest are read by id, or listed by `atMs` alone. */
export type CollectionName = 'items' | 'runs' | 'state' | 'budgets' | 'duplicates';

/** The only fields that a store indexes. */
export interface DocumentKeys {
  repositoryId: number;
  tag: string;
  atMs: number;
}

export interface StoredDocument extends DocumentKeys {
  formatVersion: number;
  /** JSON, under 1 MB. */
  body: string;
  /** When the store may delete it. Only run logs have one. */
  expiresAtMs?: number;
}

/** `revision` changes with every write. */
export type LoadedDocument = StoredDocument & { id: string; revision: string };

export interface Query {
  repositoryId?: number;
  tag?: string;
  /** Bounds on `atMs`, both included. */
  fromMs?: number;
  toMs?: number;
}

export interface Page {
  limit: number;
  /** The last document of the page before. */
  after?: { atMs: number; id: string };
}

/** A plain document store. Use it through `documents.ts`. */
export interface Store {
  /** On this machine, where a write costs next to nothing. */
  readonly isLocal?: boolean;
  get(collection: CollectionName, ids: string[]): Promise<(LoadedDocument | undefined)[]>;
  /**
   * Compare-and-set: writes only if the stored revision is still `expected` (undefined: only if absent).
   * Returns the new revision, or undefined when someone else wrote first.
   */
  put(
    collection: CollectionName,
    id: string,
    document: StoredDocument,
    expected: string | undefined,
  ): Promise<string | undefined>;
  delete(collection: CollectionName, id: string): Promise<void>;
  /** In order of `atMs`, then id. */
  list(collection: CollectionName, query: Query, page: Page): Promise<LoadedDocument[]>;
  close(): Promise<void>;
}

/** A read-only function that a model may call. Its answer is untrusted text; the tool loop fences it. */
export interface ModelTool<Input = unknown> {
  name: string;
  description: string;
  parameters: v.GenericSchema<unknown, Input>;
  /** Throw an `InputError` to tell the model what was wrong with its call. */
  run(input: Input): Promise<string>;
}

/** A `SKILL.md` and the shape of its answer. */
export interface Stage<Answer> {
  skill: URL;
  schema: v.GenericSchema<unknown, Answer>;
}

export interface StageInput<Answer> {
  /** Text from issues, repositories or models, by section name. Each is masked and fenced, in this order. */
  untrusted: Record<string, string>;
  /** Sentences that our own code wrote. */
  facts?: string;
  /** The maintainers' additions to the skill, from the default branch. */
  guidance?: string;
  /** Only those on the skill's allow-list are offered. */
  tools?: ModelTool[];
  /** Returns what is wrong with a well-formed answer. The model gets one chance to mend it. */
  check?: (answer: Answer) => string | undefined | Promise<string | undefined>;
}

/** The model as one run sees it. Stages may run at the same time. */
export interface Model {
  /** The largest whole prompt that fits its context, as `estimateTokens` counts. */
  readonly maxPromptTokens: number;
  /** Small slips in the answer are mended: a bad optional field or list entry is dropped. */
  run<Answer>(stage: Stage<Answer>, input: StageInput<Answer>): Promise<Answer>;
  /** Loads what the first turn needs, for a caller that is waiting on something else. Sends nothing, never throws. */
  warmUp(): void;
  /** Everything this run has used so far, failed stages included. */
  usage(): Usage;
  /** Releases what the run reserved of the budget and did not spend. Never throws. */
  close(): Promise<void>;
}

/** Whose daily budgets a run is charged to. */
export interface Account {
  store: Store;
  clock: Clock;
  repositoryId: number;
  number: number;
  /** The item's author. */
  author: string | undefined;
}

export interface ModelRun {
  signal: AbortSignal;
  log: Log;
  /** With one, a turn past a daily limit throws a `DeferredError`, and a deferred stage's turns are saved. */
  account?: Account;
  /** For waits, when there is no account. */
  clock?: Clock;
  /** The date that the model is told, when it is not today's. */
  nowMs?: number;
}

export interface ModelSource {
  /** Stages beyond this many wait for their turn. */
  readonly parallelRequests?: number;
  open(run: ModelRun): Model;
}
