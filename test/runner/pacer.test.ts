import { expect, test, vi } from 'vitest';
import { DAY_MS, MINUTE_MS } from '../../shared/core/time.ts';
import { createPacer } from '../../shared/runner/pacer.ts';
import { virtualClock } from '../support/clock.ts';

test("one installation's writes stay under 80 a minute, and do not slow another's", async () => {
  const clock = virtualClock();
  const pace = createPacer(clock);
  const startMs = clock.now();
  let writes = 0;
  for (; clock.now() - startMs <= MINUTE_MS; writes++) await pace(1);
  expect(writes).toBeGreaterThan(60);
  expect(writes).toBeLessThan(80);

  const beforeMs = clock.now();
  await pace(2);
  expect(clock.now()).toBe(beforeMs);
});

test('a write made while the clock was a year ahead holds up no later one', async () => {
  const clock = virtualClock();
  const pace = createPacer(clock);
  vi.spyOn(clock, 'now').mockReturnValueOnce(clock.now() + 365 * DAY_MS);
  await pace(1);

  await expect(pace(1)).resolves.toBeUndefined();
});
