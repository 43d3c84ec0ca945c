/**
 * `commands OTHER_BUILD ISSUES REPOSITORY [name]`: each command's time beside another build's, such as the last
 * release's. ISSUES is JSON lines of `{title, body}`. `name` picks commands by a pattern.
 */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { table } from '../../cli/output.ts';
import { findGitDirectory } from '../../shared/code/git.ts';
import { SECOND_MS } from '../../shared/core/time.ts';
import { FakeGitHub } from '../support/github/index.ts';
import { measureNode, type Measured } from '../support/measured-process.ts';
import { BUG_REPORT } from '../support/triage-answers.ts';
import { buildForBenchmark, giveUpOnIssue, median } from './measure.ts';

const ROUNDS = 7;
const ISSUES = 100;
const EVAL_CASES = 5;
const [other = '', issuesPath = '', directory = '', only = ''] = process.argv.slice(2);

const issues = readFileSync(issuesPath, 'utf8')
  .split('\n', ISSUES)
  .map((line) => JSON.parse(line) as { title: string; body: string })
  .map(({ title, body }, index) => ({ title, body, number: index + 1, created_at: '2020-01-01T00:00:00Z' }));
const gitDirectory = await findGitDirectory(directory);
const git = (...args: string[]) =>
  execFileSync('git', ['--git-dir', gitDirectory, ...args], { encoding: 'utf8' }).trim();
const [base, head] = [git('rev-parse', 'HEAD~5'), git('rev-parse', 'HEAD')];
const files = git('diff', '--name-only', base, head).split('\n');

const COMMANDS = [
  'triage issue.md --repo clones/acme/widgets',
  'locate issue.md --repo clones/acme/widgets',
  'review --base HEAD~5 --repo clones/acme/widgets',
  'stale --from stale.json',
  'config check config.yml --offline',
  'config schema',
  'init --force',
  'deploy --project some-project --dry-run',
  'destroy --project some-project --dry-run',
  'eval triage cases.jsonl --repos clones --out rows.jsonl',
  'eval compare triage cases.jsonl rows.jsonl rows.jsonl',
  'eval locate cases.jsonl --repos clones',
  'eval review cases.jsonl --repos clones',
  'eval duplicates .',
  'triage acme/widgets#2',
  'locate acme/widgets#2',
  'duplicates acme/widgets#2',
  'review acme/widgets#3',
  'event event.json --name issues',
  'sweep acme/widgets',
  'stale acme/widgets',
  'replay acme/widgets --fresh',
  'doctor acme/widgets',
  'status',
  'explain acme/widgets#1',
  'report',
  'undo --since 2020-01-01',
  'retry acme/widgets#1',
].filter((command) => new RegExp(only).test(command));

/** A GitHub, a data folder and input files of its own, in which issue 1 has been triaged. */
async function setUp(build: string) {
  // Items are opened a second apart, as in life: the index reads those of the newest second again at each look.
  let secondsAgo = ISSUES;
  const github = await new FakeGitHub({ now: () => Date.now() - secondsAgo * SECOND_MS }).listen();
  github.limits.lift();
  const repository = github.createRepository({ gitDirectory });
  github.openIssue(BUG_REPORT);
  const { title, body } = issues[0]!;
  github.openIssue({ title, body, author: 'other' });
  const event = github.takeEvents().at(-1)!.payload;
  github.openPullRequest({ base, head });
  for (const issue of issues.slice(1)) {
    secondsAgo--;
    github.openIssue({ title: issue.title, body: issue.body });
  }
  secondsAgo = 0;

  const cwd = mkdtempSync(join(tmpdir(), 'repokeeper-bench-'));
  const items = issues.map((issue) => ({ ...issue, repo: 'acme/widgets' }));
  const cases = items
    .slice(-EVAL_CASES)
    .map((item) => ({ ...item, id: item.number, base_commit: base, head_commit: head, files }));
  const asLines = (rows: object[]) => rows.map((row) => JSON.stringify(row)).join('\n');
  const inputs = {
    'issue.md': `${title}\n\n${body}`,
    'config.yml': 'mode: shadow',
    'stale.json': JSON.stringify(issues.map((issue) => ({ issue, timeline: [] }))),
    'event.json': JSON.stringify(event),
    'items.jsonl': asLines(items),
    'cases.jsonl': asLines(cases),
  };
  for (const [name, content] of Object.entries(inputs)) writeFileSync(join(cwd, name), content);
  git('clone', '--quiet', '--shared', gitDirectory, join(cwd, 'clones/acme/widgets'));
  // With a webhook secret, `doctor` would ping a server.
  const env = { ...github.environment, GITHUB_WEBHOOK_SECRET: '', REPOKEEPER_DATA_DIR: join(cwd, 'data') };

  async function measure(command: string): Promise<Measured> {
    if (command.startsWith('retry')) await giveUpOnIssue(env.REPOKEEPER_DATA_DIR, repository.id, 1);
    const run = await measureNode([join(build, 'dist/cli/main.js'), ...command.split(' ')], env, cwd);
    if (run.exitCode !== 0) throw new Error(`${build}: ${command} failed: ${run.stdout}${run.stderr}`);
    return run;
  }
  await measure('triage acme/widgets#1 --apply');
  return { measure, close: () => github.close().then(() => rmSync(cwd, { recursive: true })) };
}

const builds = [await setUp(other), await setUp(process.env['BENCH_BUILD'] ?? buildForBenchmark())];
const rows = [['ms', 'CPU: other', 'this', 'ratio', 'elapsed: other', 'this', 'ratio']];
try {
  for (const command of COMMANDS) {
    const runs = builds.map((): Measured[] => []);
    // They take turns, so that a busy machine slows them alike.
    for (let round = 0; round < ROUNDS; round++)
      for (const [index, { measure }] of builds.entries()) runs[index]!.push(await measure(command));
    const cells = (['cpuMs', 'wallMs'] as const).flatMap((clock) => {
      const [before = 0, after = 0] = runs.map((own) => median(own.map((run) => run[clock])));
      return [before.toFixed(0), after.toFixed(0), (after / before).toFixed(2)];
    });
    rows.push([command, ...cells]);
  }
} finally {
  console.log(table(rows).join('\n'));
  await Promise.all(builds.map(({ close }) => close()));
}
