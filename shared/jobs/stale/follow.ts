/** An item's assessment as far as we may act on it, and what the item needs of a maintainer. Pure. */
import type { Config } from '../../config/schema.ts';
import { UNEXPLAINED_HANDOVER, type Attention } from '../../core/attention.ts';
import {
  hasName,
  isIgnored,
  isMaintainer,
  isPerson,
  lastLabelEvent,
  hasSecurityLabel,
  type Conversation,
} from '../../core/subject.ts';
import { dayOf } from '../../core/time.ts';
import { pendingClosing } from '../../similar/closing.ts';
import { assess, type Known } from './assess.ts';
import { isRegressionLabel } from './definition.ts';
import { isFromPerson, isSpeech } from './history.ts';
import { none, type Assessment } from './steps.ts';
import { PRIVILEGED, rolesIn } from './turn.ts';

export interface Followed extends Assessment {
  attention?: Attention;
}

export interface Circumstances extends Known {
  forced?: boolean;
  /** By its comments, since this store may never have seen a maintainer's `ignore`. */
  isToldToIgnore?: boolean;
}

const KINDS_BY_TURN: Partial<Record<string, Attention['kind']>> = {
  approved: 'approved',
  endorsed: 'approved',
  answered: 'answered',
  unanswered: 'unanswered',
};

/** When a maintainer last spoke or sorted the item. A command to us deals with nothing yet. */
export function lastHandledAtMs(conversation: Conversation): number | undefined {
  const roleOf = rolesIn(conversation);
  return conversation.events.findLast((event) => {
    if (!isFromPerson(event) || event.body?.trimStart().startsWith('/repokeeper')) return false;
    const isSorted = PRIVILEGED.has(event.kind) && roleOf(event) === 'maintainer';
    return isSorted || (isSpeech(event) && (roleOf(event) === 'maintainer' || isMaintainer(event.actor)));
  })?.atMs;
}

function urgencyOf(conversation: Conversation, config: Config, { record }: Known): Attention | undefined {
  const { labels, createdAtMs, isPullRequest } = conversation.item;
  if (record?.confidential)
    return { kind: 'vulnerability', reason: 'it may report a vulnerability', sinceMs: createdAtMs };
  const security = labels.find((label) => hasSecurityLabel([label]));
  const isUnexplained = !isPullRequest && !record?.jobs.triage && hasName(labels, config.labels.needsHuman);
  if (isUnexplained && !security)
    return { kind: 'stuck', reason: UNEXPLAINED_HANDOVER, sinceMs: createdAtMs };
  const label = security ?? labels.find(isRegressionLabel);
  if (!label) return undefined;
  const sinceMs = lastLabelEvent(conversation, label)?.atMs ?? createdAtMs;
  return { kind: security ? 'vulnerability' : 'regression', reason: `labelled "${label}"`, sinceMs };
}

/** An announced close, unless the item has something more urgent. */
export function closingOn(day: string, sinceMs: number, other?: Attention): Attention {
  if (other?.kind === 'vulnerability' || other?.kind === 'regression') return other;
  return { kind: 'closing', reason: `closes on ${day}`, sinceMs };
}

function attentionTo(
  conversation: Conversation,
  { action, closesOn, waiting }: Assessment,
  urgent: Attention | undefined,
  config: Config,
  nowMs: number,
): Attention | undefined {
  const { item, events } = conversation;
  const asDuplicate = pendingClosing(conversation, config, nowMs);
  // A warning that is only due has announced nothing.
  const day = asDuplicate ? dayOf(asDuplicate.dueAtMs) : action !== 'warn' && closesOn;
  if (day && config.mode === 'live')
    return closingOn(day, events.findLast(({ markers }) => markers.length > 0)?.atMs ?? nowMs, urgent);

  const kind = waiting && KINDS_BY_TURN[waiting.why];
  // Nobody waits for an answer to a bot's item, and a maintainer's own issue is a note to themselves.
  const awaitsAnswer = isPerson(item.author) && (item.isPullRequest || !isMaintainer(item.author));
  if (urgent || !kind || item.isDraft || (kind !== 'approved' && !awaitsAnswer)) return urgent;
  return { kind, reason: waiting.reason, sinceMs: waiting.sinceMs };
}

export function follow(
  conversation: Conversation,
  config: Config,
  nowMs: number,
  { forced, isToldToIgnore, ...known }: Circumstances,
): Followed {
  const { item } = conversation;
  const urgent = item.isOpen ? urgencyOf(conversation, config, known) : undefined;
  if (!forced && (isToldToIgnore || known.record?.ignored || isIgnored(item, config.ignore))) {
    return { ...none('ignored'), attention: urgent?.kind === 'vulnerability' ? urgent : undefined };
  }
  if (item.isLocked) return { ...none('It is locked.'), attention: urgent };
  const assessed = assess(conversation, config, nowMs, known);
  const allowed = config.stale.enabled
    ? assessed
    : { ...none('the stale job is turned off'), waiting: assessed.waiting };
  return {
    ...allowed,
    attention: item.isOpen ? attentionTo(conversation, allowed, urgent, config, nowMs) : undefined,
  };
}
