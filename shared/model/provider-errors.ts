/** Decides whose fault a failed request is. Only the item's own fault costs it an attempt. */
import { DeferredError } from '../core/errors.ts';
import { maskSecrets } from '../text/secrets.ts';
import { DAY_MS, HOUR_MS } from '../core/time.ts';
import { contextTooSmall } from './context.ts';
import { BrokenReply, HttpFailure, unwrapped } from './http.ts';
import type { ModelReply, ModelRequest } from './provider.ts';

/** The provider was reached and said to come back later, so the setup is sound. */
export class ProviderBusyError extends DeferredError {}

/** Nothing passes until the operator changes something. */
export function setupFault(message: string): DeferredError {
  return new DeferredError('configuration', message, HOUR_MS);
}

/** Gemini's daily quotas start again at midnight in California, which is 08:00 UTC at the latest. */
function untilQuotaResetMs(nowMs: number): number {
  return DAY_MS - ((nowMs - 8 * HOUR_MS) % DAY_MS);
}

const OVERFLOW = /context[ _](?:size|length|window)|prompt is too long|input token count/i;
const FLAGGED_INPUT = /flagged|content_filter|content_policy/i;
const UNPARSABLE_OUTPUT = /(?:pars(?:e|ing)|invalid) tool call|failed to parse input|tool_use_failed/i;
/** These come as 429, but waiting does not help. */
const NO_QUOTA =
  /limit: 0\b|spending cap|insufficient.(?:quota|balance)|credits are depleted|request too large/i;

/** The prompt was refused, and not the way we asked. */
export const isAboutContent = ({ body }: HttpFailure) => OVERFLOW.test(body) || FLAGGED_INPUT.test(body);

/** `fetch failed` keeps its reason in `cause`. */
function messageWithCauses(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.cause
    ? `${error.message.replace(/\.$/, '')}: ${messageWithCauses(error.cause)}`
    : error.message;
}

function deferralFor(failure: HttpFailure, said: string, request: ModelRequest): DeferredError {
  const { status, body, retryAfterMs } = failure;
  if (status !== 429 && OVERFLOW.test(body)) {
    const counted = Number(/"n_prompt_tokens":\s*(\d+)/.exec(body)?.[1] ?? 0);
    return setupFault(contextTooSmall(request, `It said: ${said}`, counted));
  }
  if (status === 429 && NO_QUOTA.test(body))
    return setupFault(`This key has no quota for the model. Check its billing, or choose another: ${said}`);
  if (status === 429 && /per.?day/i.test(body)) {
    const waitMs = Math.max(retryAfterMs ?? 0, untilQuotaResetMs(Date.now()));
    return new ProviderBusyError('rate-limit', `The model's daily quota is used up: ${said}`, waitMs);
  }
  if (status === 429)
    return new ProviderBusyError('rate-limit', `The model is rate limited: ${said}`, retryAfterMs);
  if (status >= 500 || status === 408 || status === 499)
    return new ProviderBusyError('outage', `The model is unavailable (${status}): ${said}`, retryAfterMs);
  return setupFault(
    `The model provider refused our request (${status}). Check its key, billing, address and model id: ${said}`,
  );
}

/** Gives a reply when the fault lies in the model's output or the item's text. Throws a `DeferredError` otherwise. */
export function replyOrDeferral(thrown: unknown, request: ModelRequest, apiKey = ''): ModelReply {
  const error = unwrapped(thrown);
  const empty = { text: '', calls: [] };
  if (error instanceof BrokenReply) return { ...empty, failure: { kind: 'cut-off', reason: error.message } };

  // An endpoint quotes a key that it refuses, and a self-hosted one's key has no known shape.
  const message = messageWithCauses(error);
  const said = maskSecrets(apiKey.length >= 8 ? message.replaceAll(apiKey, '[masked]') : message)
    .replace(/\s+/g, ' ')
    .slice(0, 400);
  if (!(error instanceof HttpFailure)) {
    if (/credentials|invalid_grant/.test(said)) throw setupFault(`The model's credentials failed: ${said}`);
    throw new DeferredError('outage', `The model could not be reached: ${said}`);
  }
  if (UNPARSABLE_OUTPUT.test(error.body)) return empty;
  if ([400, 403].includes(error.status) && FLAGGED_INPUT.test(error.body))
    return { ...empty, failure: { kind: 'blocked', reason: 'the input was flagged' } };
  throw deferralFor(error, said, request);
}
