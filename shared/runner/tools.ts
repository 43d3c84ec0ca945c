import type { Checkout } from '../code/checkout.ts';
import type { Config } from '../config/schema.ts';
import { silentLog, type ModelSource } from '../core/ports.ts';
import { HOUR_MS, systemClock } from '../core/time.ts';
import type { Tools } from '../job.ts';
import { createStages } from './stages.ts';

type OpenCheckout = (commit: string | undefined, signal: AbortSignal) => Promise<Checkout>;

/** Opens each commit once in a run. */
export function cachedCheckouts(open: OpenCheckout, signal: AbortSignal): Tools['checkout'] {
  const checkouts = new Map<string | undefined, Promise<Checkout>>();
  return (commit) => {
    const checkout = checkouts.get(commit) ?? open(commit, signal);
    checkouts.set(commit, checkout);
    return checkout;
  };
}

/** What a job decides with when there is no GitHub to read: for a file, a local branch or a case of `eval`. */
export async function offlineTools(
  source: ModelSource | undefined,
  open: OpenCheckout,
  readConfig: (checkout: Tools['checkout']) => Promise<Config>,
): Promise<Tools> {
  // No lease runs out here, and a local model takes its stages one at a time.
  const signal = AbortSignal.timeout(HOUR_MS);
  const checkout = cachedCheckouts(open, signal);
  return {
    model: source?.open({ signal, log: silentLog }),
    config: await readConfig(checkout),
    nowMs: systemClock.now(),
    signal,
    log: silentLog,
    checkout,
    stage: createStages(systemClock, silentLog).stage,
  };
}
