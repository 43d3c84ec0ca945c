import * as v from 'valibot';
import { InputError } from './errors.ts';

/** The job table adds each job's name to this, with the type of its result. */
export interface JobResults {}
export type JobKind = keyof JobResults;

/** Jobs on a whole repository share the record of this item number, which no repository has. */
export const WHOLE_REPOSITORY = 0;

/** A repository's flood of events and scheduled work each have a queue of their own, so neither delays an event. */
export const QUEUE_NAMES = ['events', 'overflow', 'scheduled'] as const;
export type QueueName = (typeof QUEUE_NAMES)[number];

const JobKindSchema = v.custom<JobKind>(
  (name) => typeof name === 'string' && /^(?!schedule$|ping$)[a-z-]{1,40}$/.test(name),
  'It is not the name of a job',
);

/**
 * What the sender of a task knows and the item does not show.
 * `new`: the item has just been opened.
 * `reply`: someone commented, which continues work but starts none.
 * `step`: a daily run has counted this item against its cap, so the job may act on it.
 * `recheck`: a daily run saw something that the item's record may not know of.
 */
const IntentSchema = v.picklist(['new', 'reply', 'step', 'recheck']);
export type Intent = v.InferOutput<typeof IntentSchema>;

export const Id = v.pipe(v.number(), v.safeInteger(), v.minValue(1));
const ShortText = v.pipe(v.string(), v.maxLength(100));
export const RepositoryNameSchema = v.pipe(v.string(), v.regex(/^[\w-]{1,100}\/(?!\.\.?$)[\w.-]{1,100}$/));

/** For a name that a person typed. */
export function requireRepositoryName(name: string): void {
  if (!v.safeParse(RepositoryNameSchema, name).success)
    throw new InputError(`"${name}" is not a repository. Write it as owner/name.`);
}

/** A hint to look at an item. It never holds issue text: the job reads the current state. */
export const JobTaskSchema = v.object({
  job: JobKindSchema,
  installationId: Id,
  repositoryId: Id,
  /** `owner/name` when the task was made. The id decides if the two disagree. */
  repository: RepositoryNameSchema,
  number: v.pipe(v.number(), v.safeInteger(), v.minValue(WHOLE_REPOSITORY)),
  /** What prompted it, such as `issues.opened`. Only for logs and reports. */
  cause: ShortText,
  intent: v.optional(IntentSchema),
  firstSeenAt: v.pipe(v.string(), v.isoTimestamp()),
  delivery: v.optional(ShortText),
  /** Further jobs that the same event concerns. A delivery costs one enqueue, so they follow in turn. */
  next: v.optional(v.pipe(v.array(JobKindSchema), v.maxLength(20))),
  /** Copies and follow-ups stay on their task's queue. */
  queue: v.optional(v.picklist(QUEUE_NAMES)),
});
export type JobTask = v.InferOutput<typeof JobTaskSchema>;
export type TaskFor<Kind extends JobKind> = JobTask & { job: Kind };

/** Where an item is. Tasks, records and run logs all start with it. */
export type ItemAddress = Pick<JobTask, 'installationId' | 'repositoryId' | 'repository' | 'number'>;

export function addressOf({ installationId, repositoryId, repository, number }: ItemAddress): ItemAddress {
  return { installationId, repositoryId, repository, number };
}

export function newTask<Kind extends JobKind>(
  item: ItemAddress,
  job: Kind,
  cause: string,
  nowMs: number,
): TaskFor<Kind> {
  return { job, ...addressOf(item), cause, firstSeenAt: new Date(nowMs).toISOString() };
}

/** Sent by the scheduler; fans out into one repository job for each repository. */
const ScheduleTaskSchema = v.object({
  job: v.literal('schedule'),
  schedule: ShortText,
  /** Where a fan-out that spans several tasks goes on. */
  cursor: v.optional(v.record(v.string(), v.number())),
});
export type ScheduleTask = v.InferOutput<typeof ScheduleTaskSchema>;

/** Proves the path from webhook to job: the job stores its answer under `id`. */
export const PingTaskSchema = v.object({
  job: v.literal('ping'),
  id: v.pipe(v.string(), v.regex(/^[\w-]{1,100}$/)),
});
export type PingTask = v.InferOutput<typeof PingTaskSchema>;

export const TaskSchema = v.variant('job', [JobTaskSchema, ScheduleTaskSchema, PingTaskSchema]);
export type Task = v.InferOutput<typeof TaskSchema>;

export function queueOf(task: Task): QueueName {
  if (task.job === 'schedule') return 'scheduled';
  return task.job === 'ping' ? 'events' : (task.queue ?? 'events');
}
