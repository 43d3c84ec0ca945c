export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** The UTC calendar day, as `2027-01-31`. */
export function dayOf(timeMs: number): string {
  return new Date(timeMs).toISOString().slice(0, 10);
}

export interface Clock {
  now(): number;
  sleep(durationMs: number): Promise<void>;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  sleep: (durationMs) => new Promise((resolve) => setTimeout(resolve, durationMs)),
};

/** Gives `untilMs`, or now if that has passed or is over a day ahead, which only a wrong clock can cause. */
export function endOfWait(untilMs: number | undefined, nowMs: number): number {
  return untilMs !== undefined && untilMs > nowMs && untilMs < nowMs + DAY_MS ? untilMs : nowMs;
}
