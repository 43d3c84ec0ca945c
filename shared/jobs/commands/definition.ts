import * as v from 'valibot';
import { LISTING_LAG_MS } from '../../core/limits.ts';
import { hasName } from '../../core/subject.ts';
import type { JobDefinition } from '../../job.ts';

/** Only a hint: the job parses the comment, and checks who wrote it. */
const MAY_COMMAND = /\/repokeeper/i;

export const commands: JobDefinition = {
  load: async () => (await import('./job.ts')).commandsJob,

  runsOn: { closed: 'always', ignored: 'always', needingPerson: 'always', confidential: 'always' },

  events: {
    // On a closed item, the author's plain reply asks to reopen it.
    'issue_comment.created': {
      when: ({ issue, comment }) => issue?.state === 'closed' || MAY_COMMAND.test(comment?.body ?? ''),
    },
    'pull_request_review_comment.created': {
      when: ({ comment }) => MAY_COMMAND.test(comment?.body ?? ''),
      delayMs: LISTING_LAG_MS,
    },
  },

  missed: {
    change({ item, record, config: { labels } }, last) {
      if (item.isOpen || item.isMerged || item.stateReason === 'completed') return false;
      const mayBeOurClose =
        Object.keys(record?.posted ?? {}).length > 0 ||
        [labels.stale, labels.autoClose].some((label) => hasName(item.labels, label));
      return mayBeOurClose && !last.hasSeen(item.updatedAtMs) && 'it may have a reply to our close';
    },
    comment: ({ body, createdAtMs }, last) =>
      MAY_COMMAND.test(body) && !last.hasSeen(createdAtMs) && 'it may have a command',
  },

  resultSchema: v.unknown(),
  likelyTokens: [],
};
