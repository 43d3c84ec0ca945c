import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { webhookServer } from '../../cli/serve/http.ts';
import { startDueSchedules } from '../../cli/serve/schedules.ts';
import { startServer } from '../../cli/serve/serve.ts';
import { silentLog } from '../../shared/core/ports.ts';
import { DAY_MS, MINUTE_MS, systemClock } from '../../shared/core/time.ts';
import { JOBS } from '../../shared/jobs/table.ts';
import { sqliteQueue } from '../../shared/queue/sqlite.ts';
import { MAX_DELIVERY_BYTES, webhookReceiver } from '../../shared/runner/webhook.ts';
import { IN_MEMORY, openDatabase } from '../../shared/store/database.ts';
import { sqliteStore } from '../../shared/store/sqlite.ts';
import { startApp } from '../support/app.ts';
import { fakeTerminal, runCli, scratchFolder } from '../support/cli.ts';
import { FakeGitHub } from '../support/github/index.ts';
import { reply, scriptedModel, startGeminiServer } from '../support/model/index.ts';
import { freePort, startListener } from '../support/processes.ts';
import { BUG_REPORT, effortAnswer, TRIAGE_FILES, triageAnswers } from '../support/triage-answers.ts';

async function startGitHub() {
  const github = await new FakeGitHub().listen();
  github.createRepository({ files: TRIAGE_FILES });
  onTestFinished(() => github.close());
  return github;
}

test('it takes deliveries and is healthy while GitHub is down', async () => {
  const github = await startGitHub();
  github.onRequest = () => ({ status: 503 });
  const server = await startServer(fakeTerminal({ env: { ...github.environment, PORT: '0' } }).terminal);
  onTestFinished(() => server.stop());
  github.openIssue(BUG_REPORT);
  const delivery = github.signedDelivery(github.takeEvents().at(-1)!);
  const post = async (path: string, body: string | Buffer) =>
    (await fetch(server.url + path, { method: 'POST', ...delivery, body })).status;

  expect(await post('/webhook', delivery.body)).toBe(202);
  expect(await post('/webhook', Buffer.alloc(MAX_DELIVERY_BYTES + 1))).toBe(413);
  expect(await post('/elsewhere', delivery.body)).toBe(404);
  expect((await fetch(`${server.url}/healthz`)).status).toBe(200);
});

test('killed in the middle of a triage, it goes on after a restart without paying for finished stages', async () => {
  const github = await startGitHub();
  const model = await startGeminiServer({
    ...triageAnswers(),
    effort: [reply.after(60_000, effortAnswer()), effortAnswer()],
  });
  onTestFinished(() => model.close());
  const port = await freePort();
  const env = {
    ...github.environment,
    ...model.env,
    REPOKEEPER_DATA_DIR: scratchFolder(),
    PORT: String(port),
  };
  const first = await startListener(['--import', 'tsx', 'cli/main.ts', 'serve'], env);
  onTestFinished(() => first.kill());

  const issue = github.openIssue(BUG_REPORT);
  await fetch(`http://127.0.0.1:${port}/webhook`, {
    method: 'POST',
    ...github.signedDelivery(github.takeEvents().at(-1)!),
  });
  await vi.waitFor(() => expect(model.requestsFor('effort')).toHaveLength(1), 30_000);
  await first.kill();
  const second = await startServer(fakeTerminal({ env }).terminal);
  onTestFinished(() => second.stop());

  await vi.waitFor(() => expect(github.commentsOn(issue)).toHaveLength(1), 30_000);
  expect(model.requestsFor('quality')).toHaveLength(1);
  expect(model.requestsFor('code_explorer')).toHaveLength(1);
});

