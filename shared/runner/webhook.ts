/** A delivery becomes at most one task. Nothing here reads the store or GitHub. */
import { Webhooks } from '@octokit/webhooks';
import * as v from 'valibot';
import { AllowedOwners, isAllowedOwner, parseEnvironment } from '../config/environment.ts';
import { messageOf } from '../core/errors.ts';
import type { Environment, Log, Queue } from '../core/ports.ts';
import { newTask, PingTaskSchema, type Task } from '../core/task.ts';
import type { Clock } from '../core/time.ts';
import { isRecord, parseJson } from '../core/validate.ts';
import { isSkip, type JobTable } from '../job.ts';
import { overflowMeter } from './pacer.ts';
import type { Answer } from './reply.ts';
import { routeOf } from './route.ts';

/** GitHub sends nothing larger. */
export const MAX_DELIVERY_BYTES = 25 * 1024 * 1024;
export const TOO_LARGE: Answer = { status: 413, message: 'The body is over 25 MB.' };

export const WebhookSettingsSchema = v.object({
  GITHUB_WEBHOOK_SECRET: v.string(),
  GITHUB_WEBHOOK_SECRET_PREVIOUS: v.optional(v.string()),
  REPOKEEPER_ALLOWED_OWNERS: AllowedOwners,
});

export interface Delivery {
  headers: Record<string, string | string[] | undefined>;
  body: Buffer;
}

type ParsedDelivery = Answer | { task: Task; delayMs?: number };

const dropped = (why: string): Answer => ({ status: 200, message: `Dropped: ${why}.` });
const malformed = (why: string): Answer => ({ status: 400, message: `Malformed delivery: ${why}.` });

function header({ headers }: Delivery, name: string): string {
  const value = headers[name];
  return typeof value === 'string' ? value : '';
}

function parsePayload(text: string, contentType: string): Record<string, unknown> | undefined {
  const json = contentType.startsWith('application/x-www-form-urlencoded')
    ? new URLSearchParams(text).get('payload')
    : text;
  const payload = parseJson(json ?? '');
  return isRecord(payload) ? payload : undefined;
}

function readDelivery(
  jobs: JobTable,
  delivery: Delivery,
  text: string,
  allowedOwners: string[] | undefined,
  nowMs: number,
): ParsedDelivery {
  const name = header(delivery, 'x-github-event');
  const payload = parsePayload(text, header(delivery, 'content-type'));
  if (!payload) return malformed('the body is not a JSON object');
  if (!name) return malformed('X-GitHub-Event is missing');

  if (name === 'ping') {
    const ping = v.safeParse(PingTaskSchema, { job: 'ping', id: payload['repokeeper_ping'] });
    return ping.success ? { task: ping.output } : { status: 200, message: 'Pong.' };
  }
  const route = routeOf(jobs, name, payload);
  if ('malformed' in route) return malformed(route.malformed);
  if (isSkip(route)) return dropped(route.skip);
  const { installationId, delayMs, ...routed } = route;
  if (!installationId) return dropped('it is for no installation');
  // With no list the App's owner is served. Only the job can ask GitHub who that is, so it checks too.
  if (allowedOwners && !isAllowedOwner(allowedOwners, route.repository))
    return dropped('the owner is not allowed');
  const id = header(delivery, 'x-github-delivery').slice(0, 100) || undefined;
  const task = newTask({ ...routed, installationId }, route.job, route.cause, nowMs);
  return { task: { ...task, ...routed, delivery: id }, delayMs };
}

export function webhookReceiver(
  env: Environment,
  { jobs, queue, log, clock }: { jobs: JobTable; queue: Queue; log: Log; clock: Clock },
) {
  const settings = parseEnvironment(WebhookSettingsSchema, env);
  const verifiers = [settings.GITHUB_WEBHOOK_SECRET, settings.GITHUB_WEBHOOK_SECRET_PREVIOUS].flatMap(
    (secret) => (secret ? new Webhooks({ secret }) : []),
  );

  const overflows = overflowMeter();

  async function isSigned(text: string, signature: string): Promise<boolean> {
    if (!text || !signature) return false;
    for (const verifier of verifiers) if (await verifier.verify(text, signature)) return true;
    return false;
  }

  return async function receive(delivery: Delivery): Promise<Answer> {
    if (delivery.body.length > MAX_DELIVERY_BYTES) return TOO_LARGE;
    const text = delivery.body.toString();
    if (!(await isSigned(text, header(delivery, 'x-hub-signature-256'))))
      return { status: 401, message: 'The signature does not match.' };

    const parsed = readDelivery(jobs, delivery, text, settings.REPOKEEPER_ALLOWED_OWNERS, clock.now());
    if (!('task' in parsed)) return parsed;
    if ('repositoryId' in parsed.task && overflows(parsed.task.repositoryId, clock.now()))
      parsed.task.queue = 'overflow';
    try {
      await queue.enqueue(parsed.task, { delayMs: parsed.delayMs });
    } catch (error) {
      log.error({ ...parsed.task, reason: messageOf(error) }, 'enqueue failed');
      return { status: 503, message: 'The task could not be enqueued.' };
    }
    log.info(parsed.task, 'delivery accepted');
    return { status: 202, message: 'Accepted.' };
  };
}
