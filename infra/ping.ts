/** Sends a signed delivery the way GitHub does, and waits for the job at the other end to answer it. */
import { createHmac, randomUUID } from 'node:crypto';
import * as v from 'valibot';
import { failed, ok, type Check } from '../shared/core/check.ts';
import { messageOf } from '../shared/core/errors.ts';
import type { Store } from '../shared/core/ports.ts';
import { SECOND_MS, type Clock } from '../shared/core/time.ts';
import { readPingAnswer } from '../shared/runner/ping.ts';
import { COMMANDS } from './commands.ts';
import type { Site } from './deployment.ts';
import { WEBHOOK_SECRET } from './github-app.ts';
import { DATABASE } from './names.ts';
import { accessToken } from './preflight.ts';
import { progressClock } from './progress.ts';
import { readSecret } from './secrets.ts';

export interface Webhook {
  url: string;
  secret: string;
}

interface Patience {
  /** A delivery that fails is sent again for this long. */
  acceptMs: number;
  answerMs: number;
}

const POLL_MS = 2 * SECOND_MS;
const RESEND_MS = 15 * SECOND_MS;
/** What GitHub allows a webhook. */
const DELIVERY_TIMEOUT_MS = 10 * SECOND_MS;

/** Returns why the delivery was not accepted, and whether a retry may help. */
async function deliver(
  { url, secret }: Webhook,
  id: string,
): Promise<{ reason: string; isTransient: boolean } | undefined> {
  const body = JSON.stringify({ repokeeper_ping: id });
  const headers = {
    'content-type': 'application/json',
    'x-github-event': 'ping',
    'x-github-delivery': id,
    'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
  };
  try {
    const response = await fetch(url, {
      method: 'POST',
      headers,
      body,
      redirect: 'manual',
      signal: AbortSignal.timeout(DELIVERY_TIMEOUT_MS),
    });
    await response.body?.cancel();
    if (response.ok) return undefined;
    if (response.status === 401) return { reason: `${url} holds another webhook secret`, isTransient: false };
    return { reason: `${url} answered ${response.status}`, isTransient: true };
  } catch (error) {
    return {
      reason: `${url} did not answer: ${messageOf((error as Error).cause ?? error)}`,
      isTransient: true,
    };
  }
}

/** The first check is the path itself. The rest are the job's own, made where it runs. */
export async function ping(
  webhook: Webhook,
  store: Store,
  clock: Clock,
  { acceptMs, answerMs }: Patience,
): Promise<Check[]> {
  const name = 'webhook, queue and job';
  const id = randomUUID();
  const startMs = clock.now();

  for (let refusal = await deliver(webhook, id); refusal; refusal = await deliver(webhook, id)) {
    if (!refusal.isTransient || clock.now() >= startMs + acceptMs)
      return [{ name, ...failed(refusal.reason) }];
    await clock.sleep(RESEND_MS);
  }
  const deadlineMs = clock.now() + answerMs;
  for (;;) {
    const answer = await readPingAnswer(store, id);
    const seconds = Math.round((clock.now() - startMs) / SECOND_MS);
    if (answer) return [{ name, ...ok(`a signed ping was answered in ${seconds} s`) }, ...answer.checks];
    if (clock.now() >= deadlineMs) {
      return [
        { name, ...failed(`the ping was accepted, but no job answered in ${seconds} s. Read the job's log`) },
      ];
    }
    await clock.sleep(POLL_MS);
  }
}

export async function deployedWebhook(
  { gcloud, deployment }: Site,
  secretVersion?: string,
): Promise<Webhook> {
  const service = v.object({ status: v.object({ url: v.string() }) });
  const { status } = await gcloud.json(service, COMMANDS.describeWebhook(deployment.region));
  return { url: status.url, secret: await readSecret(gcloud, WEBHOOK_SECRET, secretVersion) };
}

export function openDeployedStore({ gcloud, project }: Site): Promise<Store> {
  return gcloud.host.openFirestore({
    projectId: project.id,
    databaseId: DATABASE,
    accessToken: () => accessToken(gcloud),
  });
}

export async function pingDeployment(site: Site, webhook: Webhook, patience: Patience): Promise<Check[]> {
  const store = await openDeployedStore(site);
  try {
    return await ping(webhook, store, progressClock(site.gcloud.host), patience);
  } finally {
    await store.close();
  }
}
