/** Cloud Tasks as both functions use it: Google's client, signed in as the instance's service account. */
import { CloudTasksClient } from '@google-cloud/tasks';
import { Compute } from 'google-auth-library';
import type { Queue } from '../shared/core/ports.ts';
import { cloudTasksQueue, emulatorEndpoint } from '../shared/queue/cloud-tasks.ts';
import type { QueueSettings } from './settings.ts';

export function openQueue(settings: QueueSettings): Queue {
  const client = new CloudTasksClient({
    // With these two given, the client does not search for credentials.
    projectId: settings.GOOGLE_CLOUD_PROJECT,
    authClient: new Compute(),
    // gRPC's call statistics and its own retry layer cost CPU on every call. The queue retries by itself.
    'grpc.enable_channelz': 0,
    'grpc.enable_retries': 0,
    ...emulatorEndpoint(settings.CLOUD_TASKS_EMULATOR_HOST),
  });
  return cloudTasksQueue(client, {
    projectId: settings.GOOGLE_CLOUD_PROJECT,
    region: settings.REPOKEEPER_REGION,
    queueIds: {
      events: settings.REPOKEEPER_EVENTS_QUEUE,
      overflow: settings.REPOKEEPER_OVERFLOW_QUEUE,
      scheduled: settings.REPOKEEPER_SCHEDULED_QUEUE,
    },
    jobUrl: settings.REPOKEEPER_JOB_URL,
    invokerAccount: settings.REPOKEEPER_INVOKER_ACCOUNT,
  });
}
