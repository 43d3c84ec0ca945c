import { expect, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { TRIAGE_FILES } from '../support/triage-answers.ts';

test.each([
  ['acme', 1],
  ['', 0],
])('when GitHub names no owner of the App, only the list "%s" is served', async (owners, comments) => {
  const app = await startApp({
    files: TRIAGE_FILES,
    only: ['triage'],
    env: { REPOKEEPER_ALLOWED_OWNERS: owners },
  });
  const slug = app.github.botLogin.replace('[bot]', '');
  app.github.onRequest = ({ path }) => (path === '/app' ? { status: 200, body: { slug } } : undefined);
  const issue = app.github.openIssue({ title: 'bug' });
  await app.settle();

  expect(app.github.commentsOn(issue)).toHaveLength(comments);
});
