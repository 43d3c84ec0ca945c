/** What a project's own status labels say about whose turn it is. */
import { wordsOf } from '../../config/labels.ts';
import type { Config } from '../../config/schema.ts';
import { lastLabelEvent, sameName, type Conversation, type ItemEvent } from '../../core/subject.ts';

export type Status = 'hold' | 'review' | 'conflict' | 'failed-check' | 'author';

const AWAITING = '(waiting|awaiting|pending)';
const WAITING = `(needs?|requires|${AWAITING})`;

/** The first match counts. */
const STATUSES: [Status, RegExp][] = [
  ['conflict', new RegExp(`\\b(${WAITING} (a )?rebase|(merge|has) conflicts?)\\b|^conflicts?$`)],
  [
    'failed-check',
    /\b((ci|checks?|tests?|build) (failed|failing)|(failed|failing) (ci|checks?|tests?|build))$/,
  ],
  ['review', new RegExp(`\\b${WAITING}\\b.*\\b(review\\w*|maintainers?|team|merge|triage)\\b|\\bready\\b`)],
  [
    'author',
    new RegExp(
      `\\b${WAITING}\\b.*\\b(author|reporter|contributor|submitter)\\b|\\b${WAITING} ((for|on|more|user) )*(changes|work|info\\w*|repro\\w*)\\b|\\b${AWAITING} ((for|on|user) )*(user|response|reply)$|\\b(changes requested|(info|information|author \\w+) (needed|required))\\b`,
    ),
  ],
  [
    'hold',
    new RegExp(
      `\\b(hold|blocked|freeze|frozen|postponed|deferred|upstream)\\b|\\b${WAITING} (\\w+ )?(decision|discussion|approval|ok to test|release$)`,
    ),
  ],
  // Whatever else it waits for is not its author.
  ['review', new RegExp(`\\b${AWAITING}\\b`)],
];

function statusOf(label: string, config: Config): Status | undefined {
  if (sameName(label, config.labels.needsInfo)) return 'author';
  const words = wordsOf(label);
  return STATUSES.find(([, pattern]) => pattern.test(words))?.[0];
}

/** The item's status labels, by the event that put each on. One that the timeline lacks is dated at its end. */
export function statusLabelsOn(conversation: Conversation, config: Config): Map<ItemEvent, Status> {
  const { item, events } = conversation;
  const statuses = new Map<ItemEvent, Status>();
  for (const label of item.labels) {
    const last = lastLabelEvent(conversation, label);
    const undated = { kind: 'labeled', label, atMs: events.at(-1)?.atMs ?? item.createdAtMs, markers: [] };
    const event: ItemEvent = last?.kind === 'labeled' ? last : undated;
    const status = statusOf(label, config);
    // Our own `needs-info` starts a clock only through a question that says so.
    // An issue form sets its labels in the reporter's name, and has asked them nothing.
    const isByForm =
      status === 'author' && !item.isPullRequest && sameName(event.actor?.login, item.author.login);
    if (status && !event.actor?.isUs && !isByForm) statuses.set(event, status);
  }
  return statuses;
}
