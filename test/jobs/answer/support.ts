import type { AppOptions } from '../../support/app.ts';
import type { Item } from '../../support/github/index.ts';
import type { ReviewComment } from '../../support/github/model.ts';
import type { Script } from '../../support/model/index.ts';
import { finding, finds, startReview, steps, type Files } from '../review/support.ts';

export const CHANGE = { 'src/steps.js': steps(12, { 2: 'value2.total' }) };
export const FAULT = finding(8, '`value2` can be undefined, so reading `total` throws.', { proven: true });
export const SOURCE = { path: 'src/steps.js', line: 7, end_line: 8, quote: 'const value2 = input2.value;' };

export const objection = (findingIs: string, more: object = {}) => ({
  reply_is: 'objection',
  answer: `The finding is ${findingIs}.`,
  sources: [SOURCE],
  finding_is: findingIs,
  ...more,
});

/** A reviewed pull request with one finding. Set `says.next` to what the model makes of the next message. */
export async function reviewedPull(options: AppOptions & { changes?: Files; script?: Script } = {}) {
  const says: { next: unknown } = { next: { reply_is: 'nothing' } };
  const script = {
    ...finds(FAULT),
    'answer-finding': () => says.next,
    answer: () => says.next,
    ...options.script,
  };
  const app = await startReview(script, { only: ['review', 'commands', 'answer', 'sweep'], ...options });
  const { github, model } = app;
  await app.runSchedule('sweep');
  const pull = await app.open(options.changes ?? CHANGE, { author: 'reporter' });
  const [thread] = app.inline(pull) as [ReviewComment];
  const replies = () =>
    app
      .inline(pull)
      .flatMap(({ author, inReplyTo, body }) => (inReplyTo && author === github.botLogin ? body : []));
  const comments = (item: Item) =>
    github.commentsOn(item).flatMap(({ author, body }) => (author === github.botLogin ? body : []));
  return {
    ...app,
    says,
    pull,
    thread,
    replies,
    requests: (skill: string) => model.requests.filter((request) => request.skill.startsWith(skill)),
    /** Gives our new replies in the thread. */
    reply: async (author: string, body: string, said: unknown = { reply_is: 'nothing' }) => {
      const before = replies().length;
      says.next = said;
      github.replyToThread(thread, { author, body });
      await app.settle();
      return replies().slice(before);
    },
    /** Gives our new comments in the conversation. */
    say: async (author: string, body: string, item: Item = pull) => {
      const before = comments(item).length;
      github.comment(item, { author, body });
      await app.settle();
      return comments(item).slice(before);
    },
  };
}
