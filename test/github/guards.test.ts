import { expect, test } from 'vitest';
import type { GitHubEffect } from '../../shared/core/effect.ts';
import { SupersededError } from '../../shared/core/errors.ts';
import { marker } from '../../shared/core/marker.ts';
import { readConversation } from '../../shared/github/conversation.ts';
import { ensureEffect } from '../../shared/github/write-effect.ts';
import { startApp, type App } from '../support/app.ts';
import { BUG_REPORT } from '../support/triage-answers.ts';
import { overLoopback, repositoryOf } from './support.ts';

/** `meanwhile` happens after the issue was read, while the write waits its turn. */
async function apply(app: App, effect: GitHubEffect, meanwhile: () => unknown = () => {}) {
  const github = await repositoryOf(app);
  const conversation = await readConversation(github, 1);
  return ensureEffect(
    { github, conversation, posted: {}, beforeWrite: async () => void meanwhile() },
    effect,
  );
}

test.each(['issue', 'comment'])(
  'an edit to the %s just before the close keeps the issue open',
  async (edited) => {
    const app = await startApp();
    const issue = app.github.openIssue({ title: 'It crashes' });
    const comment = app.github.comment(issue, { body: 'I will look for the log.' });
    const body = 'Here is the log.';
    const edit = () =>
      edited === 'issue' ? app.github.editIssue(issue, { body }) : app.github.editComment(comment, body);

    await expect(apply(app, { type: 'close', reason: 'not_planned' }, edit)).rejects.toThrow(SupersededError);
    expect(issue.state).toBe('open');
  },
);

test("only our own comment is deleted, even when a person's carries our marker", async () => {
  const app = await startApp();
  const issue = app.github.openIssue(BUG_REPORT);
  const comments = ['reporter', app.github.botLogin].map((author) =>
    app.github.comment(issue, { author, body: `Likely files.\n\n${marker('triage')}` }),
  );

  for (const { id } of comments) await apply(app, { type: 'delete-comment', commentId: id });

  expect(app.github.commentsOn(issue)).toMatchObject([{ author: 'reporter' }]);
});

test("git gets a token that can only read this one repository's contents", async () => {
  const { github, cli } = await overLoopback();
  github.createRepository({ name: 'payroll' });
  github.openIssue(BUG_REPORT);

  await cli(['triage', 'acme/widgets#1'], { ...github.environment, GITHUB_TOKEN: undefined });

  const callers = new Set(github.requestsTo('git').map(({ caller }) => caller));
  expect([...callers]).toEqual([
    expect.objectContaining({
      repositoryIds: [github.repository.id],
      permissions: { metadata: 'read', contents: 'read' },
    }),
  ]);
});
