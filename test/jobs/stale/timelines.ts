/** Timelines for the stale rules, with days counted from the item's opening. */
import { parseConfig } from '../../support/config.ts';
import { noticeKey, type Notice } from '../../../shared/countdown.ts';
import type { Actor, Item, ItemEvent } from '../../../shared/core/subject.ts';
import { DAY_MS, dayOf } from '../../../shared/core/time.ts';
import { toItem } from '../../../shared/github/rest-shapes.ts';
import { assess, type Known } from '../../../shared/jobs/stale/assess.ts';

const START_MS = Date.parse('2027-01-01T12:00:00Z');
export const at = (day: number) => START_MS + day * DAY_MS;
export const ACTORS = {
  reporter: { login: 'reporter', isBot: false, isUs: false },
  bystander: { login: 'bystander', isBot: false, isUs: false },
  maintainer: { login: 'maintainer', isBot: false, isUs: false, association: 'MEMBER' },
  reviewer: { login: 'reviewer', isBot: false, isUs: false, association: 'CONTRIBUTOR' },
  bot: { login: 'coverage[bot]', isBot: true, isUs: false },
  us: { login: 'repokeeper[bot]', isBot: true, isUs: true },
} satisfies Record<string, Actor>;
type Who = keyof typeof ACTORS;

export const event = (day: number, who: Who, kind: string, rest: Partial<ItemEvent> = {}): ItemEvent => ({
  kind,
  atMs: at(day),
  actor: ACTORS[who],
  markers: [],
  ...rest,
});
export const says = (day: number, who: Who, body = 'Can you say more?') =>
  event(day, who, 'commented', { body });
export const reviews = (day: number, reviewState: string, commit?: string) =>
  event(day, 'maintainer', 'reviewed', { reviewState, commit });
export const commits = (day: number, commit: string, commitAuthor = 'reporter') =>
  event(day, 'reporter', 'committed', { actor: undefined, commit, commitAuthor });

export function notice(day: number, kind: Notice['kind'], closesOnDay?: number, id = 'first'): ItemEvent[] {
  const key = noticeKey({ kind, id, closesOn: closesOnDay ? dayOf(at(closesOnDay)) : undefined });
  return [event(day, 'us', 'labeled', { label: kind }), event(day, 'us', 'commented', { markers: [key] })];
}

export function onDay(day: number, fields: Partial<Item>, events: ItemEvent[], config = '', known?: Known) {
  const html_url = 'https://github.com/acme/widgets/issues/1';
  const item = toItem({
    number: 1,
    html_url,
    created_at: new Date(START_MS).toISOString(),
    user: { login: 'reporter' },
  });
  return assess({ item: { ...item, ...fields }, events }, parseConfig(config), at(day), known);
}

export const PULL = { isPullRequest: true };
export const MARKED = { isPullRequest: true, labels: ['stale'] };
export const ASKED = [commits(0, 'aaaaaaa'), reviews(1, 'changes_requested', 'aaaaaaa')];
export const WARNED = [...ASKED, ...notice(31, 'stale', 38, 'round.aaaaaaa')];
export const INACTIVE = 'stale: {issues: {enabled: true}}';
export const WAITING = 'waiting-on-maintainers';
