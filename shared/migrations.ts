/**
 * How what earlier releases stored becomes what this one reads. To change a stored shape, raise the collection's
 * `formatVersion` and add a step here under the version that it upgrades from. Steps are never edited or removed.
 */
import type { Intent, JobTask } from './core/task.ts';

/** Format 1 had neither flag: an undo was known by its cause, and the answer to a command by its job. */
export const RUN_MIGRATIONS = {
  1: <Run extends { cause: string; job: string; plan?: object }>(run: Run): Run => ({
    ...run,
    ...(run.cause === 'undo' && { isUndo: true }),
    ...(run.job === 'commands' && run.plan && { plan: { ...run.plan, isRequested: true } }),
  }),
};

const INTENTS_BY_CAUSE: Record<string, Intent> = {
  'issue_comment.created': 'reply',
  'issue_comment.edited': 'reply',
  'stale-scan': 'step',
  'stale-scan.unmark': 'recheck',
};

/** A task queued by 0.1.0 has no intent: its cause implied one. */
export function migrateTask(task: JobTask): JobTask {
  return { ...task, intent: task.intent ?? INTENTS_BY_CAUSE[task.cause] };
}
