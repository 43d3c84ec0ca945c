import { randomUUID } from 'node:crypto';
import { CloudTasksClient } from '@google-cloud/tasks';
import { expect, onTestFinished, test } from 'vitest';
import { openDeployed } from '../../cli/deploy/deployed.ts';
import { queueIds } from '../../infra/names.ts';
import { findSite } from '../../infra/deployment.ts';
import { cloudTasksQueue } from '../../shared/queue/cloud-tasks.ts';
import { startApp } from '../support/app.ts';
import { runCli } from '../support/cli.ts';
import { startCloudTasks } from '../support/cloud-tasks.ts';
import { startCloud } from '../support/gcloud/cloud.ts';
import { PROJECT_ID } from '../support/gcloud/index.ts';
import { scriptedModel } from '../support/model/index.ts';
import { firestoreHost, openEmulatedFirestore } from '../support/stores.ts';
import { BUG_REPORT, qualityAnswer } from '../support/triage-answers.ts';

test('a deployment is found through gcloud: its queues are counted, and its sweep can be started', async () => {
  const cloud = await startCloud();
  await cloud.deploy();
  const { region, queueSuffix = '' } = (await findSite(cloud.host, PROJECT_ID)).deployment;
  const tasks = await startCloudTasks({ queues: Object.values(queueIds(queueSuffix)) });
  const client = new CloudTasksClient(tasks.clientOptions(PROJECT_ID));
  onTestFinished(() => client.close().then(() => tasks.stop()));
  const invokerAccount = `invoker@${PROJECT_ID}.iam.gserviceaccount.com`;
  const place = { projectId: PROJECT_ID, region, queueIds: queueIds(queueSuffix) };
  const queue = cloudTasksQueue(client, { ...place, jobUrl: 'http://127.0.0.1:9', invokerAccount });
  const beforeMs = Date.now() - 1000;
  await queue.enqueue({ job: 'ping', id: 'a' });
  await queue.enqueue({ job: 'ping', id: 'b' }, { delayMs: 60_000 });
  await queue.enqueue({ job: 'schedule', schedule: 'sweep' });
  for (const task of tasks.tasks.slice(0, 1)) task.state = 'running';

  const env = { CLOUD_TASKS_EMULATOR_HOST: `127.0.0.1:${tasks.port}` };
  const installation = await openDeployed({ ...cloud.host, env }, PROJECT_ID);

  const depth = await installation.queueDepth();
  expect(depth).toMatchObject({ pending: 2, running: 1 });
  expect(depth.oldestCreatedAtMs).toBeGreaterThanOrEqual(beforeMs);
  expect(installation.serverUrl).toBe(cloud.github.serverUrl);
  expect(await installation.start([])).toContain('A sweep has been started');
});

test.skipIf(!firestoreHost)('the commands read Firestore, and the sweep picks up a retry', async () => {
  const project = `test-${randomUUID()}`;
  const model = scriptedModel({ quality: 'no JSON' });
  const start = new Date(Date.now() - 3_600_000).toISOString();
  const app = await startApp({
    model,
    start,
    only: ['triage', 'sweep'],
    store: await openEmulatedFirestore(project),
  });
  const issue = app.github.openIssue(BUG_REPORT);
  await app.settle();
  const env = { FIRESTORE_EMULATOR_HOST: firestoreHost };
  const json = async (...args: string[]) =>
    JSON.parse((await runCli([...args, '--project', project, '--json'], { env })).stdout);

  expect((await json('status')).states).toEqual({ triage: { NEEDS_HUMAN: 1 } });
  expect((await json('explain', 'acme/widgets#1')).usage.turns).toBe(6);
  expect((await json('report')).turns).toBe(6);
  expect((await json('retry', 'acme/widgets#1')).jobs).toEqual(['triage']);

  model.script = { quality: qualityAnswer('FEATURE') };
  app.clock.advance(2 * 3_600_000);
  await app.runSchedule('sweep');
  expect(app.github.labelsOn(issue)).toEqual(['enhancement']);
});
