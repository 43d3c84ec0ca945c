import type { Config } from '../../shared/config/schema.ts';
import { mapConcurrently } from '../../shared/core/concurrency.ts';
import { InputError } from '../../shared/core/errors.ts';
import { silentLog, type ModelSource } from '../../shared/core/ports.ts';
import { stepOf, withinCap, type Finding } from '../../shared/jobs/stale/finding.ts';
import { checkExemptLabels } from '../../shared/jobs/stale/label-check.ts';
import { print } from '../output.ts';
import type { Terminal, Flags } from '../terminal.ts';

export type StaleOptions = Flags & { from?: string; now?: number };

const READINGS_AT_ONCE = 4;

/** Throws for a misspelt label. Gives a note for each one that the repository lacks. */
export function requireExemptLabels(config: Config, labels: string[]): string[] {
  const { mismatches, absent } = checkExemptLabels(config, labels);
  if (mismatches.length === 0) return absent;
  throw new InputError(`${mismatches.join('\n')}\nNothing is warned or closed until that is mended.`);
}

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
