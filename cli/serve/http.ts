import { createServer, type IncomingMessage, type Server } from 'node:http';
import { messageOf } from '../../shared/core/errors.ts';
import { readAtMost } from '../../shared/core/streams.ts';
import type { SqliteQueue } from '../../shared/queue/sqlite.ts';
import { reply, type Answer } from '../../shared/runner/reply.ts';
import { MAX_DELIVERY_BYTES, TOO_LARGE, type Delivery } from '../../shared/runner/webhook.ts';

type Receiver = (delivery: Delivery) => Promise<Answer>;

/** Healthy means that a delivery would be accepted. GitHub and the model may be down: their work waits. */
function health(queue: SqliteQueue): Answer {
  try {
    queue.checkWritable();
    return { status: 200, message: 'ok' };
  } catch (error) {
    return { status: 503, message: `The queue cannot be written: ${messageOf(error)}.` };
  }
}

async function answer(request: IncomingMessage, receive: Receiver, queue: SqliteQueue): Promise<Answer> {
  const route = `${request.method} ${request.url?.split('?')[0]}`;
  if (route === 'GET /healthz' || route === 'HEAD /healthz') return health(queue);
  if (route !== 'POST /webhook') return { status: 404, message: 'Deliveries go to POST /webhook.' };
  if (Number(request.headers['content-length']) > MAX_DELIVERY_BYTES) return TOO_LARGE;

  const body = await readAtMost(request.iterator({ destroyOnReturn: false }), MAX_DELIVERY_BYTES);
  return body ? receive({ headers: request.headers, body }) : TOO_LARGE;
}

export function webhookServer(receive: Receiver, queue: SqliteQueue): Server {
  return createServer((request, response) => {
    answer(request, receive, queue).then(
      (answered) => {
        // What is left of a refused body is discarded, so that the sender gets to read the answer.
        request.resume();
        reply(response, answered);
      },
      () => response.destroy(),
    );
  });
}
