/** The steps that the stale rules can take on an item, and their effects. */
import type { Config } from '../../config/schema.ts';
import type { Effect, EffectOf } from '../../core/effect.ts';
import { digest } from '../../core/hash.ts';
import type { ItemRecord } from '../../core/item-record.ts';
import { marker, markersIn } from '../../core/marker.ts';
import { noticeKey, parseNoticeKey } from '../../countdown.ts';
import {
  hasName,
  isOurLabel,
  isPerson,
  lastLabelEvent,
  wasClosedByUs,
  type Conversation,
  type ItemEvent,
} from '../../core/subject.ts';
import { DAY_MS, dayOf } from '../../core/time.ts';
import type { Policy } from './exemptions.ts';
import { headOf, type PostedNotice } from './history.ts';
import { warningText } from './messages.ts';
import type { Exchange, Reading } from './reading.ts';
import type { Turn } from './turn.ts';

export interface Assessment {
  action: 'none' | 'warn' | 'close' | 'unmark' | 'waiting-on-maintainers';
  reason: string;
  effects: Effect[];
  /** The comment that a warning or a close rests on. The same key means the same step. */
  key?: string;
  /** The day announced for its closing. */
  closesOn?: string;
  /** Set whenever it waits on maintainers, exempt or not. */
  waiting?: Pick<Turn & { of: 'maintainers' }, 'why' | 'reason' | 'sinceMs'>;
  /** Spared because it was handed to a person or may be confidential. Its record may clear it. */
  isForPerson?: boolean;
  /** The model must read this first. Until then the rest is what the rules alone make of the item. */
  toRead?: Exchange;
}

export interface Case extends Conversation {
  config: Config;
  nowMs: number;
  record?: ItemRecord;
  hasModel?: boolean;
  reading?: Reading;
}

const CLOSING_KEY = 'closing/';
/** Marks a warning that rests on a model's reading, so that a run with an empty store does not lift it. */
export const READ_KEY = 'turn/read';

export const none = (reason: string): Assessment => ({ action: 'none', reason, effects: [] });

/** Another installation's running warning, such as the App's when this run has only a token. It closes nothing here. */
function foreignWarning({ events, nowMs }: Case, quietSinceMs: number): ItemEvent | undefined {
  return events.findLast(({ actor, atMs, body = '' }) => {
    if (!actor?.isBot || actor.isUs || atMs < quietSinceMs) return false;
    const notices = markersIn(body).map(parseNoticeKey);
    return notices.some((notice) => notice?.kind === 'stale' && dayOf(nowMs) <= (notice.closesOn ?? ''));
  });
}

export function warn(subject: Case, policy: Policy, quietSinceMs: number, turn: Turn): Assessment {
  const { item, events, config, nowMs, record } = subject;
  const id = `${digest(quietSinceMs).slice(0, 10)}.${headOf(subject)}`;
  const visible = new Set(events.flatMap((event) => event.markers));
  const posted = Object.keys(record?.posted ?? {});
  if (posted.some((key) => parseNoticeKey(key)?.id === id && !visible.has(key))) {
    return none('its warning was withdrawn, and nothing has happened since');
  }
  const foreign = foreignWarning(subject, quietSinceMs);
  if (foreign) return none(`${foreign.actor?.login} has warned already`);

  const owed = turn.of === 'author' ? turn : undefined;
  // A conflict can arise long after the last activity. Its author still gets the whole period.
  const periodEndsMs = Math.min(owed?.sinceMs ?? 0, nowMs) + policy.warnAfterDays * DAY_MS;
  const closesOn = policy.close
    ? dayOf(Math.max(nowMs, periodEndsMs) + policy.closeAfterDays * DAY_MS)
    : undefined;
  const key = noticeKey({ kind: 'stale', id, closesOn });
  const text = warningText(item, policy, closesOn, owed?.reason);
  const effects: Effect[] = [
    { type: 'labels', add: [config.labels.stale], remove: [] },
    {
      type: 'comment',
      key,
      body: owed?.why === 'read' ? `${text}\n\n${marker(READ_KEY)}` : text,
      mode: 'once',
    },
  ];
  const quiet = `quiet for ${Math.floor((nowMs - quietSinceMs) / DAY_MS)} days`;
  const reason = owed ? `waits on its author for ${owed.reason}, ${quiet}` : quiet;
  return { action: 'warn', reason, key, closesOn, effects };
}

