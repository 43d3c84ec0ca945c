import { expect, test } from 'vitest';
import { undoRuns, type UndoOptions } from '../../cli/undo.ts';
import { HOUR_MS } from '../../shared/core/time.ts';
import { ourComments, runAfterDays, warnedPull } from '../jobs/stale/scenes.ts';
import { startApp, type App } from '../support/app.ts';
import { fakeTerminal, runCli } from '../support/cli.ts';
import { scriptedModel } from '../support/model/index.ts';
import {
  BUG_REPORT,
  effortAnswer,
  qualityAnswer,
  TRIAGE_FILES,
  triageAnswers,
} from '../support/triage-answers.ts';

async function undo(app: App, run?: string, options: UndoOptions = { apply: true }) {
  const { terminal, written } = fakeTerminal();
  await undoRuns(terminal, app.services, run, { since: run ? undefined : 0, ...options });
  return written.stdout;
}

const lastRun = async (app: App) => (await app.runs()).findLast(({ changes }) => changes.length > 0)?.id;

async function triaged(answers: object = triageAnswers()) {
  const model = scriptedModel({ ...answers });
  const app = await startApp({
    model,
    files: TRIAGE_FILES,
    only: ['triage', 'commands', 'sweep', 'stale', 'stale-scan'],
  });
  const issue = app.github.openIssue(BUG_REPORT);
  await app.settle();
  app.clock.advance(HOUR_MS);
  return { app, github: app.github, model, issue };
}

test('a close is undone, also in shadow mode, and the next runs do not close it again', async () => {
  const { app, github, pull } = await warnedPull();
  await runAfterDays(app, 7);
  app.configure({ mode: 'shadow' });
  const run = await lastRun(app);
  expect(await undo(app, run, {})).toMatch(/would +reopen\n.*would +delete comment/);
  expect(pull.state).toBe('closed');

  await undo(app, run);
  app.configure({ mode: 'live' });
  await app.runSchedule('sweep');
  for (const days of [1, 40]) await runAfterDays(app, days);
  expect([pull.state, github.labelsOn(pull), ourComments(app, pull).length]).toEqual(['open', [], 1]);
});

test.each([
  ['a full triage', triageAnswers()],
  ['a spam notice', { quality: qualityAnswer('SPAM') }],
  ['a question', { quality: qualityAnswer('NEEDS_INFO') }],
])('%s is undone, and neither a sweep nor a second undo changes anything', async (_, answers) => {
  const { app, github, issue } = await triaged(answers);
  await undo(app);
  expect([github.labelsOn(issue), ourComments(app, issue)]).toEqual([[], []]);

  const writes = github.writes.length;
  await app.runSchedule('sweep');
  await runAfterDays(app, 30);
  expect(await undo(app)).toContain('nothing to undo');
  expect(github.writes).toHaveLength(writes);
});

test('what a person has touched since is left, with the reason', async () => {
  const { app, github, issue } = await triaged();
  github.addLabel(github.removeLabel(issue, 'effort/small'), 'effort/small');
  const comment = github.commentsOn(issue)[0]!;
  github.editComment(comment, `Corrected. ${comment.body}`, 'maintainer');
  const output = await undo(app);
  expect([github.labelsOn(issue), ourComments(app, issue).length]).toEqual([['effort/small'], 1]);
  expect(output).toContain('maintainer has changed it since');
  expect(output).toContain('it has been edited since');
});

test('what a maintainer reopened and closed again stays closed, and a comment that was answered stays', async () => {
  const { app, github, pull } = await warnedPull();
  await runAfterDays(app, 7);
  github.closeItem(github.reopenItem(pull));
  github.comment(pull, { author: 'maintainer', body: 'Agreed.' });
  await undo(app);
  expect([pull.state, ourComments(app, pull).length]).toEqual(['closed', 2]);
});

test("undoing a second triage brings back the first one's label and text", async () => {
  const { app, github, model, issue } = await triaged();
  const before = [github.labelsOn(issue).sort(), ourComments(app, issue)];
  model.script = { ...triageAnswers(), effort: effortAnswer({ effort_estimate: 'LARGE' }) };
  github.comment(issue, { author: 'maintainer', body: '/repokeeper triage' });
  await app.settle();
  expect(github.labelsOn(issue)).toContain('effort/large');
  await undo(app, (await app.runs()).findLast(({ job }) => job === 'triage')?.id);
  expect([github.labelsOn(issue).sort(), ourComments(app, issue)]).toEqual(before);
});

test('the rest of a half-applied plan is called off', async () => {
  const { app, github } = await triaged({ quality: qualityAnswer('SPAM') });
  const issue = github.openIssue(BUG_REPORT);
  github.secondaryRateLimit('create-comment', 2 * 3600);
  await app.settle();
  await undo(app, await lastRun(app));
  await app.settle({ withinMs: 5 * HOUR_MS });
  expect([github.labelsOn(issue), ourComments(app, issue)]).toEqual([[], []]);
});

test('--job narrows it, and a deleted issue does not stop the rest', async () => {
  const { app, github, issue } = await triaged({ quality: qualityAnswer('FEATURE') });
  const second = github.openIssue(BUG_REPORT);
  await app.settle();
  github.deleteIssue(issue);
  expect(await undo(app, undefined, { job: 'stale', apply: true })).toContain('nothing to undo');
  expect(await undo(app)).toContain('deleted');
  expect(github.labelsOn(second)).toEqual([]);
});

test.each([
  [[], "Give a run's id"],
  [['abc', '--since', '2027-01-01'], 'not both'],
  [['abc'], 'There is no run "abc"'],
  [['--since', 'yesterday'], 'Write it as 2027-01-31'],
])('undo %j is refused', async (args, cause) => {
  expect(await runCli(['undo', ...args])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(cause),
  });
});
