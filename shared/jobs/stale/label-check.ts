import type { Config } from '../../config/schema.ts';
import { InputError } from '../../core/errors.ts';
import { hasName } from '../../core/subject.ts';
import { similarLabel } from '../../config/labels.ts';

export interface LabelCheck {
  /** A protecting label that is almost one of the repository's. Nothing is warned or closed until it is mended. */
  mismatches: string[];
  /** One that resembles none. No item can have it, so it only gets a note. */
  absent: string[];
}

export function checkExemptLabels({ stale, ignore }: Config, repositoryLabels: string[]): LabelCheck {
  const lists = {
    'ignore.labels': ignore.labels,
    'stale.exempt.labels': stale.exempt.labels,
    'stale.pullRequests.exemptLabels': stale.pullRequests.exemptLabels,
    'stale.needsInfo.exemptLabels': stale.needsInfo.exemptLabels,
    'stale.issues.exemptLabels': stale.issues.exemptLabels,
  };
  const check: LabelCheck = { mismatches: [], absent: [] };
  for (const [option, names] of Object.entries(lists)) {
    for (const name of names.filter((listed) => !hasName(repositoryLabels, listed))) {
      const meant = similarLabel(
        name,
        repositoryLabels.filter((label) => !hasName(names, label)),
      );
      if (meant) check.mismatches.push(`${option} has "${name}", but the repository's label is "${meant}".`);
      else check.absent.push(`${option} has "${name}", which is not a label of this repository.`);
    }
  }
  return check;
}

/** Throws for a misspelt label. Gives a note for each one that the repository lacks. */
export function requireExemptLabels(config: Config, labels: string[]): string[] {
  const { mismatches, absent } = checkExemptLabels(config, labels);
  if (mismatches.length === 0) return absent;
  throw new InputError(`${mismatches.join('\n')}\nNothing is warned or closed until that is mended.`);
}
