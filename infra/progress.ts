import { MINUTE_MS, type Clock } from '../shared/core/time.ts';
import type { Host } from './host.ts';

/** A clock for a polling loop. It prints a line each minute, so that a long wait does not look like a hang. */
export function progressClock({ clock, say }: Host, latestNews?: () => Promise<string | undefined>): Clock {
  const startMs = clock.now();
  let reportedMinutes = 0;
  return {
    now: () => clock.now(),
    async sleep(ms) {
      await clock.sleep(ms);
      const minutes = Math.floor((clock.now() - startMs) / MINUTE_MS);
      if (minutes === reportedMinutes) return;
      reportedMinutes = minutes;
      say(`  ${minutes} min so far${(await latestNews?.()) ?? ''}`);
    },
  };
}
