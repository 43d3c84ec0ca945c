/** Which jobs a webhook event concerns, according to their definitions. */
import * as v from 'valibot';
import { EventSchema, itemNumberOf, type WebhookEvent } from '../core/event.ts';
import type { JobTask } from '../core/task.ts';
import { describeIssues } from '../core/validate.ts';
import { definitionsIn, type JobTable, type Skip } from '../job.ts';
import type { Connected } from './connect.ts';

export interface RoutedEvent extends Pick<
  JobTask,
  'job' | 'next' | 'intent' | 'cause' | 'repository' | 'repositoryId' | 'number'
> {
  installationId: number | undefined;
  delayMs?: number;
  /** Set for a comment that a command or a workflow was given. */
  commentedAt?: string;
}

/** Every event that some job uses, by name and action, such as `issues.opened`. */
export function routedEvents(jobs: JobTable): string[] {
  return [...new Set(Object.values(jobs).flatMap(({ events }) => Object.keys(events)))];
}

/** One task for all of the event's jobs, so the first intent and delay that any of them asks for hold for all. */
export function routeOf(
  jobs: JobTable,
  name: string,
  payload: Record<string, unknown>,
): RoutedEvent | Skip | { malformed: string } {
  const cause = `${name}.${typeof payload['action'] === 'string' ? payload['action'] : ''}`;
  if (!routedEvents(jobs).includes(cause)) return { skip: 'no job uses this event' };
  const { success, output: event, issues } = v.safeParse(EventSchema, payload);
  if (!success) return { malformed: describeIssues(issues) };
  const { installation, repository } = event;
  const number = itemNumberOf(event);
  if (!number) return { malformed: 'it names no issue or pull request' };

  const triggers = definitionsIn(jobs).flatMap(([job, { events }]) => {
    const trigger = events[cause];
    if (!trigger || (isFromBot(event) && !trigger.fromBots)) return [];
    return trigger.when?.(event) === false ? [] : { ...trigger, job };
  });
  const [job, ...next] = triggers.map((trigger) => trigger.job);
  if (!job) return { skip: isFromBot(event) ? 'a bot caused it' : 'no job uses this event' };
  return {
    job,
    cause,
    installationId: installation?.id,
    repositoryId: repository.id,
    repository: repository.full_name,
    number,
    next: next.length > 0 ? next : undefined,
    intent: triggers.find(({ intent }) => intent)?.intent,
    delayMs: triggers.find(({ delayMs }) => delayMs)?.delayMs,
  };
}

export function taskOf(connected: Connected, { job, number, cause, next, intent, commentedAt }: RoutedEvent) {
  const task = connected.task(job, number, cause);
  // A run may wait its turn, or be run again days later. The command that started it still counts.
  return { ...task, next, intent, firstSeenAt: commentedAt ?? task.firstSeenAt };
}

function isFromBot({ sender, comment }: WebhookEvent): boolean {
  return [sender, comment?.user].some(
    (account) => account?.type === 'Bot' || account?.login?.endsWith('[bot]'),
  );
}
