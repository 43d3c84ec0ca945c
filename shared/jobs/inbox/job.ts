/** Keeps a repository's inbox in one issue, for maintainers with no shell. Anyone may be able to read it. */
import * as v from 'valibot';
import { UNEXPLAINED_HANDOVER } from '../../core/attention.ts';
import { INBOX_KEY } from '../../core/subject.ts';
import { dayOf } from '../../core/time.ts';
import { formatCount, oneLine } from '../../format.ts';
import { codeSpan } from '../../github/safe-markdown.ts';
import { readRepositoryInbox, type Inbox, type InboxItem } from '../../inbox/inbox.ts';
import { sectionsOf } from '../../inbox/wording.ts';
import type { Job } from '../../job.ts';
import { suggestsVulnerability } from '../../confidential.ts';

const LINES_A_KIND = 20;
const INTRODUCTION =
  'What needs a maintainer here, most urgent first. Repokeeper keeps this list up to date; close the issue to stop that.';
const WHEN_CLOSED = 'Repokeeper no longer keeps this list. Reopen the issue, and it resumes within a day.';
const WHEN_OFF = 'Repokeeper no longer keeps this list, because `inbox.issue` is turned off.';

/** A link to an item marks that item's timeline, unless it goes through github.com's redirecting host. */
export function referenceTo(number: number, repositoryUrl: string): string {
  const redirected = repositoryUrl.replace('https://github.com/', 'https://redirect.github.com/');
  const name = codeSpan(`#${number}`);
  return redirected === repositoryUrl ? name : `[${name}](${redirected}/issues/${number})`;
}

function lineOf({ number, title, kind, reason, sinceMs }: InboxItem, repositoryUrl: string): string {
  // The reason for a stuck item may be an error message, and others can quote a label or name an item.
  const why = kind === 'stuck' ? '' : `${/[^\w ,:-]/.test(reason) ? codeSpan(reason) : reason}, `;
  return `- ${referenceTo(number, repositoryUrl)} ${codeSpan(oneLine(title, 100))}: ${why}since ${dayOf(sinceMs)}`;
}

/** Not even counted. The title is checked too, for a report that triage has yet to read. */
function isPublic({ kind, title, reason }: InboxItem): boolean {
  if (reason === UNEXPLAINED_HANDOVER) return false;
  return kind !== 'vulnerability' && kind !== 'blocked' && !suggestsVulnerability(title);
}

function bodyOf({ items, repositories }: Inbox, repositoryUrl: string): string {
  const sections = sectionsOf(items.filter(isPublic)).map(({ heading, action, items: all }) => {
    const lines = all.slice(0, LINES_A_KIND).map((item) => lineOf(item, repositoryUrl));
    if (all.length > LINES_A_KIND) lines.push(`- and ${formatCount(all.length - LINES_A_KIND)} more`);
    return `### ${heading}\n\nWhat to do: ${action}.\n\n${lines.join('\n')}`;
  });
  const hasLooked = repositories[0]?.lookedAtMs !== undefined;
  return [
    INTRODUCTION,
    ...(sections.length > 0 ? sections : ['There is nothing to list.']),
    ...(hasLooked ? [] : ['Older items are added by the next daily run.']),
  ].join('\n\n');
}

export const inboxJob: Job<{ body: string; day: string }> = {
  memorySchema: v.unknown(),

  async read({ config, github, store, record, nowMs }) {
    const day = dayOf(nowMs);
    if (config.inbox.issue)
      return { day, body: bodyOf(await readRepositoryInbox(store, github.id, nowMs), github.url) };
    // A list that is left behind could name an item that later turns out to be confidential.
    return record?.posted[INBOX_KEY]
      ? { day, body: WHEN_OFF }
      : { skip: 'The inbox is not kept in an issue.' };
  },

  // With the day in it, the daily run notices that the issue was closed, reopened or edited.
  fingerprint: (subject) => subject,

  decide: async ({ body }) => ({
    summary: "The inbox's issue is up to date.",
    effects: [{ type: 'issue', key: INBOX_KEY, title: 'Repokeeper inbox', body, closedBody: WHEN_CLOSED }],
  }),
};