export function closeIfDue(
  { config, nowMs }: Case,
  notice: PostedNotice,
  graceDays: number,
  body: string,
): Assessment {
  if (!notice.closesOn) return none('its notice announced no closing date');
  const byConfig = dayOf(notice.event.atMs + graceDays * DAY_MS);
  const closesOn = byConfig > notice.closesOn ? byConfig : notice.closesOn;
  if (dayOf(nowMs) < closesOn) return { ...none(`closes on ${closesOn}`), closesOn };
  // One key for each notice: however often a close is tried, its comment is posted once.
  const key = `${CLOSING_KEY}${notice.id}/${notice.closesOn}`;
  const effects: Effect[] = [];
  if (config.stale.closedLabel) effects.push({ type: 'labels', add: [config.stale.closedLabel], remove: [] });
  if (body.trim()) effects.push({ type: 'comment', key, body, mode: 'once' });
  effects.push({ type: 'close', reason: 'not_planned' });
  const reason = `no answer to the notice of ${dayOf(notice.event.atMs)}`;
  return { action: 'close', reason, key, closesOn, effects };
}

const removal = (...remove: string[]): EffectOf<'labels'> => ({ type: 'labels', add: [], remove });

/** A label that someone else put on is theirs to take off. */
export function unmark(subject: Case, label: string, reason: string): Assessment | undefined {
  if (lastLabelEvent(subject, label)?.actor?.isUs === false) return undefined;
  return { action: 'unmark', reason, effects: [removal(label)] };
}

/** Our labels say that a clock is running, which is untrue once someone else has closed or merged the item. */
export function afterClosing(subject: Case): Assessment {
  const { stale, autoClose, needsInfo } = subject.config.labels;
  const remove = [stale, autoClose, needsInfo].filter((label) => isOurLabel(subject, label));
  if (remove.length === 0 || wasClosedByUs(subject)) return none('closed');
  return { action: 'unmark', reason: 'someone else closed it', effects: [removal(...remove)] };
}

/** An item that stays open should not say that it is closed, nor ask for details that have come. */
export function withLeftovers(subject: Case, assessment: Assessment, turn: Turn): Assessment {
  const { events, config } = subject;
  if (assessment.action === 'warn') return assessment;
  const effects: Effect[] = [];
  const { closedLabel } = config.stale;
  if (closedLabel && isOurLabel(subject, closedLabel)) effects.push(removal(closedLabel));
  const last = events.findLast(
    ({ kind, markers }) => kind === 'closed' || markers.some((key) => key.startsWith(CLOSING_KEY)),
  );
  if (last?.kind === 'commented' && last.id) effects.push({ type: 'delete-comment', commentId: last.id });
  const isAnswered = turn.why === 'answered' && followsHandSetNeedsInfo(subject, turn.event);
  if (isAnswered) effects.push({ ...removal(config.labels.needsInfo), whoeverAdded: true });
  if (effects.length === 0) return assessment;
  const reason =
    assessment.action === 'unmark' ? assessment.reason : isAnswered ? turn.reason : 'it stays open';
  return { action: 'unmark', reason, effects: [...effects, ...assessment.effects] };
}

/** Whether a person put `needs-info` on before this answer. Triage takes off the one that it set. */
function followsHandSetNeedsInfo(subject: Case, answer: ItemEvent | undefined): boolean {
  const labelled = handSetNeedsInfo(subject);
  return Boolean(labelled && answer && subject.events.indexOf(labelled) < subject.events.indexOf(answer));
}

export function handSetNeedsInfo(subject: Conversation & Pick<Case, 'config'>): ItemEvent | undefined {
  const label = subject.config.labels.needsInfo;
  const last = hasName(subject.item.labels, label) ? lastLabelEvent(subject, label) : undefined;
  return last?.kind === 'labeled' && isPerson(last.actor) ? last : undefined;
}
