/** The inbox's words, which the terminal, the report, the digest and the issue share. */
import { ATTENTION_KINDS, type AttentionKind } from '../core/attention.ts';
import { dayOf } from '../core/time.ts';
import { formatCount } from '../format.ts';
import type { Coverage, Inbox } from './inbox.ts';

export const KINDS: Record<AttentionKind, { heading: string; action: string }> = {
  vulnerability: { heading: 'Vulnerabilities', action: 'assess it, and move it to a private advisory' },
  blocked: { heading: 'Blocked repositories', action: 'fix the cause' },
  regression: { heading: 'Regressions', action: 'find the change that broke it' },
  closing: { heading: 'About to be closed', action: 'comment to keep it open' },
  approved: { heading: 'Approved and not merged', action: 'merge it' },
  answered: { heading: 'The author has answered', action: 'read the answer and reply' },
  stuck: { heading: 'Handed to a person', action: 'decide it, or run the job again' },
  unanswered: { heading: 'Never answered', action: 'reply' },
  confirm: { heading: 'To confirm', action: 'close it, or say why not' },
};

/** The kinds that have items, most urgent first. */
export function sectionsOf<Item extends { kind: AttentionKind }>(items: Item[]) {
  return ATTENTION_KINDS.map((kind) => ({
    ...KINDS[kind],
    kind,
    items: items.filter((item) => item.kind === kind),
  })).filter((section) => section.items.length > 0);
}

const MAX_NAMED = 5;

function named(repositories: Coverage[], describe = ({ repository }: Coverage) => repository): string {
  const more = repositories.length - MAX_NAMED;
  return repositories.slice(0, MAX_NAMED).map(describe).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

/** What the list may be missing. With none of these, an empty list means that nothing needs a person. */
export function gapsIn({ repositories }: Pick<Inbox, 'repositories'>): string[] {
  const howToLook = 'The daily run does that, and so does `repokeeper stale OWNER/NAME --apply`.';
  if (repositories.length === 0)
    return [`Repokeeper has not looked at any repository's open items yet. ${howToLook}`];
  const never = repositories.filter(({ lookedAtMs }) => lookedAtMs === undefined);
  const behind = repositories.filter(({ isBehind, lookedAtMs }) => isBehind && lookedAtMs !== undefined);
  const dated = ({ repository, lookedAtMs = 0 }: Coverage) => `${repository} since ${dayOf(lookedAtMs)}`;
  const unlisted = repositories.reduce((sum, one) => sum + one.unlisted, 0);
  return [
    never.length > 0 &&
      `Repokeeper has not looked at all the open items of ${named(never)} yet. ${howToLook}`,
    behind.length > 0 && `Repokeeper has not looked at ${named(behind, dated)}.`,
    unlisted > 0 && `Up to ${formatCount(unlisted)} less urgent items are not listed.`,
  ].filter((gap) => gap !== false);
}
