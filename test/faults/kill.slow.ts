/** Real worker processes, ended with SIGKILL at the worst moments. */
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { updateDocument } from '../../shared/core/documents.ts';
import { itemId, ITEMS } from '../../shared/core/item-record.ts';
import { scratchFolder } from '../support/cli.ts';
import { startCloudTasks } from '../support/cloud-tasks.ts';
import { FakeGitHub } from '../support/github/index.ts';
import { startGeminiServer } from '../support/model/index.ts';
import {
  freePort,
  queueEnvironment,
  startFunction,
  startListener,
  type RunningProcess,
} from '../support/processes.ts';
import { firestoreHost, openEmulatedFirestore } from '../support/stores.ts';
import { BUG_REPORT, effortAnswer, TRIAGE_FILES, triageAnswers } from '../support/triage-answers.ts';

/** Each has taken effect, and the worker dies before it hears so. */
const MOMENTS = ['git', 'effort', 'issues/add-labels', 'issues/create-comment'];

async function startWorld(moment: string) {
  const github = await new FakeGitHub().listen();
  github.createRepository({ files: TRIAGE_FILES });
  const workers: RunningProcess[] = [];
  let hasKilled = false;
  async function killAt(now: string) {
    if (now !== moment || hasKilled) return;
    await workers[0]?.kill('SIGKILL');
    hasKilled = true;
  }
  github.onResponse = ({ operation }) => killAt(operation);
  const model = await startGeminiServer({
    ...triageAnswers(),
    effort: () => killAt('effort').then(() => effortAnswer()),
  });
  onTestFinished(async () => {
    await Promise.all(workers.map((worker) => worker.kill()));
    await Promise.all([github.close(), model.close()]);
  });
  const issue = github.openIssue(BUG_REPORT);
  const delivery = github.signedDelivery(github.takeEvents().at(-1)!);
  return {
    issue,
    workers,
    env: { ...github.environment, ...model.env, REPOKEEPER_DATA_DIR: scratchFolder() },
    deliver: (url: string) => fetch(url, { method: 'POST', ...delivery }),
    killed: () => vi.waitFor(() => expect(hasKilled).toBe(true), 120_000),
    expectOneTriage() {
      expect(github.commentsOn(issue)).toHaveLength(1);
      expect(github.labelsOn(issue).sort()).toEqual(['effort/small', 'ready-for-code']);
      expect(github.writes).toHaveLength(2);
      // Only a turn that was under way is paid for twice. The spec's runs beside the effort's, and may have been saved.
      const specTurns = model.requestsFor('spec_generator').length;
      expect(moment === 'effort' ? [1, 2] : [1]).toContain(specTurns);
      expect(model.turns - specTurns).toBe(moment === 'effort' ? 4 : 3);
    },
  };
}

describe('serve on SQLite', () => {
  test.each(MOMENTS)('killed at %s, it finishes once after a restart', async (moment) => {
    const world = await startWorld(moment);
    const port = await freePort();
    const start = async () => {
      const worker = await startListener(['--import', 'tsx', 'cli/main.ts', 'serve'], {
        ...world.env,
        PORT: String(port),
      });
      world.workers.push(worker);
      return worker;
    };
    await start();
    // The start-up sweep may reach the issue first, and the kill may then cut this delivery off.
    await world.deliver(`http://127.0.0.1:${port}/webhook`).catch(() => {});
    await world.killed();
    const second = await start();
    await vi.waitFor(() => expect(second.output()).toMatch(/"job":"triage".*"outcome":"done"/), 120_000);

    world.expectOneTriage();
  });
});

describe.skipIf(!firestoreHost)('the job function on Firestore', () => {
  test.each(MOMENTS)(
    'killed at %s, another instance finishes once when the lease has run out',
    async (moment) => {
      const world = await startWorld(moment);
      const tasks = await startCloudTasks();
      onTestFinished(() => tasks.stop());
      const [webhookPort, jobPort] = await Promise.all([freePort(), freePort()]);
      const databaseId = `kill-${Date.now()}`;
      const env = {
        ...world.env,
        ...queueEnvironment(tasks, `http://127.0.0.1:${jobPort}`),
        FIRESTORE_EMULATOR_HOST: firestoreHost,
        REPOKEEPER_FIRESTORE_DATABASE: databaseId,
      };
      world.workers.push(
        ...(await Promise.all([
          startFunction('job', jobPort, env),
          startFunction('webhook', webhookPort, env),
        ])),
      );
      await world.deliver(`http://127.0.0.1:${webhookPort}`);
      expect(await tasks.dispatch(tasks.tasks[0]!)).toBe(0);
      await world.killed();

      const second = await startFunction('job', jobPort, env);
      world.workers.push(second);
      await tasks.dispatch(tasks.tasks[0]!);
      await vi.waitFor(() => expect(second.output()).toContain('"deferred":"busy"'));
      // Stands for the nine minutes that the lease lasts.
      const store = await openEmulatedFirestore(env.GOOGLE_CLOUD_PROJECT, databaseId);
      const id = itemId(world.issue.repository.id, world.issue.number);
      await updateDocument(
        store,
        ITEMS,
        id,
        (record) => record?.lease && { ...record, lease: { ...record.lease, expiresAtMs: Date.now() } },
      );
      await tasks.drain({ includeDelayed: true });

      world.expectOneTriage();
    },
  );
});
