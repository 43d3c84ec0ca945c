/** The work that a workflow's daily run makes up for. */
import type { Item } from '../../shared/core/subject.ts';
import { WHOLE_REPOSITORY } from '../../shared/core/task.ts';
import { DAY_MS } from '../../shared/core/time.ts';
import { readConfig } from '../../shared/github/config.ts';
import { orUndefinedIfMissing } from '../../shared/github/errors.ts';
import type { Repository } from '../../shared/github/repository.ts';
import { findBacklog, findDue } from '../../shared/jobs/sweep/find.ts';
import type { Owed } from '../../shared/missed.ts';
import type { Services } from '../../shared/runner/services.ts';
import { LONGEST_RUN_MS, type WorkflowRuns } from './runs.ts';

/** How far it looks before the last saved store, or else before now. */
const REACH_MS = 2 * DAY_MS;
const MAX_JOBS = 100;
/** Of the token's 1,000 requests an hour, these are left to events. */
const RESERVED_REQUESTS = 400;

/** Ends early once only the reserve of requests is left. */
export async function* missedWork(
  services: Services,
  github: Repository,
  runs: WorkflowRuns,
  asOfMs: number,
): AsyncGenerator<Owed> {
  const { jobs, store, clock, model } = services;
  const nowMs = clock.now();
  const openedSinceMs = Math.max(await runs.createdAtMs(), asOfMs - REACH_MS);
  // With no record of their runs, we would pay the model again for all that posted nothing.
  const finished = await runs.finishedItems(openedSinceMs);
  // An event's run may still be working on a recent change, and no lease would keep us apart.
  const filter = ({ number, updatedAtMs }: Item) =>
    !finished.has(number) && updatedAtMs < nowMs - LONGEST_RUN_MS;
  const finder = {
    jobs,
    github,
    store,
    config: await readConfig(services, github),
    hasModel: model !== undefined,
    openedSinceMs,
    // No record says which commands were answered, so none is looked for.
    servedSinceMs: nowMs,
    backlog: { filter },
  };
  const owed = [
    ...(await findDue(store, github.id, nowMs, MAX_JOBS)),
    ...(await findBacklog(finder, nowMs, MAX_JOBS)),
  ];
  for (const one of owed.filter(({ number }) => number !== WHOLE_REPOSITORY).slice(0, MAX_JOBS)) {
    // This request is free. A server with no rate limits answers 404.
    const limits = await orUndefinedIfMissing(github.api.request('GET /rate_limit'));
    if (limits && limits.data.resources.core.remaining < RESERVED_REQUESTS) return;
    yield one;
  }
}
