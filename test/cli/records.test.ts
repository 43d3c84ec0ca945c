import { describe, expect, test } from 'vitest';
import { DAY_MS } from '../../shared/core/time.ts';
import { explainItem } from '../../shared/explain.ts';
import { JOBS } from '../../shared/jobs/table.ts';
import { finding, finds, startReview, steps } from '../jobs/review/support.ts';
import { scriptedModel } from '../support/model/index.ts';
import { BUG_REPORT, qualityAnswer, SOURCE_FILE, triageAnswers } from '../support/triage-answers.ts';
import { openDataFolder, startWorkspace } from './workspace.ts';

async function triaged(script: object = {}, env = {}, config?: object) {
  const model = scriptedModel({ ...triageAnswers(), ...script }, env);
  const workspace = await startWorkspace({ model, config, only: ['triage', 'commands'] });
  const issue = workspace.github.openIssue(BUG_REPORT);
  await workspace.app.settle({ withinMs: 0 });
  return { ...workspace, model, issue };
}

async function parked() {
  const workspace = await triaged({ effort: 'no JSON' });
  await workspace.app.settle();
  return workspace;
}

describe('status', () => {
  test('is sensible before anything has run', async () => {
    const { cli, json } = await openDataFolder();
    expect(await json('status')).toMatchObject({
      queue: { pending: 0, running: 0, oldestAgeSeconds: null },
      spend: { dollars: 0, limits: { overall: 25 } },
      needsPerson: [],
    });
    expect((await cli('status')).stdout).toContain('Needs a person: not known yet');
  });

  test('counts delayed tasks as pending, and tells them from running ones', async () => {
    const { queue, json } = await openDataFolder();
    for (const delayMs of [0, 0, DAY_MS]) await queue.enqueue({ job: 'ping', id: 'a' }, { delayMs });
    queue.take('events');
    expect((await json('status')).queue).toMatchObject({ pending: 2, running: 1 });
  });

  test("shows states and the day's spend against the workers' own limits", async () => {
    const { app, json } = await triaged({}, { REPOKEEPER_DAILY_DOLLARS: '7' });
    const [run] = await app.runs();
    expect(await json('status')).toMatchObject({
      states: { triage: { TRIAGED: 1 } },
      spend: {
        limits: { overall: 7 },
        repositories: [{ repository: 'acme/widgets', dollars: run?.usage.dollars }],
      },
    });
  });

  test('shows work that the budget put off', async () => {
    const { cli } = await triaged({}, { REPOKEEPER_DAILY_DOLLARS: '0' });
    expect((await cli('status')).stdout).toMatch(
      /Put off: 1\n {2}acme\/widgets#1 .*\n +triage: a daily model budget is spent/,
    );
  });

  test('lists what waits on maintainers after the daily run', async () => {
    const start = new Date(Date.now() - 100 * DAY_MS).toISOString();
    const { app, github, cli } = await startWorkspace({ start, only: ['stale-scan', 'stale'] });
    github.openIssue({ title: 'Never answered\u001b[2J', body: 'It fails.' });
    app.clock.advance(99 * DAY_MS);
    await app.runSchedule('stale');
    expect((await cli('status')).stdout).toMatch(
      /Needs a person: 1\n.*\n {2}acme\/widgets#1 {2}Never answered {2}\[100 days\] never answered/,
    );
  });
});

