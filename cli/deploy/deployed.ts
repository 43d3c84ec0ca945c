/** A deployment, reached with the operator's gcloud login, or the emulators that stand in for one. */
import type { CloudTasksClient } from '@google-cloud/tasks';
import { COMMANDS } from '../../infra/commands.ts';
import { findSite } from '../../infra/deployment.ts';
import type { Host, TokenSource } from '../../infra/host.ts';
import { queueIds as queueIdsOf } from '../../infra/names.ts';
import { openDeployedStore } from '../../infra/ping.ts';
import { accessToken } from '../../infra/preflight.ts';
import { readSettings } from '../../shared/config/settings.ts';
import { DeferredError, messageOf } from '../../shared/core/errors.ts';
import type { Environment, Store } from '../../shared/core/ports.ts';
import { SECOND_MS } from '../../shared/core/time.ts';
import { emulatorEndpoint } from '../../shared/queue/cloud-tasks.ts';
import { firestoreStore } from '../../shared/store/firestore.ts';
import { authClientFor } from './host.ts';
import type { Installation } from '../installation.ts';

/** Cloud Tasks has no count in its stable API, so tasks are listed. */
const MAX_TASKS_COUNTED = 10_000;
const LIST_TIMEOUT_MS = 30 * SECOND_MS;

interface Place {
  token: TokenSource;
  store: Store;
  region: string;
  /** Empty after `destroy`, which keeps the data. */
  queueIds: string[];
  settings: Environment;
  runSweep?(): Promise<unknown>;
}

async function findPlace(host: Host, projectId: string): Promise<Place> {
  const site = await findSite(host, projectId);
  const { gcloud, deployment } = site;
  const { region, queueSuffix, settings } = deployment;
  return {
    token: () => accessToken(gcloud),
    store: await openDeployedStore(site),
    region,
    queueIds: queueSuffix ? Object.values(queueIdsOf(queueSuffix)) : [],
    settings,
    runSweep: () => gcloud.run(COMMANDS.runSweep(region)),
  };
}

/** Named by the same variables that point the functions at emulators. Emulators take any token. */
async function emulatedPlace(env: Environment, projectId: string): Promise<Place> {
  const token = async () => 'owner';
  const database = {
    projectId,
    databaseId: env['REPOKEEPER_FIRESTORE_DATABASE'],
    authClient: await authClientFor(token),
  };
  const queueIds = env['CLOUD_TASKS_EMULATOR_HOST']
    ? [env['REPOKEEPER_EVENTS_QUEUE'], env['REPOKEEPER_OVERFLOW_QUEUE'], env['REPOKEEPER_SCHEDULED_QUEUE']]
    : [];
  return {
    token,
    store: firestoreStore({ ...database, host: env['FIRESTORE_EMULATOR_HOST'], ssl: false }),
    region: env['REPOKEEPER_REGION'] ?? '',
    queueIds: queueIds.filter((id) => id !== undefined),
    settings: env,
  };
}

async function countTasks(
  client: CloudTasksClient,
  parents: string[],
): ReturnType<Installation['queueDepth']> {
  const depth = { pending: 0, running: 0, oldestCreatedAtMs: undefined as number | undefined };
  for (const parent of parents) {
    const tasks = client.listTasksAsync(
      { parent, pageSize: 1000 },
      { autoPaginate: false, timeout: LIST_TIMEOUT_MS },
    );
    for await (const { createTime, lastAttempt, dispatchCount } of tasks) {
      if (depth.pending + depth.running === MAX_TASKS_COUNTED) return { ...depth, isCut: true };
      const isRunning = Boolean(dispatchCount) && !lastAttempt?.responseTime && !lastAttempt?.responseStatus;
      depth[isRunning ? 'running' : 'pending']++;
      const createdAtMs = Number(createTime?.seconds) * SECOND_MS;
      if (createdAtMs < (depth.oldestCreatedAtMs ?? Infinity)) depth.oldestCreatedAtMs = createdAtMs;
    }
  }
  return depth;
}

export async function openDeployed(host: Host, projectId: string): Promise<Installation> {
  const { env } = host;
  const place = await (env['FIRESTORE_EMULATOR_HOST']
    ? emulatedPlace(env, projectId)
    : findPlace(host, projectId));
  const { GITHUB_API_URL, GITHUB_SERVER_URL } = place.settings;
  return {
    serverUrl: readSettings({ GITHUB_API_URL, GITHUB_SERVER_URL }).serverUrl,
    store: place.store,
    async queueDepth() {
      const [{ CloudTasksClient }, authClient] = await Promise.all([
        import('@google-cloud/tasks'),
        authClientFor(place.token),
      ]);
      const client = new CloudTasksClient({
        projectId,
        authClient,
        ...emulatorEndpoint(env['CLOUD_TASKS_EMULATOR_HOST']),
      });
      try {
        return await countTasks(
          client,
          place.queueIds.map((id) => client.queuePath(projectId, place.region, id)),
        );
      } catch (error) {
        throw new DeferredError('outage', `Cannot list the tasks of ${projectId}: ${messageOf(error)}`);
      } finally {
        await client.close();
      }
    },
    // Creating a task would need the right to act as the queue's account. The sweep has it.
    async start() {
      const hasStarted = await place.runSweep?.().then(
        () => true,
        () => false,
      );
      return hasStarted ? 'A sweep has been started, which picks it up.' : 'The next sweep picks it up.';
    },
  };
}
