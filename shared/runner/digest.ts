/** The weekly chat message: the top of the inbox, over all repositories. */
import { readDocument, updateDocument, stateCollection } from '../core/documents.ts';
import { DAY_MS, dayOf } from '../core/time.ts';
import { forChat, formatCount, formatItem, oneLine } from '../format.ts';
import { readInbox, type Inbox, type InboxItem } from '../inbox/inbox.ts';
import { gapsIn, sectionsOf } from '../inbox/wording.ts';
import { reasonOf } from './attempt.ts';
import { dispatch } from './dispatch.ts';
import type { Services } from './services.ts';

/** The Monday of the last week whose digest was sent, or is being sent. */
const DIGESTS = stateCollection<{ week: string }>('digest');
const DIGEST_ID = 'digest';
const LINES_A_KIND = 3;
const UNINSTALLED_AFTER_MS = 14 * DAY_MS;

function mondayOf(timeMs: number): string {
  return dayOf(timeMs - ((new Date(timeMs).getUTCDay() + 6) % 7) * DAY_MS);
}

/** A vulnerability gets no title, and no address that a chat would unfold into a preview. */
function lineOf(item: InboxItem): string {
  const about = item.kind === 'vulnerability' ? [] : [oneLine(item.title, 60), oneLine(item.reason, 120)];
  return `• ${[formatItem(item), ...about.filter(Boolean).map(forChat), `since ${dayOf(item.sinceMs)}`].join(' · ')}`;
}

function digestText(inbox: Inbox, week: string): string {
  const sections = sectionsOf(inbox.items).flatMap(({ heading, action, items }) => [
    '',
    `${heading} (${formatCount(items.length)}): ${action}`,
    ...items.slice(0, LINES_A_KIND).map(lineOf),
  ]);
  return [
    `Repokeeper, week of ${week}. Needs a person: ${formatCount(inbox.items.length)}.`,
    ...sections,
    '',
    ...gapsIn(inbox),
    '`repokeeper inbox` lists them all.',
  ].join('\n');
}

/** The daily run no longer visits a repository from which the App was removed, so its lines would never change. */
function withoutUninstalled({ items, repositories }: Inbox, nowMs: number): Inbox {
  const blocked = new Set(items.flatMap(({ kind, repository }) => (kind === 'blocked' ? repository : [])));
  const served = repositories.filter(
    ({ repository, lookedAtMs = nowMs }) =>
      nowMs - lookedAtMs < UNINSTALLED_AFTER_MS || blocked.has(repository),
  );
  const names = new Set(served.map(({ repository }) => repository));
  return { items: items.filter(({ repository }) => names.has(repository)), repositories: served };
}

async function sendDigest({ store, clock, settings, log }: Services): Promise<void> {
  const week = mondayOf(clock.now());
  if ((await readDocument(store, DIGESTS, DIGEST_ID))?.week === week) return;
  const inbox = withoutUninstalled(await readInbox(store, undefined, clock.now()), clock.now());
  // On the first day there is nothing to tell yet.
  if (inbox.items.length === 0 && inbox.repositories.every(({ lookedAtMs }) => !lookedAtMs)) return;

  // Claimed before it is sent, since the scheduler may deliver twice.
  const claim = { week };
  const stored = await updateDocument(store, DIGESTS, DIGEST_ID, (last) =>
    last?.week === week ? undefined : claim,
  );
  if (stored !== claim || inbox.items.length === 0) return;
  const payload = { text: digestText(inbox, week), week, count: inbox.items.length };
  const sent = await dispatch(
    settings,
    { type: 'dispatch', channel: 'chat', id: `digest-${week}`, payload },
    log,
  );
  if (sent.length === 0) await store.delete(DIGESTS.name, DIGEST_ID);
}

/** Called daily, and sends once a week. A failure is logged and retried the next day. */
export async function sendDigestIfDue(services: Services): Promise<void> {
  if (!services.settings.channels.chat) return;
  await sendDigest(services).catch((error: unknown) =>
    services.log.warn({ reason: reasonOf(error) }, 'could not send the digest'),
  );
}
