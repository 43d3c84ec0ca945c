import { expect, test } from 'vitest';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../shared/core/time.ts';
import { startApp, type App, type AppOptions } from '../../support/app.ts';
import { scriptedModel } from '../../support/model/index.ts';
import { BUG_REPORT, qualityAnswer, TRIAGE_FILES, triageAnswers } from '../../support/triage-answers.ts';

async function triaged(quality: 'FEATURE' | 'SPAM' | 'NEEDS_INFO', options: AppOptions = {}) {
  const model = scriptedModel({ ...triageAnswers(), quality: [qualityAnswer(quality), qualityAnswer('OK')] });
  const app = await startApp({ model, files: TRIAGE_FILES, only: ['triage', 'feedback'], ...options });
  const issue = app.github.openIssue(BUG_REPORT);
  await app.settle();
  return { app, github: app.github, issue };
}

async function passDays(app: App, days: number) {
  for (let day = 0; day < days; day++) {
    app.clock.advance(DAY_MS);
    await app.runSchedule('stale');
  }
}

async function reversals(app: App) {
  return (await app.runs()).flatMap((run) => run.reversals?.map((reason) => `${run.job}: ${reason}`) ?? []);
}

test('a label that a maintainer removes counts once, as soon as any job reads the issue', async () => {
  const { app, github, issue } = await triaged('FEATURE');
  app.clock.advance(HOUR_MS);
  github.removeLabel(issue, 'enhancement');
  github.comment(issue, { author: 'maintainer', body: 'This is a bug.' });
  await app.settle();
  expect(await reversals(app)).toEqual(['triage: the label "enhancement" was removed']);
  await passDays(app, 3);
  expect(await reversals(app)).toHaveLength(1);
});

test("a label that we or another bot take off, or a person's own, is no reversal", async () => {
  const { app, github, issue } = await triaged('NEEDS_INFO');
  github.addLabel(issue, 'bug');
  github.removeLabel(issue, 'bug');
  github.comment(issue, { body: 'I ran it with version 2.' });
  await app.settle();
  github.removeLabel(issue, 'ready-for-code', 'labeler[bot]');
  await passDays(app, 1);
  expect(github.labelsOn(issue)).toEqual(['effort/small']);
  expect(await reversals(app)).toEqual([]);
});

test('a label taken off once its turn has been taken is no reversal, and before that it is one', async () => {
  const verdicts = ['NEEDS_INFO', 'NEEDS_INFO', 'OK', 'OK', 'OK', 'OK'] as const;
  const model = scriptedModel({ ...triageAnswers(), quality: verdicts.map((one) => qualityAnswer(one)) });
  const config = { labels: { readyForCode: 'ready' } };
  const app = await startApp({ model, config, files: TRIAGE_FILES, only: ['triage', 'feedback'] });
  const { github } = app;
  const issues = verdicts.map(() => github.openIssue(BUG_REPORT));
  await app.settle();
  app.clock.advance(HOUR_MS);
  github.comment(1, { body: 'I ran it with version 2.' });
  github.comment(2, { author: 'maintainer', body: 'It is all there already.' });
  github.openPullRequest({ body: 'Fixes #3' });
  for (const issue of issues) github.removeLabel(issue, issue.number <= 2 ? 'needs-info' : 'ready');
  app.clock.advance(MINUTE_MS);
  github.assign(4, 'maintainer');
  github.closeItem(5, { reason: 'not_planned' });
  github.takeEvents();
  await passDays(app, 1);
  const reversed = (await app.runs()).filter((run) => run.reversals).map(({ number }) => number);
  expect(reversed.toSorted((first, second) => first - second)).toEqual([2, 5, 6]);
});

test('a thumbs-down after two months is found before the log expires', async () => {
  const { app, github, issue } = await triaged('NEEDS_INFO');
  app.clock.advance(60 * DAY_MS);
  for (const comment of github.commentsOn(issue)) github.react(comment, '-1');
  app.clock.advance(24 * DAY_MS);
  await passDays(app, 1);
  expect(await reversals(app)).toEqual(['triage: the comment got a thumbs-down']);
});

test('a thumbs-down days later is found, though it sends no webhook', async () => {
  const { app, github, issue } = await triaged('NEEDS_INFO');
  await passDays(app, 4);
  for (const comment of github.commentsOn(issue)) github.react(comment, '-1');
  await passDays(app, 3);
  expect(await reversals(app)).toEqual(['triage: the comment got a thumbs-down']);
});

test('a reopened close counts against the job that closed it', async () => {
  const { app, github, issue } = await triaged('SPAM', {
    only: ['triage', 'stale', 'stale-scan', 'feedback'],
  });
  app.clock.advance(30 * DAY_MS);
  await passDays(app, 1);
  expect(issue.state).toBe('closed');
  github.reopenItem(issue);
  github.takeEvents();
  await passDays(app, 1);
  expect(await reversals(app)).toEqual(['stale: it was reopened']);
});

test('a thumbs-down on an inline finding counts against its review', async () => {
  const app = await startApp({ files: TRIAGE_FILES, only: ['review', 'feedback'] });
  const pull = app.github.openPullRequest({
    changes: { 'src/a.ts': '<<<<<<< HEAD\nlet a;\n=======\nlet b;\n>>>>>>> main\n' },
  });
  await app.settle();
  for (const comment of app.github.reviewCommentsOn(pull)) app.github.react(comment, '-1');
  await passDays(app, 1);
  expect(await reversals(app)).toEqual(['review: a finding got a thumbs-down']);
});

test('a busy day is walked to its end, past a deleted issue, and a quiet one asks GitHub nothing', async () => {
  const model = scriptedModel({ quality: qualityAnswer('FEATURE') });
  const app = await startApp({
    model,
    only: ['triage', 'feedback'],
    config: { duplicates: { issues: false } },
  });
  const issues = Array.from({ length: 45 }, () => app.github.openIssue(BUG_REPORT));
  await app.settle();
  for (const issue of issues) app.github.removeLabel(issue, 'enhancement');
  for (const issue of issues.slice(0, 1)) app.github.deleteIssue(issue);
  app.github.takeEvents();
  await passDays(app, 1);
  expect(await reversals(app)).toHaveLength(44);

  const before = app.github.requests.length;
  await passDays(app, 1);
  expect(app.github.requests.slice(before).filter(({ path }) => path.includes('/repos/'))).toEqual([]);
});
