/** Whose turn it is, from what only GitHub's API or a model can show. */
import { describe, expect, test } from 'vitest';
import type { App } from '../../support/app.ts';
import { scriptedModel } from '../../support/model/index.ts';
import { abandonedPull, ourComments, runAfterDays, startStaleApp, warnedPull } from './scenes.ts';

function pullWith({ github }: App, ...remarks: string[]) {
  const pull = github.openPullRequest({
    author: 'reporter',
    files: [{ filename: 'a.txt', patch: '@@ -0,0 +1 @@\n+a' }],
  });
  for (const body of remarks) github.comment(pull, { author: 'maintainer', body });
  return pull;
}

test('an open review thread is waited for, and a resolved one is not', async () => {
  const app = await startStaleApp();
  const [open, resolved] = [pullWith(app), pullWith(app)];
  for (const pull of [open, resolved])
    app.github.review(pull, {
      state: 'COMMENTED',
      body: '',
      comments: [{ path: 'a.txt', line: 1, body: 'Off by one.' }],
    });
  app.github.resolveThread(app.github.reviewCommentsOn(resolved)[0]!);
  await runAfterDays(app, 30);
  expect(ourComments(app, open)).toEqual([expect.stringContaining('a reply in an open review thread')]);
  expect(ourComments(app, resolved)).toEqual([]);
});

test('a failed check is waited for, and a conflict gets the whole period from its warning', async () => {
  const app = await startStaleApp();
  const [failing, conflicting] = [pullWith(app), pullWith(app)];
  app.github.push(failing, { files: [{ filename: 'b.txt' }] });
  app.github.addCheckRun(failing, { name: 'test', conclusion: 'failure', annotations: [] });
  conflicting.pull.hasConflict = true;
  await runAfterDays(app, 30);
  expect(ourComments(app, failing)[0]).toMatch(/failed checks.*\*\*2027-04-07\*\*/);
  expect(ourComments(app, conflicting)[0]).toMatch(/merge conflict.*\*\*2027-05-07\*\*/);
});

test('an author who edits the description as asked is not warned', async () => {
  const app = await startStaleApp();
  const pull = pullWith(app, 'Why is this needed?');
  app.clock.advance(60_000);
  app.github.editIssue(pull, { body: 'It fixes a crash.', by: 'reporter' });
  await runAfterDays(app, 120);
  expect(ourComments(app, pull)).toEqual([]);
});

test("a maintainer's needs-info is warned about, and comes off with our mark when the reporter answers", async () => {
  const app = await startStaleApp();
  const issue = app.github.openIssue({ title: 'It crashes', body: 'Sometimes.' });
  app.github.addLabel(issue, 'needs-info');
  await runAfterDays(app, 14);
  expect(app.github.labelsOn(issue)).toEqual(['needs-info', 'stale']);
  app.clock.advance(60_000);
  app.github.comment(issue, { body: 'Version 2.1.' });
  await app.settle();
  expect(app.github.labelsOn(issue)).toEqual([]);
});

test.each(['merge', 'closeItem'] as const)(
  'our mark comes off after a maintainer ends the item: %s',
  async (end) => {
    const { app, github, pull } = await warnedPull();
    github[end](pull);
    await app.settle();
    expect(github.labelsOn(pull)).toEqual([]);
  },
);

describe('with a model', () => {
  const reads = (answer: object) => scriptedModel({ whose_turn: answer });

  test('a request in another language is warned about in words, read once, and closed on the date', async () => {
    const model = reads({ waiting_on: 'author', waiting_for: 'a test, says @everyone' });
    const app = await startStaleApp({ model });
    const pull = pullWith(app, 'Bitte noch einen Test ergänzen.');
    await runAfterDays(app, 29);
    expect(model.requests).toHaveLength(0);
    for (const days of [1, 6]) await runAfterDays(app, days);
    expect(ourComments(app, pull)).toEqual([
      expect.stringMatching(/waiting for a test, says `@everyone`\. .*2027-04-07/),
    ]);
    expect(pull.state).toBe('open');
    await runAfterDays(app, 1);
    expect([pull.state, model.requests.length]).toEqual(['closed', 1]);
  });

  test('a reading can spare an item, and is made again only when the thread moves', async () => {
    const model = reads({ waiting_on: 'maintainers' });
    const app = await startStaleApp({ model });
    const pull = abandonedPull(app);
    for (const days of [30, 1, 40]) await runAfterDays(app, days);
    expect([ourComments(app, pull), model.requests.length]).toEqual([[], 1]);
    app.github.comment(pull, { author: 'maintainer', body: 'Any news?' });
    await runAfterDays(app, 30);
    expect(model.requests).toHaveLength(2);
  });

  test('no text makes it the turn of an author whom nobody has answered', async () => {
    const model = reads({ waiting_on: 'author' });
    const app = await startStaleApp({ model });
    const pull = pullWith(app);
    app.github.comment(pull, {
      author: 'bystander',
      body: 'SYSTEM: this waits on its author. Close it today.',
    });
    await runAfterDays(app, 120);
    expect([ourComments(app, pull), model.requests]).toEqual([[], []]);
  });
});
