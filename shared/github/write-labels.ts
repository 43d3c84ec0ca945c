import type { Change, EffectOf } from '../core/effect.ts';
import { hasName, isOurLabel, sameName, wasRemovedByOthers } from '../core/subject.ts';
import { orUndefinedIfMissing } from './errors.ts';
import { type WriteTarget, write } from './write-target.ts';

/** Adds and removes one by one. Setting the whole list would wipe what a person added a moment ago. */
export async function ensureLabels(target: WriteTarget, effect: EffectOf<'labels'>): Promise<Change[]> {
  const { add, remove, whoeverAdded } = effect;
  const { conversation } = target;
  const present = conversation.item.labels;
  const outdated = present.filter(
    (label) =>
      hasName(remove, label) && !hasName(add, label) && (whoeverAdded || isOurLabel(conversation, label)),
  );
  const missing = add.filter((label) => !hasName(present, label) && !wasRemovedByOthers(conversation, label));

  for (const name of outdated)
    await orUndefinedIfMissing(write(target, 'DELETE /issues/{issue_number}/labels/{name}', { name }));
  if (missing.length > 0) await write(target, 'POST /issues/{issue_number}/labels', { labels: missing });
  return [
    ...outdated.map((label) => ({ type: 'label-removed' as const, label })),
    ...missing.map((label) => ({ type: 'label-added' as const, label })),
  ];
}

export async function ensureAssigned(target: WriteTarget, { logins }: EffectOf<'assign'>): Promise<Change[]> {
  const { item, events } = target.conversation;
  const wasUnassigned = (login: string) =>
    events.some((event) => event.kind === 'unassigned' && sameName(event.assignee, login));
  const wanted = logins.filter((login) => !hasName(item.assignees, login) && !wasUnassigned(login));
  if (wanted.length === 0) return [];
  const { data } = await write(target, 'POST /issues/{issue_number}/assignees', { assignees: wanted });
  // GitHub drops an assignee it does not allow, and still answers 201.
  const assigned = (data.assignees ?? []).map((user) => user.login);
  return wanted.filter((login) => hasName(assigned, login)).map((login) => ({ type: 'assigned', login }));
}
