/**
 * With a personal token we write as its holder. A comment is then ours by its marker, but a label or a close has
 * no marker: it is the holder's unless our log, or a notice that announced it, shows otherwise.
 */
import type { Change, Effect } from '../core/effect.ts';
import { readRecord } from '../core/item-record.ts';
import { NOTICE_KINDS, parseNoticeKey } from '../countdown.ts';
import { readRunsOf } from '../core/run-record.ts';
import { hasName, sameName, type ItemEvent, type Conversation } from '../core/subject.ts';
import { MINUTE_MS, SECOND_MS } from '../core/time.ts';
import type { Repository, RepositoryClient } from './repository.ts';

/** Allows for a clock that differs from GitHub's, and for the pause between two writes. */
const SLACK_MS = MINUTE_MS;

/** A change of ours, and when it was made. */
export interface LoggedWrite {
  change: Change;
  fromMs: number;
  toMs: number;
  /** GitHub confirmed it. It can then be older than `fromMs`: a run also logs what a crashed one had done. */
  isConfirmed?: boolean;
}

const TIMELINE_KINDS: Partial<Record<Change['type'], string>> = {
  'label-added': 'labeled',
  'label-removed': 'unlabeled',
  assigned: 'assigned',
  closed: 'closed',
  reopened: 'reopened',
  'comment-deleted': 'comment_deleted',
  'review-dismissed': 'review_dismissed',
};

function intendedChanges(effect: Effect): Change[] {
  if (effect.type === 'close') return [{ type: 'closed' }];
  if (effect.type === 'reopen') return [{ type: 'reopened' }];
  if (effect.type === 'assign') return effect.logins.map((login) => ({ type: 'assigned', login }));
  if (effect.type !== 'labels') return [];
  return [
    ...effect.add.map((label) => ({ type: 'label-added' as const, label })),
    ...effect.remove.map((label) => ({ type: 'label-removed' as const, label })),
  ];
}

const WORKFLOW_LOGIN = 'github-actions[bot]';

/**
 * An App's account is ours alone. All workflows share one and seldom have our log, so there we ask for proof
 * only of the labels that a comment of ours announces, which are also those that other workflows set.
 */
export function isProvenByAccount(botLogin: string, kind: string, label = ''): boolean {
  if (!botLogin.endsWith('[bot]') || /commented|reviewed/.test(kind)) return false;
  return botLogin !== WORKFLOW_LOGIN || kind !== 'labeled' || !hasName(NOTICE_KINDS, label);
}

/** Empty for an App's account, which is proof enough. */
export async function readWriteLog(
  { store, id, botLogin }: RepositoryClient & Partial<Repository>,
  number: number,
): Promise<LoggedWrite[]> {
  const isApp = botLogin.endsWith('[bot]') && botLogin !== WORKFLOW_LOGIN;
  if (!store || id === undefined || !botLogin || isApp) return [];
  const log: LoggedWrite[] = [];
  // The record first: a run that ends meanwhile moves its changes from there to the run logs.
  const record = await readRecord(store, id, number);
  for (const run of await readRunsOf(store, id, number)) {
    const span = { fromMs: run.startedAtMs - SLACK_MS, toMs: run.finishedAtMs + SLACK_MS };
    log.push(...run.changes.map((change) => ({ change, ...span, isConfirmed: true })));
  }
  // A plan is saved before its first write, so it also covers a write whose answer was lost.
  for (const { attempt } of Object.values(record?.jobs ?? {})) {
    const span = { fromMs: (attempt?.plannedAtMs ?? 0) - SECOND_MS, toMs: Infinity };
    log.push(
      ...(attempt?.plan?.effects.flatMap(intendedChanges) ?? []).map((change) => ({ change, ...span })),
    );
  }
  return log;
}

const LABELS_BY_KEY = Object.entries({
  'decided/TRIAGED/model/': 'ready-for-code',
  'question/': 'needs-info',
});

/** What we do along with a comment: a label, under its default name, just before it, or a close just after. */
function writesAnnouncedBy(key: string, atMs: number): LoggedWrite[] {
  if (/^(closing|duplicate-closed)\//.test(key))
    return [{ change: { type: 'closed' }, fromMs: atMs, toMs: atMs + SLACK_MS }];
  const label = LABELS_BY_KEY.find(([start]) => key.startsWith(start))?.[1] ?? parseNoticeKey(key)?.kind;
  return label ? [{ change: { type: 'label-added', label }, fromMs: atMs - SLACK_MS, toMs: atMs }] : [];
}

/** Stands in for a log that has expired or was never kept, as in a workflow. */
function announcedWrites(events: ItemEvent[], log: LoggedWrite[]): LoggedWrite[] {
  const loggedKeys = new Set(log.flatMap(({ change }) => ('key' in change ? change.key : [])));
  return events
    .filter(({ markers }) => !markers.some((key) => loggedKeys.has(key)))
    .flatMap(({ markers, atMs }) => markers.flatMap((key) => writesAnnouncedBy(key, atMs)));
}

function shows(event: ItemEvent, change: Change): boolean {
  if (event.kind !== TIMELINE_KINDS[change.type]) return false;
  if ('label' in change) return sameName(event.label, change.label);
  return !('login' in change) || sameName(event.assignee, change.login);
}

/**
 * Reads from the timeline the changes that an interrupted attempt made but did not record.
 * Without this, `undo` would miss exactly the writes whose answers were lost.
 */
export function changesAlreadyMade({ events }: Conversation, effect: Effect, plannedAtMs: number): Change[] {
  // GitHub's times are whole seconds.
  const ours = events.filter((event) => event.actor?.isUs && event.atMs > plannedAtMs - SECOND_MS);
  return ours.flatMap<Change>((event) => {
    const { id, markers } = event;
    if (effect.type === 'comment' && id && markers.includes(effect.key))
      return { type: 'comment-posted', key: effect.key, commentId: id };
    if (effect.type === 'review' && id && markers.includes(effect.key))
      return { type: 'review-posted', key: effect.key, reviewId: id, inline: true };
    return intendedChanges(effect).find((change) => shows(event, change)) ?? [];
  });
}

/** Marks as ours the events of our account that we can show we caused. One write accounts for one event. */
export function withOwnActions(events: ItemEvent[], botLogin: string, log: LoggedWrite[]): ItemEvent[] {
  const unproven = new Set(events.filter(({ actor }) => sameName(actor?.login, botLogin) && !actor?.isUs));
  if (unproven.size === 0) return events;
  const proven = new Set<ItemEvent>();
  for (const { change, fromMs, toMs, isConfirmed } of [...log, ...announcedWrites(events, log)]) {
    const candidates = [...unproven].filter((event) => event.atMs <= toMs && shows(event, change));
    const event =
      candidates.find(({ atMs }) => atMs >= fromMs) ?? (isConfirmed ? candidates.at(-1) : undefined);
    if (!event) continue;
    unproven.delete(event);
    proven.add(event);
  }
  return events.map((event) =>
    event.actor && proven.has(event) ? { ...event, actor: { ...event.actor, isUs: true } } : event,
  );
}
