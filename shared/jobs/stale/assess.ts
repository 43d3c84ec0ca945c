/** The stale rules: a pure function from one item's state to what is due. */
import { mayBeConfidential } from '../../confidential.ts';
import type { Config } from '../../config/schema.ts';
import { hasName, lastLabelEvent, type Conversation } from '../../core/subject.ts';
import { DAY_MS } from '../../core/time.ts';
import { exemptionOf, isSelected, type Policy } from './exemptions.ts';
import { inOrder, isActivity, isRemoval, lastNotice, type PostedNotice } from './history.ts';
import { exchangeOf, turnAfter, type Exchange } from './reading.ts';
import {
  afterClosing,
  closeIfDue,
  handSetNeedsInfo,
  none,
  READ_KEY,
  unmark,
  warn,
  withLeftovers,
  type Assessment,
  type Case,
} from './steps.ts';
import { whoseTurn, type Turn } from './turn.ts';

export type Known = Pick<Case, 'record' | 'hasModel' | 'reading'>;

export function assess(
  conversation: Conversation,
  config: Config,
  nowMs: number,
  known: Known = {},
): Assessment {
  const { item } = conversation;
  const { record } = known;
  const subject = { ...inOrder(withEdits(conversation, config, known)), config, nowMs, ...known };
  if (!item.isOpen) return afterClosing(subject);

  const byRules = whoseTurn(subject, config);
  const { turn, unread } = withReading(subject, byRules);
  const step = assessAutoClose(subject) ?? assessInactivity(subject, turn, unread);
  if (step.action === 'close') {
    // Without GraphQL, an edit that answers us shows nowhere but in what triage reads.
    const { triage } = record?.jobs ?? {};
    return triage?.attempt || triage?.deferred ? none('triage has yet to read the latest change') : step;
  }
  const assessment = withLeftovers(subject, step, byRules);
  if (turn.of === 'author' || step.closesOn) return assessment;
  // A conflict has no date.
  const sinceMs = Number.isFinite(turn.sinceMs) ? turn.sinceMs : item.updatedAtMs;
  return { ...assessment, waiting: { why: turn.why, reason: turn.reason, sinceMs } };
}

/** Triage that ran after our warning was prompted by a change, such as an edited description. */
function withEdits(conversation: Conversation, config: Config, { record }: Known): Conversation {
  const { item, events } = conversation;
  const atMs = record?.jobs.triage?.finished?.atMs;
  const warning = lastNotice(conversation, 'stale');
  if (!atMs || !warning || atMs <= warning.event.atMs) return conversation;
  // It may only have been late. That is enough to lift our warning, but not a maintainer's label.
  const kind = handSetNeedsInfo({ ...conversation, config }) ? 'retriaged' : 'edited';
  return { item, events: [...events, { kind, atMs, actor: item.author, markers: [] }] };
}

function standingWarning(subject: Case): PostedNotice | undefined {
  const warning = lastNotice(subject, 'stale');
  return warning && stands(subject, warning, subject.config.labels.stale) ? warning : undefined;
}

/** The turn as the model read it, or as the rules give it together with what the model has yet to read. */
function withReading(subject: Case, turn: Turn): { turn: Turn; unread?: Exchange } {
  const warning = standingWarning(subject);
  const wasRead = warning?.event.markers.includes(READ_KEY);
  const exchange = subject.hasModel || subject.reading || wasRead ? exchangeOf(subject, turn) : undefined;
  if (!exchange) return { turn };
  if (subject.reading?.key === exchange.key) return { turn: turnAfter(turn, subject.reading) };
  if (wasRead) return { turn: turnAfter(turn, { waitsOnAuthor: true }) };
  return { turn, unread: subject.hasModel ? exchange : undefined };
}

function assessAutoClose(subject: Case): Assessment | undefined {
  const { item, config } = subject;
  const label = config.labels.autoClose;
  const notice = lastNotice(subject, 'auto-close');
  if (!notice || !hasName(item.labels, label)) return undefined;
  const exemption = exemptionOf(subject, config);
  if (exemption) return unmark(subject, label, `exempt: ${exemption}`);
  if (!stands(subject, notice, label)) return unmark(subject, label, 'someone objected');
  if (needsPerson(subject)) return undefined;
  return closeIfDue(subject, notice, config.stale.autoCloseDays, config.stale.autoCloseText);
}

function needsPerson({ item, record, config }: Case): boolean {
  return hasName(item.labels, config.labels.needsHuman) || mayBeConfidential(item, record, config);
}

