import type { Config } from '../../shared/config/schema.ts';
import { mapConcurrently } from '../../shared/core/concurrency.ts';
import { silentLog, type ModelSource } from '../../shared/core/ports.ts';
import { stepOf, withinCap, type Finding } from '../../shared/jobs/stale/finding.ts';
import { print } from '../output.ts';
import type { Terminal } from '../terminal.ts';

const READINGS_AT_ONCE = 4;

/** What one run would do: a step past the cap is left for a later one. With `source`, the model reads those within it. */
export async function asOneRun(
  terminal: Terminal,
  findings: Finding[],
  { stale: { maxActions } }: Config,
  source: ModelSource | undefined,
): Promise<Finding[]> {
  const steps = findings.map((finding) => ({ action: stepOf(finding), isStuck: finding.isStuck, finding }));
  const later = new Set(withinCap(steps, Infinity).slice(maxActions));
  if (later.size > 0)
    print(terminal.stderr, `${later.size} more are due, past the cap of ${maxActions} a run.`);
  const model = source?.open({ signal: new AbortController().signal, log: silentLog });
  return mapConcurrently(steps, READINGS_AT_ONCE, async (step): Promise<Finding> => {
    const { action, finding } = step;
    if (!later.has(step)) return model && finding.read ? finding.read(model) : finding;
    if (action === 'read') return { ...finding, read: undefined };
    const reason = `due to ${action}, but past the cap of ${maxActions} a run`;
    return { ...finding, action: 'none', reason, read: undefined };
  });
}
