/** Tells a repository's ordinary deliveries from a flood. In memory, so that the webhook makes no call for it. */
import { endOfWait, MINUTE_MS } from '../core/time.ts';

/** A token bucket: this many deliveries at once, and one more each minute. */
const BURST = 20;
const SPACING_MS = MINUTE_MS;

/** Counts a delivery, and says whether it belongs on the overflow queue. */
export function overflowMeter(): (repositoryId: number, nowMs: number) => boolean {
  const bookedUntilMs = new Map<number, number>();
  return (repositoryId, nowMs) => {
    const untilMs = endOfWait(bookedUntilMs.get(repositoryId), nowMs) + SPACING_MS;
    // Excess deliveries take no token, so a repository is back on the main queue soon after its flood.
    if (untilMs - nowMs > BURST * SPACING_MS) return true;
    bookedUntilMs.set(repositoryId, untilMs);
    return false;
  };
}
