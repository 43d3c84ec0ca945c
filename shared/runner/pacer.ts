import { DeferredError } from '../core/errors.ts';
import { endOfWait, MINUTE_MS, SECOND_MS, type Clock } from '../core/time.ts';

/** One write a second, plus this burst, stays under GitHub's 80 a minute and lets a single plan go out at once. */
const BURST = 15;
const SPACING_MS = SECOND_MS;
const LONGEST_WAIT_MS = MINUTE_MS;

/** Resolves when an installation may write again. */
export type Pacer = (installationId: number) => Promise<void>;

export function createPacer(clock: Clock): Pacer {
  const bookedUntilMs = new Map<number, number>();
  return async (installationId) => {
    const nowMs = clock.now();
    const untilMs = endOfWait(bookedUntilMs.get(installationId), nowMs) + SPACING_MS;
    const waitMs = untilMs - nowMs - BURST * SPACING_MS;
    if (waitMs > LONGEST_WAIT_MS)
      throw new DeferredError('rate-limit', 'Too many writes are waiting for their turn.', waitMs);
    bookedUntilMs.set(installationId, untilMs);
    if (waitMs > 0) await clock.sleep(waitMs);
  };
}
