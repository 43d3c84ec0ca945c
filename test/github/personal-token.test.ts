import { expect, test } from 'vitest';
import { marker } from '../../shared/core/marker.ts';
import { toConversation } from '../../shared/github/rest-shapes.ts';
import { isOurLabel, wasClosedByUs } from '../../shared/core/subject.ts';
import { tokenAccess } from '../../shared/github/client.ts';
import { readConversation } from '../../shared/github/conversation.ts';
import { DAY_MS } from '../../shared/core/time.ts';
import { openRepository, repositoryClient } from '../../shared/github/repository.ts';
import { runJob } from '../../shared/runner/run.ts';
import { abandonedPull, startStaleApp } from '../jobs/stale/scenes.ts';
import { startTriage } from '../jobs/triage/setup.ts';
import type { Script } from '../support/model/index.ts';
import { BUG_REPORT, effortAnswer, qualityAnswer } from '../support/triage-answers.ts';

/** The bot writes as `maintainer`, who also labels by hand. */
async function withPersonalToken(script?: Script) {
  const app = await startTriage(script);
  const { github, clock, services } = app;
  const connection = { apiUrl: github.apiUrl, clock, fetch: github.fetch };
  services.github = tokenAccess(connection, { token: github.personalToken });
  const client = repositoryClient(services.github.api(0), 'acme/widgets', 'maintainer');
  const issue = github.openIssue(BUG_REPORT);
  return {
    ...app,
    issue,
    read: async (store?: typeof app.store) => readConversation(await openRepository({ ...client, store }), 1),
  };
}

test("the holder's security label keeps the report confidential", async () => {
  const { github, issue, settle } = await withPersonalToken();
  github.addLabel(issue, 'security');
  await settle();

  expect(github.commentsOn(issue)).toEqual([]);
  expect(github.labelsOn(issue)).not.toContain('ready-for-code');
});

test('with no store, a report that we left to a maintainer is not analysed after an edit', async () => {
  const app = await withPersonalToken();
  app.github.addLabel(app.issue, 'needs-human');
  await app.edit(app.issue, `${BUG_REPORT.body}\n\nIt still happens.`);

  expect([app.github.commentsOn(app.issue), app.model.turns]).toEqual([[], 0]);
});

test('labels that the holder set stay, through a first triage and a second', async () => {
  const app = await withPersonalToken();
  for (const label of ['effort/large', 'needs-info']) app.github.addLabel(app.issue, label);
  await app.settle();
  await app.edit(app.issue, `${BUG_REPORT.body}\n\nIt still happens.`);

  expect(app.labels(app.issue)).toEqual(['effort/large', 'needs-info', 'ready-for-code']);
});

test("the holder's needs-info stays theirs although our question follows it", async () => {
  const app = await withPersonalToken({ quality: qualityAnswer('NEEDS_INFO') });
  app.github.addLabel(app.issue, 'needs-info');
  await app.settle();

  expect(app.github.commentsOn(app.issue)).toHaveLength(1);
  expect(isOurLabel(await app.read(app.store), 'needs-info')).toBe(false);
});

test('a label that we set is replaced, even when the answer to setting it was lost', async () => {
  const app = await withPersonalToken({ effort: effortAnswer({ effort_estimate: 'SMALL' }) });
  app.github.dropNextResponse('add-labels');
  await app.settle();
  app.answer({ effort: effortAnswer({ effort_estimate: 'LARGE' }) });
  await app.edit(app.issue, `${BUG_REPORT.body}\n\nIt happens everywhere.`);

  expect(app.labels(app.issue)).toEqual(['effort/large', 'ready-for-code']);
});

test('a label of ours that the holder removes and sets again becomes theirs', async () => {
  const app = await withPersonalToken();
  await app.settle();
  expect(isOurLabel(await app.read(app.store), 'ready-for-code')).toBe(true);

  app.github.addLabel(app.github.removeLabel(app.issue, 'ready-for-code'), 'ready-for-code');

  expect(isOurLabel(await app.read(app.store), 'ready-for-code')).toBe(false);
});

test("with no store, our question shows that its label is ours, and no other's", async () => {
  const app = await withPersonalToken({ quality: qualityAnswer('NEEDS_INFO') });
  app.github.addLabel(app.issue, 'bug');
  await app.settle();
  const conversation = await app.read();

  expect(conversation.item.labels.filter((label) => isOurLabel(conversation, label))).toEqual(['needs-info']);
});

test("the holder's close is not ours to reopen", async () => {
  const app = await withPersonalToken();
  await app.settle();
  app.github.closeItem(app.issue, 'maintainer');

  expect(wasClosedByUs(await app.read(app.store))).toBe(false);
});

test('an abandoned pull request is warned and closed, and reopened when its author returns', async () => {
  const app = await startStaleApp();
  const { github, clock, services } = app;
  const connection = { apiUrl: github.apiUrl, clock, fetch: github.fetch };
  services.github = tokenAccess(connection, { token: github.personalToken });
  const pull = abandonedPull(app);
  for (const days of [30, 30]) {
    clock.advance(days * DAY_MS);
    await runJob(services, app.task('stale-scan', 0));
    await app.settle({ dropEvents: true });
  }
  expect([pull.state, github.labelsOn(pull)]).toEqual(['closed', ['stale']]);

  github.comment(pull, { body: 'I am back, and have added the test.' });
  await app.settle();

  expect([pull.state, github.labelsOn(pull)]).toEqual(['open', []]);
});

test("in a workflow, another workflow's label is not ours, and one that we announced is", () => {
  const actor = { login: 'github-actions[bot]', type: 'Bot' };
  const on = (day: number) => ({ actor, created_at: `2027-03-0${day}T09:00:00Z` });
  const timeline = [
    { ...on(1), event: 'labeled', label: { name: 'Stale' } },
    { ...on(3), event: 'labeled', label: { name: 'needs-info' } },
    { ...on(3), event: 'commented', body: marker('question/1') },
  ];

  const { events } = toConversation({ number: 1, ...on(1) }, timeline, actor.login);

  expect(events.map((event) => event.actor?.isUs)).toEqual([false, true, true]);
});
