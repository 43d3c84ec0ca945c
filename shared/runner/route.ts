/** Which jobs a webhook event concerns, according to their definitions. */
import type { WebhookEvent } from '../core/event.ts';
import type { JobTask } from '../core/task.ts';
import { definitionsIn, type JobTable, type Skip } from '../job.ts';
import type { Connected } from './connect.ts';

export interface Route extends Pick<JobTask, 'job' | 'next' | 'intent'> {
  delayMs?: number;
}

/** An event that a command or a workflow was given. */
export interface RoutedEvent extends Route {
  repository: string;
  number: number;
  cause: string;
  commentedAt: string | undefined;
}

/** Every event that some job uses, by name and action, such as `issues.opened`. */
export function routedEvents(jobs: JobTable): string[] {
  return [...new Set(Object.values(jobs).flatMap(({ events }) => Object.keys(events)))];
}

/** One task for all of the event's jobs, so the first intent and delay that any of them asks for hold for all. */
export function routeOf(jobs: JobTable, name: string, event: WebhookEvent): Route | Skip {
  const triggers = definitionsIn(jobs).flatMap(([job, { events }]) => {
    const trigger = events[name];
    if (!trigger || (isFromBot(event) && !trigger.fromBots)) return [];
    return trigger.when?.(event) === false ? [] : { ...trigger, job };
  });
  const [job, ...next] = triggers.map((trigger) => trigger.job);
  if (!job) return { skip: isFromBot(event) ? 'a bot caused it' : 'no job uses this event' };
  return {
    job,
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
