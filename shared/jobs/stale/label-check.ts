import { distance } from 'fastest-levenshtein';
import type { Config } from '../../config/schema.ts';
import { hasName } from '../../core/subject.ts';
import { wordsOf } from '../../config/labels.ts';

export interface LabelCheck {
  /** A protecting label that is almost one of the repository's. Nothing is warned or closed until it is mended. */
  mismatches: string[];
  /** One that resembles none. No item can have it, so it only gets a note. */
  absent: string[];
}

const squeezed = (label: string) => wordsOf(label).replaceAll(' ', '');

/** The same but for punctuation or a slip of the hand. `p1` is not like `p2`, nor `unconfirmed` like `confirmed`. */
function looksLike(first: string, second: string): boolean {
  if (first.replace(/\D/g, '') !== second.replace(/\D/g, '')) return false;
  const length = Math.min(first.length, second.length);
  const slips = length >= 8 && first[0] === second[0] ? 2 : Number(length >= 5);
  return distance(first, second) <= slips;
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
      const meant = repositoryLabels.find(
        (label) => !hasName(names, label) && looksLike(squeezed(name), squeezed(label)),
      );
      if (meant) check.mismatches.push(`${option} has "${name}", but the repository's label is "${meant}".`);
      else check.absent.push(`${option} has "${name}", which is not a label of this repository.`);
    }
  }
  return check;
}
