import type { Config } from '../../shared/config/schema.ts';
import { failed, ok, warning, type Finding } from '../../shared/core/check.ts';
import { readLabelNames } from '../../shared/github/reads.ts';
import type { RepositoryClient } from '../../shared/github/repository.ts';
import { checkExemptLabels } from '../../shared/jobs/stale/label-check.ts';

/** With no labels to compare with, every label that a configuration relies on counts as absent. */
export function namesLabels(config: Config): boolean {
  return checkExemptLabels(config, []).absent.length > 0;
}

/** A near miss fails: the stale job stops for it too. */
export async function examineLabels(github: RepositoryClient, config: Config): Promise<Finding> {
  const { mismatches, absent } = checkExemptLabels(
    config,
    namesLabels(config) ? await readLabelNames(github) : [],
  );
  const notes = [...mismatches, ...absent].join('\n');
  if (mismatches.length > 0) return failed(notes);
  return absent.length > 0
    ? warning(notes)
    : ok(config.mode === 'shadow' ? 'valid, in shadow mode' : 'valid');
}