describe('explain', () => {
  test('shows the evidence, the stages, the effects and the cost', async () => {
    const { cli } = await triaged();
    const { stdout } = await cli('explain', 'https://github.com/ACME/widgets/issues/1');
    expect(stdout).toMatch(new RegExp(`Evidence at \\w{7}\n {4}${SOURCE_FILE}`));
    // The last two run side by side, so either may end first.
    expect(stdout).toMatch(
      /stages: quality .*code_explorer .*(effort .*spec_generator|spec_generator .*effort)/,
    );
    expect(stdout).toContain('added the label "ready-for-code"');
    expect(stdout).toMatch(/4 model turns, [\d,]+ tokens in \(0 cached\).*\$0\.0/);
  });

  test('says what shadow mode would have done', async () => {
    const { cli } = await triaged({}, {}, { mode: 'shadow' });
    expect((await cli('explain', 'acme/widgets#1')).stdout).toMatch(
      /in shadow mode: done[^]*would add the label "ready-for-code"[^]*Would post:\n {4}\| \S/,
    );
  });

  test('refuses an unknown item, an unknown repository and a file', async () => {
    const { cli } = await triaged({ quality: qualityAnswer('FEATURE') });
    for (const [item, message] of Object.entries({
      'acme/widgets#2': 'There is no record of acme/widgets#2',
      'acme/other#1': 'There is no record of acme/other#1',
      'issue.md': 'Write it as owner/name#N',
    })) {
      expect(await cli('explain', item)).toMatchObject({
        exitCode: 2,
        stderr: expect.stringContaining(message),
      });
    }
  });

  async function publicReply({ app, github, issue }: Awaited<ReturnType<typeof triaged>>) {
    const command = github.comment(issue, { author: 'maintainer', body: '/repokeeper explain' });
    await app.settle();
    return github.commentsOn(issue).find(({ id }) => id > command.id)?.body;
  }

  test('in a comment it gives the reasons, and no cost or live mention', async () => {
    const body = await publicReply(
      await triaged({ quality: qualityAnswer('OK', { reasoning: 'Ask @bystander.' }) }),
    );
    expect(body).toContain(`\`${SOURCE_FILE}\``);
    expect(body).toContain('Ask `@bystander`.');
    expect(body).not.toMatch(/\$|token|turn|attempt/i);
  });

  test('in a comment it keeps error messages to itself', async () => {
    const workspace = await triaged({ quality: new Error('inner.example refused') });
    await workspace.app.settle();
    const body = await publicReply(workspace);
    expect(body).toContain('It waits for a maintainer.');
    expect(body).not.toContain('inner.example');
  });

  test('leaves out a plan that was never carried out', async () => {
    const quality = qualityAnswer('FEATURE', { reasoning: 'It asks for more.' });
    const workspace = await startWorkspace({
      model: scriptedModel({ quality }),
      only: ['triage', 'commands'],
    });
    const issue = workspace.github.openIssue(BUG_REPORT);
    workspace.github.failNext('add-labels', 503);
    await workspace.app.settle({ withinMs: 0 });
    const record = await workspace.app.record(issue);
    expect(JSON.stringify(await workspace.app.runs())).toContain('asks for more');
    expect(JSON.stringify(explainItem(JOBS, record!, await workspace.app.runs()))).not.toContain(
      'asks for more',
    );
  });

  test("shows a review's findings, and the ones that were dropped with the reason", async () => {
    const script = finds(finding(3, 'It divides by zero.'), finding(999, 'Perhaps slow.'));
    const { store, cli } = await openDataFolder();
    const review = await startReview(script, { store });
    await review.open({ 'src/steps.js': steps(12, { 1: 'value1 / 0' }) });
    expect((await cli('explain', 'acme/widgets#1')).stdout).toMatch(
      /Findings\n {4}src\/steps.js:3 .*by zero[^]*Dropped findings\n {4}src\/steps.js:999 +\(.+\) Perhaps slow/,
    );
  });

  test('in a comment it says nothing about a vulnerability', async () => {
    const workspace = await triaged({ quality: qualityAnswer('OK', { vulnerability: true }) });
    expect(await publicReply(workspace)).toBeUndefined();
    expect((await workspace.cli('explain', 'acme/widgets#1')).stdout).toContain('keep it private');
  });
});

describe('retry', () => {
  test('frees a parked issue, which is then triaged and loses its label', async () => {
    const { github, issue, model, cli, json, serve } = await parked();
    expect(github.labelsOn(issue)).toEqual(['needs-human']);
    expect((await json('status')).needsPerson).toMatchObject([
      { number: 1, reason: expect.stringContaining('effort') },
    ]);

    model.script = triageAnswers();
    expect(await cli('retry', 'acme/widgets#1')).toMatchObject({ exitCode: 0 });
    expect(await json('status')).toMatchObject({
      queue: { pending: 1 },
      needsPerson: [],
      states: { triage: { RETRYING: 1 } },
    });
    await serve();

    expect(github.labelsOn(issue).sort()).toEqual(['effort/small', 'ready-for-code']);
    expect((await json('status')).states).toEqual({ triage: { TRIAGED: 1 } });
  });

  test('refuses an item that does not wait for a person', async () => {
    const { cli, queue } = await triaged({ quality: qualityAnswer('FEATURE') });
    expect(await cli('retry', 'acme/widgets#1')).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('nothing to retry'),
    });
    expect(queue.depth().pending).toBe(0);
  });
});
