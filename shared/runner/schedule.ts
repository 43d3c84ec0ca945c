/** Turns one scheduled task into a task for each installation, and each of those into a job for each repository. */
import { readDocument, readDocuments, updateDocument, stateCollection } from '../core/documents.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { DeferredError, GoneError, messageOf } from '../core/errors.ts';
import { itemId, ITEMS } from '../core/item-record.ts';
import { SERVED, servedId } from '../core/served-since.ts';
import { WHOLE_REPOSITORY, type ScheduleTask, type Task, newTask } from '../core/task.ts';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../core/time.ts';
import type { GitHubApi } from '../github/repository.ts';
import { nextLink, PAGE_SIZE } from '../github/rest.ts';
import { archivedAtMs } from '../inbox/scanned.ts';
import { definitionsIn } from '../job.ts';
import { servesRepository } from './context.ts';
import { sendDigestIfDue } from './digest.ts';
import { withJob } from './lease.ts';
import type { Services } from './services.ts';

const ENQUEUES_AT_ONCE = 10;

/** At these gaps, 1,500 repositories fit between two sweeps and 8,000 into a day's stale runs. */
export const SCHEDULES = new Map([
  ['sweep', { gapMs: SECOND_MS / 2, givesUpAfterMs: 15 * MINUTE_MS }],
  ['stale', { gapMs: 5 * SECOND_MS, givesUpAfterMs: 23 * HOUR_MS }],
]);

type Cursor = { page: number; startedAtMs: number };
type InstallationCursor = Cursor & { installationId: number; installedAtMs: number };

/** When an installation's repositories were last listed to the end. One that turns up later joined after that. */
const LISTINGS = stateCollection<{ atMs: number }>('listing', ({ atMs }) => ({ atMs }));

const listingId = (installationId: number) => `listing-${installationId}`;

/** Enqueues the tasks a gap apart, and after them the task for the next page. */
async function enqueueStaggered(
  { queue }: Services,
  task: ScheduleTask & { cursor: Cursor },
  tasks: Task[],
  hasNextPage: boolean,
): Promise<void> {
  const { gapMs } = SCHEDULES.get(task.schedule)!;
  const all = hasNextPage
    ? [...tasks, { ...task, cursor: { ...task.cursor, page: task.cursor.page + 1 } }]
    : tasks;
  await mapConcurrently(all, ENQUEUES_AT_ONCE, (next, index) =>
    queue.enqueue(next, { delayMs: index * gapMs }),
  );
}

async function toInstallations(
  services: Services,
  app: GitHubApi,
  task: ScheduleTask,
  cursor: Cursor,
): Promise<void> {
  const { data, headers } = await app.request('GET /app/installations', {
    per_page: PAGE_SIZE,
    page: cursor.page,
  });
  const tasks: ScheduleTask[] = [];
  for (const { id, account, suspended_at, created_at } of data) {
    const owner = account && 'login' in account ? account.login : '';
    if (suspended_at || !(await servesRepository(services, `${owner}/`))) continue;
    tasks.push({
      ...task,
      cursor: { ...cursor, page: 1, installationId: id, installedAtMs: Date.parse(created_at) },
    });
  }
  await enqueueStaggered(services, { ...task, cursor }, tasks, nextLink(headers.link) !== undefined);
}

/** A time in the future was written while the clock was ahead, and is ignored. */
function listedAtMs(listing: { atMs: number } | undefined, { clock }: Services): number {
  return listing && listing.atMs <= clock.now() + MINUTE_MS ? listing.atMs : 0;
}

