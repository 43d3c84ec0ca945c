/** Rate limits that are kept in memory, so that they cost no call. */

import { DeferredError } from '../core/errors.ts';
import { type Clock, MINUTE_MS, SECOND_MS, endOfWait } from '../core/time.ts';

/** A token bucket for each key. Gives the wait for a token, and takes one unless the wait is over `maxWaitMs`. */
function tokenBuckets(burst: number, spacingMs: number, maxWaitMs: number) {
  const refilledAtMs = new Map<number, number>();
  return (key: number, nowMs: number): number => {
    const untilMs = endOfWait(refilledAtMs.get(key), nowMs) + spacingMs;
    const waitMs = untilMs - nowMs - burst * spacingMs;
    if (waitMs <= maxWaitMs) refilledAtMs.set(key, untilMs);
    return waitMs;
  };
}

/** Says whether a delivery is over its repository's rate: a burst of 20, then one a minute. */
export function overflowMeter(): (repositoryId: number, nowMs: number) => boolean {
  const take = tokenBuckets(20, MINUTE_MS, 0);
  return (repositoryId, nowMs) => take(repositoryId, nowMs) > 0;
}

/** Resolves when an installation may write again. */
export type Pacer = (installationId: number) => Promise<void>;

/** 15 writes at once and one more each second: under GitHub's 80 a minute, and a single plan never waits. */
export function createPacer(clock: Clock): Pacer {
  const take = tokenBuckets(15, SECOND_MS, MINUTE_MS);
  return async (installationId) => {
    const waitMs = take(installationId, clock.now());
    if (waitMs > MINUTE_MS)
      throw new DeferredError('rate-limit', 'Too many writes are waiting for their turn.', waitMs);
    if (waitMs > 0) await clock.sleep(waitMs);
  };
}