test('restarts during one slow stage cost the issue no attempt', async () => {
  const github = await startGitHub();
  const slow = reply.after(60_000, effortAnswer());
  const model = await startGeminiServer({ ...triageAnswers(), effort: [slow, slow, slow, effortAnswer()] });
  onTestFinished(() => model.close());
  const env = { ...github.environment, ...model.env, REPOKEEPER_DATA_DIR: scratchFolder(), PORT: '0' };
  let server = await startServer(fakeTerminal({ env }).terminal);
  onTestFinished(() => server.stop());
  const issue = github.openIssue(BUG_REPORT);
  await fetch(`${server.url}/webhook`, {
    method: 'POST',
    ...github.signedDelivery(github.takeEvents().at(-1)!),
  });

  for (const count of [1, 2, 3]) {
    await vi.waitFor(() => expect(model.requestsFor('effort')).toHaveLength(count), 30_000);
    await server.stop(0);
    server = await startServer(fakeTerminal({ env }).terminal);
  }

  await vi.waitFor(() => expect(github.commentsOn(issue)).toHaveLength(1), 30_000);
  expect(github.labelsOn(issue)).not.toContain('needs-human');
  expect(model.requestsFor('effort')).toHaveLength(4);
  expect(model.requestsFor('code_explorer')).toHaveLength(1);
});

test('it is unhealthy while the disk is too full to take a delivery', async () => {
  const github = await startGitHub();
  const database = await openDatabase(IN_MEMORY);
  const queue = sqliteQueue(database, systemClock);
  const receive = webhookReceiver(github.environment, {
    jobs: JOBS,
    queue,
    log: silentLog,
    clock: systemClock,
  });
  const server = webhookServer(receive, queue).listen(0, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  github.openIssue(BUG_REPORT);
  const delivery = { method: 'POST', ...github.signedDelivery(github.takeEvents().at(-1)!) };

  database.execute('PRAGMA max_page_count = 1');
  while ((await fetch(`${url}/webhook`, delivery)).status === 202);
  const health = await fetch(`${url}/healthz`);
  expect([health.status, await health.text()]).toEqual([503, expect.stringContaining('disk is full')]);

  database.execute('PRAGMA max_page_count = 1000');
  expect((await fetch(`${url}/healthz`)).status).toBe(200);
});

test('after one tick of the clock a year ahead, the schedules go on and the run log is kept', async () => {
  const store = sqliteStore(await openDatabase(IN_MEMORY));
  const app = await startApp({ store, files: TRIAGE_FILES, model: scriptedModel(triageAnswers()) });
  const { github, queue, clock } = app;
  const tick = async (afterMs: number) => {
    clock.advance(afterMs);
    await startDueSchedules({ store, queue, clock });
    await app.settle({ withinMs: 10 * MINUTE_MS, dropEvents: true });
  };
  const first = github.openIssue(BUG_REPORT);
  await tick(MINUTE_MS);
  await tick(15 * MINUTE_MS);
  github.comment(first, { body: 'Any news?' });
  const now = clock.now.bind(clock);
  const wrongClock = vi.spyOn(clock, 'now').mockImplementation(() => now() + 365 * DAY_MS);
  await tick(MINUTE_MS);
  wrongClock.mockRestore();

  const missed = github.openIssue({
    ...BUG_REPORT,
    repository: github.createRepository({ name: 'added', files: TRIAGE_FILES }),
  });
  const missedToo = github.openIssue({ ...BUG_REPORT, title: 'The total is wrong' });
  const enqueue = vi.spyOn(queue, 'enqueue');
  await tick(MINUTE_MS);

  expect(enqueue).toHaveBeenCalledWith({ job: 'schedule', schedule: 'stale' });
  expect([github.commentsOn(missed), github.commentsOn(missedToo)]).not.toContainEqual([]);
  expect(await app.runs()).toContainEqual(
    expect.objectContaining({ job: 'triage', number: first.number, repository: 'acme/widgets' }),
  );
});

test.each([
  [{ GITHUB_WEBHOOK_SECRET: '' }, 'GITHUB_WEBHOOK_SECRET is missing'],
  [{ GITHUB_APP_ID: '', GITHUB_PRIVATE_KEY: '' }, 'set GITHUB_APP_ID and GITHUB_PRIVATE_KEY'],
  [{ PORT: 'eighty' }, '"eighty" is not a port'],
])('it refuses to start with %o', async (wrong, message) => {
  const github = await startGitHub();
  expect(await runCli(['serve'], { env: { ...github.environment, ...wrong } })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(message),
  });
});
