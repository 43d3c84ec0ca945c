/** A job that is added to the table, and nowhere else. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { publishSummary } from '../../cli/workflow/report.ts';
import { REPOSITORY_JOB, type JobDefinition } from '../../shared/job.ts';
import { JOBS } from '../../shared/jobs/table.ts';
import { reportedJobs } from '../../shared/report/data.ts';
import { renderReport } from '../../shared/report/page.ts';
import { listeningGitHub } from '../cli/listening.ts';
import { fakeTerminal, runCli, scratchFolder } from '../support/cli.ts';

const welcome: JobDefinition = {
  ...REPOSITORY_JOB,
  load: () => Promise.reject(new Error('No test here runs it.')),
  runsOn: { closed: 'never', ignored: 'never', needingPerson: 'never', confidential: 'never' },
  missed: { firstRun: () => 'not welcomed' },
};

// Test files share their modules, so the job is taken out again.
beforeEach(() => {
  Object.assign(JOBS, { welcome });
  return () => Reflect.deleteProperty(JOBS, 'welcome');
});

test('the sweep can be narrowed to it', async () => {
  const { github, cli, daysAgo } = await listeningGitHub();
  daysAgo(2, () => github.openIssue({ title: 'Hello' }));

  const { stdout } = await cli(['sweep', 'acme/widgets', '--since', '2020-01-01', '--jobs', 'welcome']);

  expect(stdout).toMatch(/^#1 +welcome +not welcomed\nNothing was written/);
});

test.for(['welcom', 'stale-scan'])('the sweep refuses --jobs %s, and names the choices', async (job) => {
  const { exitCode, stderr } = await runCli(['sweep', 'acme/widgets', '--jobs', 'triage', job]);

  expect(exitCode).toBe(2);
  expect(stderr).toContain(`welcome, and not '${job}'`);
});

test('every job on items has a colour of its own in the report', async () => {
  const inbox = { items: [], repositories: [] };
  const page = await renderReport({
    subject: '',
    serverUrl: '',
    fromMs: 0,
    toMs: 1,
    madeAtMs: 1,
    runs: [],
    inbox,
  });

  const colours = [...page.matchAll(/\.([\w-]+) \{\s*--job: ([^;]+)/g)];

  expect(reportedJobs()).toContain('welcome');
  expect(colours.map(([, job]) => job)).toEqual(reportedJobs());
  expect(new Set(colours.map(([, , colour]) => colour)).size).toBe(reportedJobs().length);
});

test("its verdict is an output of the workflow's step", () => {
  const GITHUB_OUTPUT = join(scratchFolder(), 'output');
  const rows = [{ number: 1, job: 'welcome', summary: '', verdict: 'welcomed', hasWritten: true }];

  publishSummary(fakeTerminal({ env: { GITHUB_OUTPUT } }).terminal, { rows, notes: [], dollars: 0 });

  expect(readFileSync(GITHUB_OUTPUT, 'utf8')).toContain('welcome=welcomed\n');
});
