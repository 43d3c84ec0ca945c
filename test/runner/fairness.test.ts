import { expect, test } from 'vitest';
import { HOUR_MS, MINUTE_MS } from '../../shared/core/time.ts';
import { overflowMeter } from '../../shared/runner/pacer.ts';
import { countPosts } from '../../shared/runner/quota.ts';
import { runJob } from '../../shared/runner/run.ts';
import { startApp } from '../support/app.ts';
import { runFlood, type Flood } from '../support/flood.ts';
import { scriptedModel } from '../support/model/index.ts';
import { BUG_REPORT, qualityAnswer } from '../support/triage-answers.ts';

/** The flood needs more requests than the hour has. */
const FLOOD: Flood = {
  host: 'serve',
  issues: 80,
  requestsPerHour: 400,
  quietOwner: 'acme',
  quietAtMs: [1000, 5 * MINUTE_MS],
};

test.each(['serve', 'Cloud Tasks'] as const)(
  'on %s, a new issue is answered within a minute while a neighbour floods their installation',
  async (host) => {
    const { longestWaitMs, refused } = await runFlood({ ...FLOOD, host, requestsPerHour: 500 });
    expect(longestWaitMs).toBeLessThan(MINUTE_MS);
    expect(refused).toBe(0);
  },
);

test('with one queue for all, the same issue waits for the next hour', async () => {
  const { longestWaitMs } = await runFlood({ ...FLOOD, quietAtMs: [1000], oneQueue: true });
  expect(longestWaitMs).toBeGreaterThan(50 * MINUTE_MS);
});

test('a burst to an idle server is answered as soon as it would be with one queue', async () => {
  const burst: Flood = { host: 'serve', issues: 40, quietOwner: 'acme', quietAtMs: [] };
  const plain = await runFlood({ ...burst, oneQueue: true });
  expect((await runFlood(burst)).elapsedMs).toBeLessThanOrEqual(plain.elapsedMs);
});

test("a flood leaves the hour's last comments to other repositories, and goes on later", async () => {
  const app = await startApp({ model: scriptedModel({ quality: qualityAnswer('NEEDS_INFO') }) });
  const { github, services } = app;
  const open = () => github.openIssue(BUG_REPORT);
  const [first, flooding, ordinary] = [open(), open(), open()];
  const task = app.task('triage', first);
  const { changes } = await runJob(services, task);
  const work = { services, task, forced: false, log: services.log, signal: new AbortController().signal };
  await countPosts(work, Array.from({ length: 399 }, () => changes).flat());

  await app.queue.enqueue({ ...app.task('triage', flooding), queue: 'overflow' });
  await app.queue.enqueue(app.task('triage', ordinary));
  await app.settle({ withinMs: 59 * MINUTE_MS, dropEvents: true });
  expect([flooding, ordinary].map((issue) => github.commentsOn(issue).length)).toEqual([0, 1]);

  await app.settle({ withinMs: 2 * HOUR_MS, dropEvents: true });
  expect(github.commentsOn(flooding)).toHaveLength(1);
});

test('a repository is ordinary again a minute after its flood, and never costs another its turn', () => {
  const overflows = overflowMeter();
  const flood = Array.from({ length: 1000 }, () => overflows(1, 0));
  expect(flood.indexOf(true)).toBe(20);
  expect([overflows(2, 0), overflows(1, MINUTE_MS), overflows(1, MINUTE_MS)]).toEqual([false, false, true]);
});
