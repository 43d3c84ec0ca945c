import type { HttpFunction } from '@google-cloud/functions-framework';
import { parseEnvironment } from '../shared/config/environment.ts';
import type { Environment } from '../shared/core/ports.ts';
import { systemClock } from '../shared/core/time.ts';
import { JOBS } from '../shared/jobs/table.ts';
import { createLog } from '../shared/runner/log.ts';
import { reply } from '../shared/runner/reply.ts';
import { webhookReceiver } from '../shared/runner/webhook.ts';
import { openQueue } from './queue.ts';
import { QueueSettingsSchema } from './settings.ts';

export function webhookFunction(env: Environment): HttpFunction {
  const queue = openQueue(parseEnvironment(QueueSettingsSchema, env));
  const receive = webhookReceiver(env, { jobs: JOBS, queue, log: createLog(env), clock: systemClock });
  return async (request, response) => {
    if (request.method !== 'POST')
      return reply(response, { status: 405, message: 'Deliveries are sent with POST.' });
    // The framework keeps no body that came without a content type.
    reply(response, await receive({ headers: request.headers, body: request.rawBody ?? Buffer.alloc(0) }));
  };
}
