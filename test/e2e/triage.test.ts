/** One scenario through the real clients and sockets, in the cloud wiring and on SQLite. */
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { startServer } from '../../cli/serve/serve.ts';
import { readDocument } from '../../shared/core/documents.ts';
import { itemId, ITEMS } from '../../shared/core/item-record.ts';
import type { Environment, Store } from '../../shared/core/ports.ts';
import { openDatabase } from '../../shared/store/database.ts';
import { sqliteStore } from '../../shared/store/sqlite.ts';
import { fakeTerminal, scratchFolder } from '../support/cli.ts';
import { startCloudTasks } from '../support/cloud-tasks.ts';
import { FakeGitHub, type WebhookEvent } from '../support/github/index.ts';
import { reply, startGeminiServer } from '../support/model/index.ts';
import { freePort, INVOKER_ACCOUNT, queueEnvironment, startFunction } from '../support/processes.ts';
import { firestoreHost, openEmulatedFirestore } from '../support/stores.ts';
import {
  BUG_REPORT,
  explorerAnswer,
  qualityAnswer,
  QUESTION,
  SOURCE_FILE,
  TRIAGE_FILES,
  triageAnswers,
} from '../support/triage-answers.ts';

interface Wiring {
  webhookUrl: string;
  store: Store;
  /** Lets the queue run dry. */
  work(): Promise<void>;
  logs(): string;
}

async function startWorld() {
  const github = await new FakeGitHub().listen();
  github.createRepository({ files: TRIAGE_FILES });
  const model = await startGeminiServer({
    ...triageAnswers(),
    quality: [qualityAnswer('NEEDS_INFO'), qualityAnswer('OK')],
    code_explorer: [reply.call('view_file', { path: SOURCE_FILE }), explorerAnswer()],
  });
  onTestFinished(async () => {
    await Promise.all([github.close(), model.close()]);
  });
  const env: Environment = { ...github.environment, ...model.env, REPOKEEPER_DATA_DIR: scratchFolder() };
  return { github, model, env };
}

async function post(
  github: FakeGitHub,
  url: string,
  event: WebhookEvent,
  options?: { form?: boolean; secret?: string },
) {
  return (await fetch(url, { method: 'POST', ...github.signedDelivery(event, options) })).status;
}

async function triageFromQuestionToSpec(
  { github, model, env }: Awaited<ReturnType<typeof startWorld>>,
  wiring: Wiring,
) {
  const { webhookUrl, store } = wiring;
  const issue = github.openIssue({ title: 'Prices are broken', body: 'The cart shows an error.' });
  const opened = github.takeEvents().at(-1)!;
  expect(await post(github, webhookUrl, opened, { secret: 'not the secret' })).toBe(401);
  expect([
    await post(github, webhookUrl, opened),
    await post(github, webhookUrl, opened, { form: true }),
  ]).toEqual([202, 202]);
  await wiring.work();

  expect(github.labelsOn(issue)).toEqual(['needs-info']);
  expect(github.commentsOn(issue).map(({ body }) => body)).toEqual([expect.stringContaining(QUESTION)]);
  expect(github.requestsTo('git')).toEqual([]);

  github.comment(issue, { body: BUG_REPORT.body });
  for (const event of github.takeEvents()) await post(github, webhookUrl, event);
  await wiring.work();

  expect(github.labelsOn(issue).sort()).toEqual(['effort/small', 'ready-for-code']);
  expect(github.commentsOn(issue)).toHaveLength(3);
  expect(github.commentsOn(issue)[2]?.body).toMatch(new RegExp(`/blob/[0-9a-f]{40}/${SOURCE_FILE}`));
  expect(model.refusals).toEqual([]);
  const skills = model.requests.map(({ skill }) => skill);
  expect(skills.slice(0, 4)).toEqual(['quality', 'quality', 'code_explorer', 'code_explorer']);
  // These two run side by side, so either may arrive first.
  expect(skills.slice(4).sort()).toEqual(['effort', 'spec_generator']);
  expect(model.requests[3]?.followUps.join()).toContain('The price is not a number');

  const record = await readDocument(store, ITEMS, itemId(issue.repository.id, issue.number));
  expect(record?.lease).toBeUndefined();
  expect(record?.jobs.triage).toMatchObject({
    state: 'TRIAGED',
    result: {
      workable_spec: { issue_id: 'acme/widgets#1', implementation_plan: { files_to_modify: [SOURCE_FILE] } },
    },
  });

  const lines = wiring
    .logs()
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line) as object);
  expect(lines).toContainEqual(
    expect.objectContaining({
      delivery: expect.any(String),
      repository: 'acme/widgets',
      number: 1,
      attempt: 1,
      stage: 'quality',
    }),
  );
  for (const secret of [github.webhookSecret, env['GEMINI_API_KEY']!, 'ghs_', 'PRIVATE KEY'])
    expect(wiring.logs()).not.toContain(secret);
}

