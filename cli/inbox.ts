import { formatCount, formatDuration, formatItem, oneLine } from '../shared/format.ts';
import { readInbox, type Inbox } from '../shared/inbox/inbox.ts';
import { gapsIn, sectionsOf } from '../shared/inbox/wording.ts';
import { withInstallation } from './installation.ts';
import { print, printJson } from './output.ts';
import type { Terminal, Flags } from './terminal.ts';

const isoTime = (timeMs: number | undefined) =>
  timeMs === undefined ? null : new Date(timeMs).toISOString();

export function inboxJson({ items, repositories }: Inbox) {
  return {
    items: items.map(({ repository, number, title, kind, reason, action, sinceMs }) => ({
      repository,
      number,
      title,
      kind,
      reason,
      action,
      since: isoTime(sinceMs),
    })),
    repositories: repositories.map(({ repository, lookedAtMs, unlisted }) => ({
      repository,
      lookedAt: isoTime(lookedAtMs),
      unlisted,
    })),
  };
}

/** Every kind shows its count, also those whose lines are past the limit. */
export function describeInbox(inbox: Inbox, limit: number): string[] {
  const shown = new Set(inbox.items.slice(0, limit));
  const sections = sectionsOf(inbox.items).flatMap(({ heading, items }) => [
    `${heading} (${formatCount(items.length)})`,
    ...items
      .filter((item) => shown.has(item))
      .map((item) => {
        const name = `${formatItem(item)}  ${oneLine(item.title, 50)}`.trim();
        return `  ${name}  [${formatDuration(Date.now() - item.sinceMs)}] ${oneLine(item.reason, 240)} → ${item.action}`;
      }),
  ]);
  const { length } = inbox.items;
  const gaps = gapsIn(inbox);
  const more =
    length > limit ? [`${formatCount(length - limit)} more: repokeeper inbox --limit ${length}`] : [];
  const none = gaps.length > 0 ? 'not known yet' : 'none';
  return [`Needs a person: ${length > 0 ? formatCount(length) : none}`, ...sections, ...more, ...gaps];
}

export async function showInbox(
  terminal: Terminal,
  scope: string | undefined,
  options: Flags & { limit: number },
): Promise<void> {
  const inbox = await withInstallation(terminal, options, ({ store }) => readInbox(store, scope, Date.now()));
  if (options.json) printJson(terminal, inboxJson(inbox));
  else print(terminal.stdout, ...describeInbox(inbox, options.limit));
}
