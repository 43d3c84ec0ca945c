import type { Environment } from '../shared/core/ports.ts';
import type { JobKind } from '../shared/core/task.ts';
import { JOBS } from '../shared/jobs/table.ts';
import { estimateDollars } from '../shared/model/source.ts';

/** One sentence on what running these jobs would cost, with one entry in `jobs` for each run. `tier` counts that model alone. */
export function describeCost(env: Environment, jobs: JobKind[], tier?: 'cheap'): string {
  const dollars = estimateDollars(
    env,
    jobs.flatMap((job) => JOBS[job].likelyTokens).filter((tokens) => !tier || tokens.tier === tier),
  );
  if (dollars === 0) return 'No model cost is expected.';
  return `Estimated model cost: about $${Math.max(dollars, 0.01).toFixed(2)}, from assumed token counts.`;
}