/** When details were last asked for, by our question or by a person's label. */
function detailsAskedAtMs(subject: Case): number | undefined {
  if (!hasName(subject.item.labels, subject.config.labels.needsInfo)) return undefined;
  const times = [lastNotice(subject, 'needs-info')?.event, handSetNeedsInfo(subject)].flatMap(
    (event) => event?.atMs ?? [],
  );
  return times.length > 0 ? Math.max(...times) : undefined;
}

function policyOf({ item, config: { stale } }: Case, needsDetails: boolean): Policy {
  if (item.isPullRequest) return stale.pullRequests;
  if (needsDetails) return stale.needsInfo;
  return { ...stale.issues, enabled: stale.issues.enabled ?? stale.waitingOnMaintainers === 'close' };
}

function assessInactivity(subject: Case, turn: Turn, unread: Exchange | undefined): Assessment {
  const { item, events, config, nowMs } = subject;
  const label = config.labels.stale;
  const askedAtMs = detailsAskedAtMs(subject);
  const policy = policyOf(subject, askedAtMs !== undefined);
  const exemption = exemptionOf(subject, config, policy);
  const activityMs = events.findLast(
    (event) => isActivity(event, item, label) || isRemoval(event, label),
  )?.atMs;
  // A person's label is a request, and starts the period as a comment would.
  const requestedAtMs = turn.why === 'label' ? turn.sinceMs : 0;
  const quietSinceMs = Math.max(item.createdAtMs, activityMs ?? 0, askedAtMs ?? 0, requestedAtMs);
  const quietDays = Math.max(0, Math.floor((nowMs - quietSinceMs) / DAY_MS));
  const warning = standingWarning(subject);
  const heedsTurn = config.stale.waitingOnMaintainers === 'list';
  const isForPerson = needsPerson(subject);
  const isClosable = policy.enabled && !exemption && isSelected(item, policy) && !isForPerson;

  let spared: Assessment | undefined;
  if (isForPerson) {
    spared = { ...waitsOnMaintainers('needs a person'), isForPerson };
  } else if (exemption && (item.isDraft || !item.isPullRequest)) {
    spared = none(`exempt: ${exemption}`);
  } else if (turn.of === 'maintainers' && (heedsTurn || !policy.enabled)) {
    spared = waitsOnMaintainers(turn.reason);
  } else if (exemption) {
    spared = none(`exempt: ${exemption}`);
  } else if (!policy.enabled) {
    spared = none('closing is off for this kind of item');
  } else if (!isClosable) {
    spared = none('lacks the labels that select an item');
  } else if (!warning && quietDays < policy.warnAfterDays) {
    spared = none(`quiet for ${quietDays} of ${policy.warnAfterDays} days`);
  }

  const markedAtMs = lastLabelEvent(subject, label)?.atMs ?? lastNotice(subject, 'stale')?.event.atMs;
  let step: Assessment | undefined;
  if (hasName(item.labels, label) && markedAtMs !== undefined) {
    // A label with no standing warning and no activity since belongs to a warning that was cut short.
    const wasAnswered = !warning && quietSinceMs >= markedAtMs;
    const reason = wasAnswered ? 'there was activity after the warning' : spared?.reason;
    step = reason ? unmark(subject, label, reason) : undefined;
  }
  step ??= spared;
  if (warning && !policy.close) step ??= none('warned, and closing is off');
  if (warning?.closesOn) step ??= closeIfDue(subject, warning, policy.closeAfterDays, policy.closing);
  step ??= warn(subject, policy, quietSinceMs, turn);

  const isDue = warning
    ? step.action === 'close'
    : quietDays >= policy.warnAfterDays && step.action !== 'none';
  return isDue && isClosable && heedsTurn ? { ...step, toRead: unread } : step;
}

function waitsOnMaintainers(reason: string): Assessment {
  return { action: 'waiting-on-maintainers', reason, effects: [] };
}

/** A notice stands until a person answers it, gives it a thumbs-down, or its label comes off. */
function stands(subject: Case, notice: PostedNotice, label: string): boolean {
  const { item, events, config } = subject;
  const later = events.slice(notice.index + 1);
  if (later.some((event) => isActivity(event, item, config.labels.stale) || isRemoval(event, label)))
    return false;
  if (notice.kind === 'auto-close') return !notice.event.thumbsDown;
  // We never put back a label that someone took off, so a later warning stands without it.
  return !label || hasName(item.labels, label) || lastLabelEvent(subject, label)?.kind === 'unlabeled';
}
