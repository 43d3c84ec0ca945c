import type { Settings } from '../config/settings.ts';
import type { Change, EffectOf } from '../core/effect.ts';
import { DeferredError } from '../core/errors.ts';
import type { Log } from '../core/ports.ts';
import { postSigned } from '../core/signed-post.ts';

/** Posts to the operator's address for a channel. No error names the address, because a chat webhook's URL is a secret. */
export async function dispatch(
  settings: Settings,
  { channel, id, payload }: EffectOf<'dispatch'>,
  log: Log,
): Promise<Change[]> {
  const url = settings.channels[channel];
  if (!url) return [];
  const headers = { 'x-repokeeper-delivery': encodeURI(id) };
  const signing = { header: 'x-repokeeper-signature-256', secret: settings.signingSecret };
  const response = await postSigned(url, payload, headers, signing).catch(() => undefined);
  if (response?.ok) return [{ type: 'dispatched', channel }];

  const isTransient = !response || response.status >= 500 || response.status === 429;
  // An event is retried, since a coding agent depends on it. A chat message is not.
  if (isTransient && channel === 'event')
    throw new DeferredError('outage', `The event receiver answered ${response?.status ?? 'nothing'}.`);
  log.error({ channel, status: response?.status }, 'outgoing message refused');
  return [];
}
