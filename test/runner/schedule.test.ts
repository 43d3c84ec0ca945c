import { expect, test } from 'vitest';
import { readServedSince } from '../../shared/core/served-since.ts';
import type { JobTask } from '../../shared/core/task.ts';
import { DAY_MS, HOUR_MS } from '../../shared/core/time.ts';
import type { Job } from '../../shared/job.ts';
import { startApp, type AppOptions } from '../support/app.ts';

/** An app whose repository jobs only note that they were reached, and when. */
async function startListening(options: AppOptions = {}) {
  const reached: (JobTask & { atMs: number })[] = [];
  const listener = { hasNothingToDo: ({ task, nowMs }) => reached.push({ ...task, atMs: nowMs }) > 0 } as Job;
  const app = await startApp({
    ...options,
    jobs: { sweep: async () => listener, 'stale-scan': async () => listener },
  });
  return { app, github: app.github, reached };
}

test('every repository of a long list is reached once, spaced out, on the scheduled queue', async () => {
  const { app, github, reached } = await startListening();
  for (let count = 0; count < 104; count++) github.createRepository({ name: `part-${count}` });
  await app.runSchedule('stale');
  expect(reached.map(({ repository }) => repository)).toEqual(
    github.repositories.map(({ fullName }) => fullName),
  );
  expect(new Set(reached.map(({ job, queue, number }) => `${job} ${queue} ${number}`))).toEqual(
    new Set(['stale-scan scheduled 0']),
  );
  expect(new Set(reached.map(({ atMs }) => atMs)).size).toBe(105);
});

test('strangers, suspended installations and archived repositories are left out', async () => {
  const { app, github, reached } = await startListening({
    env: { REPOKEEPER_ALLOWED_OWNERS: 'acme,paused,partner' },
  });
  for (const owner of ['stranger', 'paused', 'partner']) github.createRepository({ owner });
  github.install('paused').suspended = true;
  github.archive(github.createRepository({ name: 'old' }));
  await app.runSchedule('sweep');
  expect(reached.map(({ repository }) => repository).sort()).toEqual(['acme/widgets', 'partner/widgets']);
  expect(github.requestsTo('create-token')).toHaveLength(2);
});

test("an outage delays the day's run and does not lose it", async () => {
  const { app, github, reached } = await startListening();
  for (let count = 0; count < 8; count++) github.failNext('list-repos-accessible-to-installation', 503);
  await app.runSchedule('stale');
  expect(reached).toHaveLength(1);
});

test('a repository counts from the installation, and one added later from the listing before it', async () => {
  const { app, github } = await startListening();
  const installedAtMs = app.clock.now();
  app.clock.advance(DAY_MS);
  await app.runSchedule('sweep');
  const added = github.createRepository({ name: 'added' });
  app.clock.advance(HOUR_MS);
  await app.runSchedule('sweep');
  expect(await readServedSince(app.store, github.repository.id)).toBe(installedAtMs);
  expect(await readServedSince(app.store, added.id)).toBe(installedAtMs + DAY_MS);
});
