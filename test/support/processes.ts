import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import type { Environment } from '../../shared/core/ports.ts';
import type { CloudTasks } from './cloud-tasks.ts';

export const PROJECT_ROOT = join(import.meta.dirname, '../..');

export async function freePort(): Promise<number> {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}

export interface RunningProcess {
  child: ChildProcess;
  /** All that it has printed. */
  output(): string;
  kill(signal?: NodeJS.Signals): Promise<void>;
}

/** Starts Node with these arguments and waits until it logs `listening`. It inherits no credentials. */
export async function startListener(
  args: string[],
  env: Environment,
  node = process.execPath,
): Promise<RunningProcess> {
  const child = spawn(node, args, {
    cwd: PROJECT_ROOT,
    env: { PATH: process.env['PATH'], METADATA_SERVER_DETECTION: 'none', ...env },
    stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
  });
  const exited = once(child, 'exit');
  let output = '';
  await new Promise<void>((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream?.on('data', (chunk: Buffer) => {
        output += chunk.toString();
        if (chunk.includes('"listening"')) resolve();
      });
    }
    child.once('close', () => reject(new Error(`It ended before it listened:\n${output}`)));
  });
  return {
    child,
    output: () => output,
    async kill(signal = 'SIGKILL') {
      child.kill(signal);
      await exited;
    },
  };
}

/** A deployed function: from the source, or from the built upload that REPOKEEPER_E2E_BUILD names. */
export function startFunction(
  name: 'webhook' | 'job',
  port: number,
  env: Environment,
  build = process.env['REPOKEEPER_E2E_BUILD'],
) {
  const host = join(PROJECT_ROOT, 'test/support/function-host.mjs');
  const args = build
    ? [host, join(build, 'dist/functions/index.js')]
    : ['--import', 'tsx', host, join(PROJECT_ROOT, 'functions/index.ts')];
  return startListener(
    args,
    { ...env, FUNCTION_TARGET: name, PORT: String(port) },
    process.env['REPOKEEPER_E2E_NODE'],
  );
}

export const INVOKER_ACCOUNT = 'invoker@test-project.iam.gserviceaccount.com';

/** The settings that point a function at the Cloud Tasks stand-in. */
export function queueEnvironment(tasks: CloudTasks, jobUrl: string) {
  return {
    GOOGLE_CLOUD_PROJECT: 'test-project',
    REPOKEEPER_REGION: 'us-central1',
    REPOKEEPER_EVENTS_QUEUE: 'events',
    REPOKEEPER_OVERFLOW_QUEUE: 'overflow',
    REPOKEEPER_SCHEDULED_QUEUE: 'scheduled',
    REPOKEEPER_JOB_URL: jobUrl,
    REPOKEEPER_INVOKER_ACCOUNT: INVOKER_ACCOUNT,
    REPOKEEPER_OIDC_CERTS_URL: tasks.certsUrl,
    GCE_METADATA_HOST: tasks.httpHost,
    CLOUD_TASKS_EMULATOR_HOST: `127.0.0.1:${tasks.port}`,
  };
}