describe.skipIf(!firestoreHost)('on the deployed functions, Cloud Tasks and Firestore', () => {
  test(
    'an issue goes from a question to a spec, and only the queue can call the job',
    { timeout: 120_000 },
    async () => {
      const world = await startWorld();
      const tasks = await startCloudTasks({ queues: ['events', 'overflow', 'scheduled'] });
      onTestFinished(() => tasks.stop());
      const [webhookPort, jobPort] = await Promise.all([freePort(), freePort()]);
      const jobUrl = `http://127.0.0.1:${jobPort}`;
      const queueEnv = queueEnvironment(tasks, jobUrl);
      const databaseId = `e2e-${Date.now()}`;
      const processes = await Promise.all([
        startFunction('webhook', webhookPort, {
          ...queueEnv,
          GITHUB_WEBHOOK_SECRET: world.github.webhookSecret,
          REPOKEEPER_ALLOWED_OWNERS: 'acme',
        }),
        startFunction('job', jobPort, {
          ...queueEnv,
          ...world.env,
          FIRESTORE_EMULATOR_HOST: firestoreHost,
          REPOKEEPER_FIRESTORE_DATABASE: databaseId,
        }),
      ]);
      onTestFinished(async () => {
        await Promise.all(processes.map((running) => running.kill()));
      });
      const webhookUrl = `http://127.0.0.1:${webhookPort}`;

      await triageFromQuestionToSpec(world, {
        webhookUrl,
        store: await openEmulatedFirestore(queueEnv.GOOGLE_CLOUD_PROJECT, databaseId),
        work: () => tasks.drain({ includeDelayed: true }),
        logs: () => processes.map((running) => running.output()).join(''),
      });
      // Three deliveries and the hand-over to the duplicate check.
      expect(tasks.tasks.map(({ statuses }) => statuses)).toEqual([[200], [200], [200], [200]]);

      const call = async (token: string | undefined, body = tasks.tasks[0]!.body) => {
        const headers = {
          'content-type': 'application/json',
          ...(token && { authorization: `Bearer ${token}` }),
        };
        return (await fetch(jobUrl, { method: 'POST', headers, body })).status;
      };
      expect(await call(undefined)).toBe(401);
      expect(await call(tasks.idToken('other@test-project.iam.gserviceaccount.com', jobUrl))).toBe(401);
      expect(await call(tasks.idToken(INVOKER_ACCOUNT, 'https://another.example'))).toBe(401);
      const forged = `${tasks.idToken(INVOKER_ACCOUNT, jobUrl).slice(0, -8)}AAAAAAAA`;
      expect(await call(forged)).toBe(401);
      const printed = () => processes.map((running) => running.output()).join('');
      await vi.waitFor(() =>
        expect(printed()).toMatch(
          /No bearer token[^]*other@test-project[^]*audience[^]*Invalid token signature/,
        ),
      );
      expect(printed()).not.toContain(forged.split('.')[1]);
      expect(await call(tasks.idToken(INVOKER_ACCOUNT, jobUrl), '{"job":"triage","number":1}')).toBe(400);

      world.github.openIssue({ title: 'Another' });
      const event = world.github.takeEvents().at(-1)!;
      tasks.failNextCreate();
      expect(await post(world.github, webhookUrl, event)).toBe(202);
      tasks.failNextCreate();
      tasks.failNextCreate();
      expect(await post(world.github, webhookUrl, event)).toBe(503);
      expect(
        (
          await fetch(webhookUrl, {
            method: 'POST',
            headers: world.github.signedDelivery(event).headers,
            body: '{"cut',
          })
        ).status,
      ).toBe(400);
    },
  );
});

describe('in one process on SQLite', () => {
  test('an issue goes from a question to a spec', async () => {
    const world = await startWorld();
    const { terminal, written } = fakeTerminal({ env: { ...world.env, PORT: '0' } });
    const server = await startServer(terminal);
    onTestFinished(() => server.stop());
    const database = await openDatabase(join(world.env['REPOKEEPER_DATA_DIR']!, 'repokeeper.db'));
    onTestFinished(() => database.close());

    await triageFromQuestionToSpec(world, {
      webhookUrl: `${server.url}/webhook`,
      store: sqliteStore(database),
      work: () =>
        vi.waitFor(
          () => expect(database.rows("SELECT task FROM tasks WHERE queue = 'events'")).toEqual([]),
          30_000,
        ),
      logs: () => written.stdout,
    });
  });
});
