import type { Config } from '../../config/schema.ts';
import { closingReferences } from '../../text/closing-references.ts';
import { hasName, sameName, type Conversation, type Item } from '../../core/subject.ts';
import { dayOf } from '../../core/time.ts';
import { wordsOf } from '../../config/labels.ts';

export type Policy = Config['stale']['issues'];

const KEEPS =
  /\b(confirmed|reproducible|reproduced|has repro\w*|security|pinned|keep open|(no|never|not) stale)\b/;
const NEGATED = /\b(no|not|non|un|cannot|can t|cant|needs?|to be|unable to)\b.{0,8}\b(confirm|repro)/;

function isListed(list: string[], name: string): boolean {
  return list.includes('*') || hasName(list, name);
}

function linkedFix({ item, events }: Conversation): string | undefined {
  const home = /\/([^/]+\/[^/]+)\/issues\/\d+$/.exec(item.url)?.[1];
  for (const { source } of events) {
    if (!source?.isPullRequest || !source.isOpen) continue;
    const repository = home ?? source.repository ?? '';
    // A bare `#12` in another repository is that repository's own issue.
    const isForeign = source.repository && !sameName(source.repository, repository);
    const text = isForeign ? source.body.replace(/(?<![\w.-])#/g, '') : source.body;
    if (closingReferences(text, repository).includes(item.number)) return `#${source.number} will close it`;
  }
  // The timeline does not say which pull request was linked by hand, or whether it is still open.
  const links = (kind: string) => events.filter((event) => event.kind === kind).length;
  return links('connected') > links('disconnected') ? 'a pull request is linked to it' : undefined;
}

/** Why the item is never warned or closed, if it is not. */
export function exemptionOf(conversation: Conversation, config: Config, policy?: Policy): string | undefined {
  const { item } = conversation;
  const { exempt } = config.stale;
  // Loosely, so that `help-wanted` protects `help wanted` even before the mismatch has been reported.
  const listed = [...exempt.labels, ...(policy?.exemptLabels ?? [])].map(wordsOf);
  const label = item.labels.find((name) => {
    const words = wordsOf(name);
    const isConfirmed =
      sameName(name, config.labels.readyForCode) || (KEEPS.test(words) && !NEGATED.test(words));
    return listed.includes(words) || (exempt.confirmed && isConfirmed);
  });
  if (label) return `labelled "${label}"`;
  if (item.isDraft && exempt.drafts) return 'a draft';
  if (item.milestone && isListed(exempt.milestones, item.milestone))
    return `in milestone "${item.milestone}"`;
  const assignee = item.assignees.find((login) => isListed(exempt.assignees, login));
  if (assignee) return `assigned to ${assignee}`;
  if (hasName(exempt.authors, item.author.login)) return `opened by ${item.author.login}`;
  if (exempt.thumbsUp > 0 && item.thumbsUp >= exempt.thumbsUp) return `${item.thumbsUp} thumbs-up`;
  if (exempt.createdBefore && dayOf(item.createdAtMs) < exempt.createdBefore) {
    return `opened before ${exempt.createdBefore}`;
  }
  return exempt.linkedFix && !item.isPullRequest ? linkedFix(conversation) : undefined;
}

export function isSelected({ labels }: Item, { onlyLabels, anyOfLabels }: Policy): boolean {
  const has = (name: string) => hasName(labels, name);
  return onlyLabels.every(has) && (anyOfLabels.length === 0 || anyOfLabels.some(has));
}
