import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { initWorkflow } from '../../cli/workflow/init.ts';
import { neededTriggers, WORKFLOW_PATH } from '../../infra/workflow/template.ts';
import type { Check } from '../../shared/core/check.ts';
import type { JobTable } from '../../shared/job.ts';
import { JOBS } from '../../shared/jobs/table.ts';
import { routeOf } from '../../shared/runner/route.ts';
import { overLoopback } from '../github/support.ts';
import { fakeTerminal, runCli } from '../support/cli.ts';
import { createGitRepository } from '../support/git-repository.ts';
import { FakeGitHub } from '../support/github/index.ts';
import { actionsOf } from '../support/github/routes/actions.ts';
import { ACTION, startsJob, WORKFLOW, WORKFLOW_TEXT } from './runner.ts';

test('the workflow runs on every event that a job needs', () => {
  expect(WORKFLOW.on).toMatchObject(
    Object.fromEntries(Object.entries(neededTriggers(JOBS)).map(([name, types]) => [name, { types }])),
  );
  const withNewEvent: JobTable = { ...JOBS, index: { ...JOBS.index, events: { 'pull_request.closed': {} } } };
  expect(neededTriggers(withNewEvent).pull_request_target).toContain('closed');
});

test("the workflow's condition drops no event that a job acts on", () => {
  const github = new FakeGitHub();
  for (const by of ['maintainer', 'renovate[bot]']) {
    const pull = github.openPullRequest({ author: by });
    github.push(pull, { by });
    for (const item of [github.openIssue({ title: 'It crashes', author: by }), pull]) {
      for (const label of ['bug', 'regression', 'Type: Security', 'vulnerability']) {
        github.addLabel(item, label, by);
        github.removeLabel(item, label, by);
      }
      github.comment(item, { author: by, body: '/repokeeper ask Why?' });
    }
  }
  const jobs = { ...JOBS, stale: { ...JOBS.stale, events: {} } };
  const events = github.takeEvents();
  const needed = events.filter(({ name, payload }) => 'job' in routeOf(jobs, name, payload));

  expect(needed.length).toBeGreaterThan(8);
  expect(events.filter(startsJob)).toEqual(expect.arrayContaining(needed));
  expect(events.filter(startsJob).length).toBeLessThanOrEqual(needed.length + 1);
});

test('the action checks nothing out, puts no text in a script, and installs with no secret or install script', () => {
  const { steps } = ACTION.runs;
  const install = steps.find(({ run }) => run?.startsWith('npm'));

  expect(steps.filter(({ uses }) => uses && !/^actions\/(setup-node|cache\/\w+)@/.test(uses))).toEqual([]);
  expect(steps.filter(({ run }) => run?.includes('${{'))).toEqual([]);
  expect([install?.env, install?.run]).toEqual([undefined, expect.stringContaining('--ignore-scripts')]);
});

test('init --workflow writes the workflow once, and prints the policy that it needs', async () => {
  const cwd = createGitRepository({ 'README.md': 'Widgets' }).directory;
  const init = (...args: string[]) => runCli(['init', '--workflow', ...args], { cwd });

  expect(await init('acme/repokeeper@v1\nrun: x')).toMatchObject({ exitCode: 2 });
  const { stdout } = await init('acme/repokeeper@v1');
  const policy = JSON.parse(/echo '(.*?)' \|/.exec(stdout)![1]!);

  expect(readFileSync(join(cwd, WORKFLOW_PATH), 'utf8')).toBe(
    WORKFLOW_TEXT.replace(/uses: .*/, 'uses: acme/repokeeper@v1'),
  );
  expect(policy.rules[0].parameters.allowed_events).toEqual(Object.keys(WORKFLOW.on));
  expect(await init('acme/repokeeper@v2')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('--force'),
  });
  expect(await init('acme/repokeeper@v2', '--force')).toMatchObject({ exitCode: 0 });
});

test("init --workflow pins Repokeeper's own commit, and refuses one that is not pushed", async () => {
  const own = createGitRepository({ 'action.yml': 'name: Repokeeper' });
  own.git('remote', 'add', 'origin', 'https://github.com/acme/repokeeper.git');
  own.git('update-ref', 'refs/remotes/origin/main', 'HEAD');
  const commit = own.commit({ 'README.md': 'Changed here' });
  const cwd = createGitRepository({ 'README.md': 'Widgets' }).directory;
  const init = () => initWorkflow(fakeTerminal({ cwd }).terminal, { workflow: true }, own.directory);

  await expect(init()).rejects.toThrow(`${commit} is not on GitHub`);
  expect(existsSync(join(cwd, WORKFLOW_PATH))).toBe(false);

  own.git('update-ref', 'refs/remotes/origin/main', commit);
  await init();
  expect(readFileSync(join(cwd, WORKFLOW_PATH), 'utf8')).toContain(`uses: acme/repokeeper@${commit}`);
});

describe('doctor', () => {
  const ALL = Object.keys(WORKFLOW.on);
  const policy = (allowed_events: string[], include = [WORKFLOW_PATH], enforcement = 'active') => ({
    name: 'Events',
    enforcement,
    conditions: { workflow_path: { include, exclude: [] } },
    rules: [{ type: 'restrict_action_events', parameters: { allowed_events } }],
  });
  const OLD = 'on:\n  issues:\n    types: [opened]\n  issue_comment:\n  schedule:\n    - cron: 1 1 * * *\n';

  test.each([
    ['no policy', {}, /^failed: there is none.*gh api 'repos\/acme\/widgets\/actions\/policies'/s],
    ['a policy that allows it', { policies: [policy(ALL, ['~ALL'])] }, /^$/],
    ['a policy for other workflows', { policies: [policy(ALL, ['.github/workflows/ci*'])] }, /there is none/],
    ['a policy that is not enforced', { policies: [policy(ALL, undefined, 'evaluate')] }, /there is none/],
    [
      'a policy that allows too little',
      { policies: [policy(['pull_request_target'])] },
      /^failed: "Events" blocks issue_comment/,
    ],
    ['a token that cannot read policies', { role: 'write' as const }, /^warning: only an admin/],
    ['a private repository', { isPrivate: true }, /^$/],
    ['60 quiet days', { state: 'disabled_inactivity' }, /^failed: is disabled after 60 days/],
    ['an older workflow', { text: OLD }, /^warning: does not run on issues: edited/],
  ])('on a workflow with %s', async (_name, given, expected) => {
    const setup = {
      policies: [],
      role: 'admin' as const,
      isPrivate: false,
      state: 'active',
      text: WORKFLOW_TEXT,
      ...given,
    };
    const { github, cli } = await overLoopback({
      files: { [WORKFLOW_PATH]: setup.text },
      private: setup.isPrivate,
    });
    github.setRole(github.repository, 'maintainer', setup.role);
    const workflow = { name: 'Bot', path: WORKFLOW_PATH, state: setup.state, created_at: github.timestamp() };
    Object.assign(actionsOf(github.repository), { workflows: [workflow], policies: setup.policies });

    const { checks } = JSON.parse((await cli(['doctor', 'acme/widgets', '--json'])).stdout) as {
      checks: Check[];
    };

    const own = checks.filter(({ name }) => name.includes(WORKFLOW_PATH));
    expect(own).not.toEqual([]);
    expect(
      own.flatMap(({ status, detail }) => (status === 'ok' ? [] : `${status}: ${detail}`)).join('\n'),
    ).toMatch(expected);
  });
});
