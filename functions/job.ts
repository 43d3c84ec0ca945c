import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { HttpFunction } from '@google-cloud/functions-framework';
import { Compute } from 'google-auth-library';
import * as v from 'valibot';
import { parseEnvironment } from '../shared/config/environment.ts';
import { lazy } from '../shared/core/concurrency.ts';
import type { Environment, Queue } from '../shared/core/ports.ts';
import { TaskSchema } from '../shared/core/task.ts';
import { describeIssues } from '../shared/core/validate.ts';
import { leaveWasmUnoptimised } from '../shared/core/wasm.ts';
import { JOBS } from '../shared/jobs/table.ts';
import { handleTask } from '../shared/runner/handle.ts';
import { createLog } from '../shared/runner/log.ts';
import { reply } from '../shared/runner/reply.ts';
import { createServices } from '../shared/runner/services.ts';
import { firestoreStore } from '../shared/store/firestore.ts';
import { callerCheck } from './caller.ts';
import { JobSettingsSchema } from './settings.ts';

export function jobFunction(env: Environment): HttpFunction {
  leaveWasmUnoptimised();
  const settings = parseEnvironment(JobSettingsSchema, env);
  const refusalOf = callerCheck(settings);
  const log = createLog(env);
  const store = firestoreStore({
    projectId: settings.GOOGLE_CLOUD_PROJECT,
    databaseId: settings.REPOKEEPER_FIRESTORE_DATABASE,
    authClient: new Compute(),
  });
  // Most tasks enqueue nothing, so a cold start does not wait for the Cloud Tasks client to load.
  const loadQueue = lazy(async () => (await import('./queue.ts')).openQueue(settings));
  const queue: Queue = { enqueue: async (...call) => (await loadQueue()).enqueue(...call) };
  const cacheDirectory = join(settings.REPOKEEPER_DATA_DIR ?? join(tmpdir(), 'repokeeper'), 'cache');
  const services = createServices({
    env,
    store,
    queue,
    jobs: JOBS,
    log,
    cacheDirectory,
    prefer: 'app',
  });

  return async (request, response) => {
    const refusal = await refusalOf(request.headers.authorization);
    if (refusal) {
      log.warn({ reason: refusal }, 'caller refused');
      return reply(response, {
        status: 401,
        message: 'Only the queue and the scheduler may call this function.',
      });
    }
    const task = v.safeParse(TaskSchema, request.body);
    if (!task.success) {
      const reason = describeIssues(task.issues);
      log.error({ reason }, 'task refused');
      return reply(response, { status: 400, message: `Not a task: ${reason}.` });
    }
    const isDone = await handleTask(services, task.output);
    reply(
      response,
      isDone ? { status: 200, message: 'Done.' } : { status: 500, message: 'Failed; deliver it again.' },
    );
  };
}
