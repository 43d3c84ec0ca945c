/** Sends a signed delivery the way GitHub does, and waits for the job at the other end to answer it. */
import { randomUUID } from 'node:crypto';
import * as v from 'valibot';
import { failed, ok, type Check } from '../shared/core/check.ts';
import { messageOf } from '../shared/core/errors.ts';
import type { Store } from '../shared/core/ports.ts';
import { postSigned } from '../shared/core/signed-post.ts';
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

/** Returns why the delivery was not accepted, and whether a retry may help. */
async function deliver({ url, secret }: Webhook, id: string) {
  const refusal = (what: string, isTransient = true) => ({ reason: `${url} ${what}`, isTransient });
  const headers = { 'x-github-event': 'ping', 'x-github-delivery': id };
  return postSigned(url, { repokeeper_ping: id }, headers, { header: 'x-hub-signature-256', secret }).then(
    ({ ok: isAccepted, status }) => {
      if (status === 401) return refusal('holds another webhook secret', false);
      return isAccepted ? undefined : refusal(`answered ${status}`);
    },
    (error: Error) => refusal(`did not answer: ${messageOf(error.cause ?? error)}`),
  );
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
