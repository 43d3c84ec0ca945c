/** The CPU time that `serve` and the job function take to start, and for each new issue. Git's is left out. */
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { silentLog, type Environment } from '../../shared/core/ports.ts';
import { systemClock } from '../../shared/core/time.ts';
import { JOBS } from '../../shared/jobs/table.ts';
import { webhookReceiver } from '../../shared/runner/webhook.ts';
import { startCloudTasks } from '../support/cloud-tasks.ts';
import { emulatorJar, startFirestoreEmulator } from '../support/firestore-emulator.ts';
import type { FakeGitHub, Item } from '../support/github/index.ts';
import {
  freePort,
  INVOKER_ACCOUNT,
  queueEnvironment,
  startFunction,
  startListener,
  type RunningProcess,
} from '../support/processes.ts';
import { median } from './measure.ts';
import { cpuMs } from './webhook-load.ts';

const WARM_ISSUES = 5;
const ANSWER_WITHIN_MS = 300_000;
const REPORT_CPU = `data:text/javascript,process.on('message',()=>process.send(process.cpuUsage()))`;

interface World {
  build: string;
  github: FakeGitHub;
  env: Environment;
  folder: string;
  open: () => Item;
}

type Rows = [row: string, cpuMs: number][];

type Delivery = ReturnType<FakeGitHub['signedDelivery']>;

async function measure(
  name: string,
  { github, open }: World,
  running: RunningProcess,
  send: (delivery: Delivery) => Promise<unknown>,
): Promise<Rows> {
  try {
    const marks = [await cpuMs(running)];
    for (let count = 0; count <= WARM_ISSUES; count++) {
      const issue = open();
      await send(github.signedDelivery(github.takeEvents().at(-1)!));
      for (
        const untilMs = Date.now() + ANSWER_WITHIN_MS;
        github.commentsOn(issue).length === 0;
        await sleep(20)
      )
        if (Date.now() > untilMs) throw new Error(`${name} did not answer:\n${running.output()}`);
      marks.push(await cpuMs(running));
    }
    const [start = 0, first = 0, ...later] = marks.map((mark, index) => mark - (marks[index - 1] ?? 0));
    return [
      [`${name}: until it listens`, start],
      [`${name}: first issue`, first],
      [`${name}: each later issue`, median(later)],
    ];
  } finally {
    await running.kill();
  }
}

async function measureServe(world: World): Promise<Rows> {
  const port = await freePort();
  const env = {
    ...world.env,
    PORT: String(port),
    REPOKEEPER_DATA_DIR: mkdtempSync(join(world.folder, 'serve-')),
  };
  // Or its first sweep would take up every issue that the stand-in holds.
  for (const installation of world.github.installations) installation.createdAt = '2100-01-01T00:00:00Z';
  const running = await startListener(
    ['--import', REPORT_CPU, join(world.build, 'dist/cli/main.js'), 'serve'],
    env,
  );
  return measure('serve', world, running, (delivery) =>
    fetch(`http://127.0.0.1:${port}/webhook`, { method: 'POST', ...delivery }),
  );
}

async function measureJobFunction(world: World, firestoreHost: string): Promise<Rows> {
  const [port, tasks] = [await freePort(), await startCloudTasks()];
  const url = `http://127.0.0.1:${port}`;
  const env = {
    ...queueEnvironment(tasks, url),
    ...world.env,
    FIRESTORE_EMULATOR_HOST: firestoreHost,
    REPOKEEPER_FIRESTORE_DATABASE: `bench-${Date.now()}`,
    REPOKEEPER_DATA_DIR: mkdtempSync(join(world.folder, 'job-')),
  };
  const authorization = `Bearer ${tasks.idToken(INVOKER_ACCOUNT, url)}`;
  async function enqueue(task: object) {
    await fetch(url, {
      method: 'POST',
      headers: { authorization, 'content-type': 'application/json' },
      body: JSON.stringify(task),
    });
  }
  const receive = webhookReceiver(world.env, {
    jobs: JOBS,
    queue: { enqueue },
    log: silentLog,
    clock: systemClock,
  });
  const running = await startFunction('job', port, env, world.build);
  return measure('job function', world, running, ({ headers, body }) =>
    receive({ headers, body: Buffer.from(body) }),
  ).finally(() => tasks.stop());
}

/** The job function is left out on a machine without the Firestore emulator. */
export async function measureServers(world: World): Promise<Rows> {
  const rows = await measureServe(world);
  const running = process.env['FIRESTORE_EMULATOR_HOST'];
  const emulator = emulatorJar && !running ? await startFirestoreEmulator() : undefined;
  const host = running ?? emulator?.host;
  try {
    return host ? [...rows, ...(await measureJobFunction(world, host))] : rows;
  } finally {
    await emulator?.stop();
  }
}
