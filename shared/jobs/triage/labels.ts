/** Turns the labels that a verdict calls for into a change that overrules no person. */
import type { Config } from '../../config/schema.ts';
import type { Effect } from '../../core/effect.ts';
import { hasName, isOurLabel, wasRemovedByOthers, type Conversation } from '../../core/subject.ts';
import type { Effort } from './result.ts';

export function effortLabels({ labels }: Config): Record<Effort, string> {
  return { SMALL: labels.effortSmall, MEDIUM: labels.effortMedium, LARGE: labels.effortLarge };
}

/** The effort and team labels. An issue has one of each group. */
export function groupedLabels(config: Config): string[] {
  return [...Object.values(effortLabels(config)), ...config.triage.teams.map(({ label }) => label)];
}

/** Someone else has chosen from a group of which an issue has one, or has turned down our choice. */
export function isChosenByOthers(conversation: Conversation, group: string[]): boolean {
  return group.some(
    (label) =>
      wasRemovedByOthers(conversation, label) ||
      (hasName(conversation.item.labels, label) && !isOurLabel(conversation, label)),
  );
}

/** Every label that a triage sets, and so every one that a later triage may find outdated. */
export function triageLabels(config: Config): string[] {
  const { autoClose, needsInfo, needsHuman, bug, feature, question, readyForCode } = config.labels;
  return [autoClose, needsInfo, needsHuman, bug, feature, question, readyForCode, ...groupedLabels(config)];
}

/** Adds what is wanted and missing, and takes off those of `managed` that are ours and not wanted. */
export function labelEffects(conversation: Conversation, wanted: string[], managed: string[]): Effect[] {
  const add = wanted.filter(
    (label) => label && !hasName(conversation.item.labels, label) && !wasRemovedByOthers(conversation, label),
  );
  const remove = managed.filter((label) => !hasName(wanted, label) && isOurLabel(conversation, label));
  return add.length + remove.length > 0 ? [{ type: 'labels', add, remove }] : [];
}
