import { createHmac } from 'node:crypto';
import type { Settings } from '../config/settings.ts';
import type { Change, EffectOf } from '../core/effect.ts';
import { DeferredError } from '../core/errors.ts';
import type { Log } from '../core/ports.ts';
import { SECOND_MS } from '../core/time.ts';

const TIMEOUT_MS = 10 * SECOND_MS;

/** Posts to the operator's address for a channel. No error names the address, because a chat webhook's URL is a secret. */
export async function dispatch(
  settings: Settings,
  { channel, id, payload }: EffectOf<'dispatch'>,
  log: Log,
): Promise<Change[]> {
  const url = settings.channels[channel];
  if (!url) return [];
  const body = JSON.stringify(payload);
  const headers: Record<string, string> = {
    'content-type': 'application/json',
    'x-repokeeper-delivery': encodeURI(id),
  };
  if (settings.signingSecret) {
    headers['x-repokeeper-signature-256'] =
      `sha256=${createHmac('sha256', settings.signingSecret).update(body).digest('hex')}`;
  }
  const request = {
    method: 'POST',
    headers,
    body,
    redirect: 'manual',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  } as const;
  const response = await fetch(url, request).catch(() => undefined);
  await response?.body?.cancel();
  if (response?.ok) return [{ type: 'dispatched', channel }];

  const isTransient = !response || response.status >= 500 || response.status === 429;
  // An event is retried, since a coding agent depends on it. A chat message is not.
  if (isTransient && channel === 'event')
    throw new DeferredError('outage', `The event receiver answered ${response?.status ?? 'nothing'}.`);
  log.error({ channel, status: response?.status }, 'outgoing message refused');
  return [];
}
