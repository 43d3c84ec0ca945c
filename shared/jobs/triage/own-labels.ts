/** The repository's own labels: which the model may choose from, and which of its choices are applied. */
import { labelMatcher } from '../../config/labels.ts';
import type { Config } from '../../config/schema.ts';
import type { Effect } from '../../core/effect.ts';
import { getOrInsert } from '../../core/lists.ts';
import {
  hasName,
  lastLabelEvent,
  sameName,
  hasSecurityLabel,
  type Conversation,
} from '../../core/subject.ts';
import { HOUR_MS } from '../../core/time.ts';
import type { Label } from '../../github/reads.ts';
import type { Decision } from './history.ts';
import { isChosenByOthers } from './labels.ts';

/** About 1,500 tokens at most. */
const MAX_CHOICES = 80;
const MAX_APPLIED = 4;

/** Only those on the allow-list, since a label can start automation. Never one that changes what we do ourselves. */
export function labelChoices(existing: Label[], config: Config): Label[] {
  const { triage, labels, ignore } = config;
  const isAllowed = labelMatcher(triage.allowedLabels);
  const reserved = [...Object.values(labels), ...ignore.labels, triage.needsTriageLabel];
  const allowed = existing.filter(
    ({ name }) => isAllowed(name) && !hasName(reserved, name) && !hasSecurityLabel([name]),
  );
  // The groups take turns, so that a hundred areas do not crowd out the priorities.
  const groups = new Map<string | undefined, Label[]>();
  const turns = allowed.map((label) => ({
    label,
    turn: getOrInsert(groups, groupsOf(label.name)[0], () => []).push(label),
  }));
  const kept = turns.sort((first, second) => first.turn - second.turn).slice(0, MAX_CHOICES);
  return allowed.filter((label) => kept.some((one) => one.label === label));
}

/**
 * `area` for `area/cli` or `area: cli`, `p` for `P1`. Plain words may name their group at either end, as in
 * `priority-low` and `low priority`.
 */
function groupsOf(label: string): string[] {
  const name = label.toLowerCase();
  const prefix = /^[^/:]+(?=[/:])|^[a-z](?=-|\d+\b)/.exec(name)?.[0];
  if (prefix) return [prefix];
  const [first, ...rest] = name.match(/[\p{L}\d]+/gu) ?? [];
  return first && rest.length > 0 ? [first, `… ${rest.at(-1)}`] : [name];
}

/** An issue gets one label of a group. */
export function inGroupOf(label: string, names: string[]): string[] {
  const groups = groupsOf(label);
  return names.filter((name) => groupsOf(name).some((group) => groups.includes(group)));
}

/** `replaced` are the others of their groups. A group in which a person has chosen is left alone. */
export function chosenLabels(
  proposed: string[],
  existing: Label[],
  conversation: Conversation,
  config: Config,
) {
  const choices = labelChoices(existing, config).map(({ name }) => name);
  const all = existing.map(({ name }) => name);
  const valid = proposed.flatMap((label) => choices.find((name) => sameName(name, label)) ?? []);
  const wanted = [...new Set(valid)]
    .filter((label) => inGroupOf(label, valid)[0] === label)
    .filter((label) => !isChosenByOthers(conversation, inGroupOf(label, all)))
    .slice(0, MAX_APPLIED);
  return { wanted, replaced: wanted.flatMap((label) => inGroupOf(label, choices)) };
}

/** Taken off once. Whoever puts it back wants a person to look. */
export function needsTriageRemoval({ item, events }: Conversation, { triage }: Config): Effect[] {
  const label = triage.needsTriageLabel;
  const wasRemoved = events.some((event) => event.kind === 'unlabeled' && sameName(event.label, label));
  return hasName(item.labels, label) && !wasRemoved
    ? [{ type: 'labels', add: [], remove: [label], whoeverAdded: true }]
    : [];
}

/** A workflow that labels each new issue may be slower than we are. A label that is set later is meant. */
export function lateNeedsTriageRemoval(
  decision: Decision | undefined,
  conversation: Conversation,
  config: Config,
): Effect[] {
  const added = lastLabelEvent(conversation, config.triage.needsTriageLabel);
  const cameWithIssue = added?.actor?.isBot && added.atMs - conversation.item.createdAtMs < HOUR_MS;
  const isAccepted = decision?.state === 'TRIAGED' && decision.engine === 'model';
  return cameWithIssue && isAccepted ? needsTriageRemoval(conversation, config) : [];
}