async function recordNewRepositories(
  services: Services,
  repositoryIds: number[],
  cursor: InstallationCursor,
): Promise<void> {
  const { store } = services;
  const known = await readDocuments(store, SERVED, repositoryIds.map(servedId));
  // A record older than the installation is from an earlier installation.
  const joined = repositoryIds.filter((_, index) => (known[index]?.sinceMs ?? 0) < cursor.installedAtMs);
  if (joined.length === 0) return;
  const listing = await readDocument(store, LISTINGS, listingId(cursor.installationId));
  const sinceMs = Math.max(cursor.installedAtMs, listedAtMs(listing, services));
  await mapConcurrently(joined, ENQUEUES_AT_ONCE, (repositoryId) =>
    updateDocument(store, SERVED, servedId(repositoryId), (served) =>
      served && served.sinceMs >= cursor.installedAtMs ? undefined : { repositoryId, sinceMs },
    ),
  );
}

/** The daily run skips an archived repository, so nothing else would remove it from the inbox. */
function noteArchived({ store, clock }: Services, repositoryId: number) {
  return updateDocument(store, ITEMS, itemId(repositoryId, WHOLE_REPOSITORY), (record) =>
    record && archivedAtMs(record) === undefined
      ? withJob(record, 'stale-scan', (job) => ({ ...job, goneAtMs: clock.now() }))
      : undefined,
  );
}

async function toRepositories(
  services: Services,
  task: ScheduleTask,
  cursor: InstallationCursor,
): Promise<void> {
  const { github, store, clock } = services;
  const { installationId, page, startedAtMs } = cursor;
  const { data, headers } = await github
    .api(installationId)
    .request('GET /installation/repositories', { per_page: PAGE_SIZE, page });
  const repositories = data.repositories.filter(({ archived, disabled }) => !archived && !disabled);
  const ids = repositories.map(({ id }) => Number(id));
  await recordNewRepositories(services, ids, cursor);
  const archived = data.repositories.filter((one) => !repositories.includes(one));
  if (task.schedule === 'stale')
    await mapConcurrently(archived, ENQUEUES_AT_ONCE, ({ id }) => noteArchived(services, Number(id)));

  const due = definitionsIn(services.jobs).filter(([, { schedule }]) => schedule === task.schedule);
  const tasks = repositories.flatMap(({ id, full_name: repository }) => {
    const address = { installationId, repositoryId: Number(id), repository, number: WHOLE_REPOSITORY };
    return due.map(([job]): Task => ({
      ...newTask(address, job, 'schedule', clock.now()),
      queue: 'scheduled',
    }));
  });
  const hasNextPage = nextLink(headers.link) !== undefined;
  await enqueueStaggered(services, { ...task, cursor }, tasks, hasNextPage);
  if (hasNextPage) return;
  await updateDocument(store, LISTINGS, listingId(installationId), (listing) =>
    listedAtMs(listing, services) >= startedAtMs ? undefined : { atMs: startedAtMs },
  );
}

export async function fanOut(services: Services, task: ScheduleTask): Promise<void> {
  const { github, queue, clock, log } = services;
  const pace = SCHEDULES.get(task.schedule);
  if (!pace) return log.error({ schedule: task.schedule }, 'there is no such schedule');
  if (!github.app) return log.warn({ schedule: task.schedule }, 'schedules need a GitHub App');
  if (task.schedule === 'stale' && !task.cursor) await sendDigestIfDue(services);
  const { page = 1, startedAtMs = clock.now(), installationId, installedAtMs = 0 } = task.cursor ?? {};
  const cursor = { ...task.cursor, page, startedAtMs };
  try {
    if (installationId) await toRepositories(services, task, { ...cursor, installationId, installedAtMs });
    else await toInstallations(services, github.app, task, cursor);
  } catch (error) {
    if (!(error instanceof DeferredError || error instanceof GoneError)) throw error;
    log.warn({ schedule: task.schedule, installationId, reason: messageOf(error) }, 'could not fan out');
    if (error instanceof GoneError) return;
    // Past this age the next scheduled task takes over.
    const ageMs = clock.now() - startedAtMs;
    const delayMs = error.retryAfterMs ?? Math.max(MINUTE_MS, ageMs / 2);
    if (ageMs + delayMs < pace.givesUpAfterMs) await queue.enqueue({ ...task, cursor }, { delayMs });
  }
}
