import * as v from 'valibot';
import { LISTING_LAG_MS } from '../../core/limits.ts';
import type { JobDefinition } from '../../job.ts';

/** Only a hint: the webhook does not know the App's name. */
const MAY_ASK = /(?<![\w/])@\w|\/repokeeper\s+ask/i;

export const answer: JobDefinition = {
  load: async () => (await import('./job.ts')).answerJob,

  runsOn: {
    closed: 'always',
    ignored: 'never',
    needingPerson: 'always',
    confidential: 'never',
    refusal: ({ config }) =>
      config.conversation.enabled ? undefined : { skip: 'Conversation is turned off.' },
  },

  events: {
    'issue_comment.created': { when: ({ comment }) => MAY_ASK.test(comment?.body ?? '') },
    'pull_request_review_comment.created': {
      when: ({ comment }) => Boolean(comment?.in_reply_to_id) || MAY_ASK.test(comment?.body ?? ''),
      // Nothing on the item shows that a review comment is not listed yet.
      delayMs: LISTING_LAG_MS,
    },
  },

  missed: {
    // A later finish proves nothing: that run may have resumed the answer to an earlier question.
    comment: ({ body, isReply }) => (isReply || MAY_ASK.test(body)) && 'it may have a question',
  },

  resultSchema: v.unknown(),
  likelyTokens: [{ tier: 'strong', inputTokens: 8000, outputTokens: 800 }],
};
