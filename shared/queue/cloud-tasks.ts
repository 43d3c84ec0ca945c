import type { CloudTasksClient } from '@google-cloud/tasks';
import { credentials, status } from '@grpc/grpc-js';
import { DISPATCH_DEADLINE_SECONDS } from '../core/limits.ts';
import type { Queue } from '../core/ports.ts';
import { queueOf, type QueueName, type Task } from '../core/task.ts';
import { SECOND_MS } from '../core/time.ts';

/** Two tries and a cold start fit in the ten seconds that GitHub waits. The client's own default is twenty. */
const TRY_TIMEOUT_MS = 3.5 * SECOND_MS;
const TRANSIENT_CODES = [status.DEADLINE_EXCEEDED, status.INTERNAL, status.UNAVAILABLE, status.UNKNOWN];

export interface CloudTasksSettings {
  projectId: string;
  region: string;
  queueIds: Record<QueueName, string>;
  jobUrl: string;
  invokerAccount: string;
}

function createTaskRequest(settings: CloudTasksSettings, task: Task, delayMs: number) {
  const { projectId, region, queueIds, jobUrl, invokerAccount } = settings;
  return {
    parent: `projects/${projectId}/locations/${region}/queues/${queueIds[queueOf(task)]}`,
    task: {
      httpRequest: {
        url: jobUrl,
        httpMethod: 'POST' as const,
        headers: { 'Content-Type': 'application/json' },
        body: Buffer.from(JSON.stringify(task)),
        oidcToken: { serviceAccountEmail: invokerAccount, audience: jobUrl },
      },
      dispatchDeadline: { seconds: DISPATCH_DEADLINE_SECONDS },
      scheduleTime: delayMs > 0 ? { seconds: Math.ceil((Date.now() + delayMs) / SECOND_MS) } : undefined,
    },
  };
}

export function cloudTasksQueue(client: CloudTasksClient, settings: CloudTasksSettings): Queue {
  return {
    async enqueue(task, { delayMs = 0 } = {}) {
      const create = () =>
        client.createTask(createTaskRequest(settings, task, delayMs), { timeout: TRY_TIMEOUT_MS });
      // Tasks are unnamed, so a second try may make a second task. The item's record makes that harmless.
      await create().catch((error: { code: number }) =>
        TRANSIENT_CODES.includes(error.code) ? create() : Promise.reject(error),
      );
    },
  };
}

/** The options that point a Tasks client at `host:port` without TLS. */
export function emulatorEndpoint(host: string | undefined) {
  if (!host) return undefined;
  const { hostname, port } = new URL(`http://${host}`);
  return { apiEndpoint: hostname, port: Number(port), sslCreds: credentials.createInsecure() };
}
