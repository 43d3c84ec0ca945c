/**
 * `tsx test/bench/interfaces.ts ISSUES SMALL_REPOSITORY LARGE_REPOSITORY [row]`: each command, `serve` and the job
 * function, as built, against the stand-ins. ISSUES is JSON lines of `{title, body}`. `row` picks rows by a pattern.
 */
import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { table } from '../../cli/output.ts';
import { fileKindOf } from '../../shared/code/file-kinds.ts';
import { findGitDirectory } from '../../shared/code/git.ts';
import { FakeGitHub } from '../support/github/index.ts';
import { measureNode, type Measured } from '../support/measured-process.ts';
import { startGeminiServer } from '../support/model/index.ts';
import { agreeableScript } from './job-costs.ts';
import { buildForBenchmark, giveUpOnIssue, median } from './measure.ts';
import { measureServers } from './servers.ts';

const ROUNDS = 3;
const NAME = 'acme/widgets';

const [issuesPath = '', small = '', large = '', pattern = ''] = process.argv.slice(2);
const issues = readFileSync(issuesPath, 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line) as { title: string; body: string });
const build = buildForBenchmark('interfaces');
const main = join(build, 'dist/cli/main.js');
const cells = new Map<string, string[]>();
const note = (row: string, cell: string) => cells.set(row, [...(cells.get(row) ?? []), cell]);
const bareMs: number[] = [];

for (const [directory, issueCount, commits] of [
  [small, 20, 5],
  [large, 1000, 40],
] as const) {
  const gitDirectory = await findGitDirectory(directory);
  const git = (...args: string[]) =>
    execFileSync('git', ['--git-dir', gitDirectory, ...args], {
      encoding: 'utf8',
      maxBuffer: 2 ** 28,
    }).trim();
  const paths = git('ls-tree', '-r', '--name-only', 'HEAD').split('\n');
  const base = git('rev-parse', `HEAD~${commits}`);
  console.log(
    `${directory}: ${paths.length} files, ${issueCount} issues; ${git('diff', '--shortstat', base, 'HEAD')}`,
  );

  const github = await new FakeGitHub().listen();
  github.limits.lift();
  github.createRepository({ gitDirectory });
  for (const { title, body } of issues.slice(0, issueCount)) github.openIssue({ title, body });
  const { title, body } = issues[issueCount]!;
  const open = () => github.openIssue({ title, body, author: `reporter-${github.repository.lastNumber}` });
  const pull = `${NAME}#${github.openPullRequest({ base, head: git('rev-parse', 'HEAD') }).number}`;
  const issue = `${NAME}#${open().number}`;
  const source = paths.find((path) => fileKindOf(path) === 'source')!;
  const model = await startGeminiServer(agreeableScript(source));

  const folder = mkdtempSync(join(tmpdir(), 'repokeeper-bench-'));
  writeFileSync(join(folder, 'issue.md'), `${title}\n\n${body}`);
  writeFileSync(join(folder, 'event.json'), JSON.stringify(github.takeEvents().at(-1)!.payload));
  writeFileSync(join(folder, 'config.yml'), 'stale:\n  enabled: true\n');
  const clone = join(folder, 'clones', NAME);
  git('clone', '--quiet', '--shared', gitDirectory, clone);
  const cases = issues.slice(0, issueCount / 10).map((one, id) => ({
    id,
    repo: NAME,
    title: one.title,
    body: one.body,
    base_commit: base,
    files: [source],
  }));
  writeFileSync(join(folder, 'cases.jsonl'), cases.map((one) => JSON.stringify(one)).join('\n'));
  const local = `--repo ${gitDirectory}`;
  const plain = {
    ...github.environment,
    GITHUB_TOKEN: github.personalToken,
    REPOKEEPER_DATA_DIR: join(folder, 'data'),
  };
  const withModel = { ...plain, ...model.env, REPOKEEPER_DAILY_DOLLARS_PER_ITEM: '100' };
  const emptyCache = () => ({ ...plain, REPOKEEPER_DATA_DIR: mkdtempSync(join(folder, 'cold-')) });

  const copyOfData = () => {
    const env = emptyCache();
    cpSync(plain.REPOKEEPER_DATA_DIR, env.REPOKEEPER_DATA_DIR, { recursive: true });
    return env;
  };
  const triaged = open().number;
  // What the commands that read the store need: a spec, and an inbox.
  for (const command of [`triage ${NAME}#${triaged} --apply`, `stale ${NAME} --apply`])
    await measureNode([main, ...command.split(' ')], withModel, folder);

  const commands: [row: string, command: () => string, env?: () => typeof plain][] = [
    ['init', () => `init --force --repo ${clone}`],
    ['config check', () => 'config check config.yml --offline'],
    // With a webhook secret, it would ping a server.
    ['doctor', () => `doctor ${NAME}`, () => ({ ...plain, GITHUB_WEBHOOK_SECRET: '' })],
    ['deploy --dry-run', () => 'deploy --project test-project --dry-run'],
    ['destroy --dry-run', () => 'destroy --project test-project --dry-run'],
    ['locate FILE, empty cache', () => `locate issue.md ${local}`, emptyCache],
    ['locate FILE', () => `locate issue.md ${local}`],
    ['triage FILE', () => `triage issue.md ${local}`],
    ['triage FILE, model', () => `triage issue.md ${local}`, () => withModel],
    ['triage ITEM --apply, model', () => `triage ${NAME}#${open().number} --apply`, () => withModel],
    ['ask', () => `ask configuration ${local}`],
    ['ask, model', () => `ask configuration ${local}`, () => withModel],
    ['review --uncommitted', () => `review --repo ${clone} --base ${base} --uncommitted`],
    ['review --base', () => `review ${local} --base ${base}`],
    ['review --base, model', () => `review ${local} --base ${base}`, () => withModel],
    ['review ITEM, model', () => `review ${pull}`, () => withModel],
    ['duplicates ITEM, empty cache', () => `duplicates ${issue}`, emptyCache],
    ['duplicates ITEM', () => `duplicates ${issue}`],
    ['event', () => 'event event.json --name issues'],
    ['sweep', () => `sweep ${NAME} --since 2000-01-01`],
    ['stale', () => `stale ${NAME}`],
    ['replay --estimate', () => `replay ${NAME} --estimate`],
    ['eval locate', () => 'eval locate cases.jsonl --repos clones'],
    ['undo', () => 'undo --since 2000-01-01'],
    ['spec', () => `spec ${NAME}#${triaged}`],
    ['inbox', () => 'inbox'],
    ['status', () => 'status'],
    ['explain', () => `explain ${NAME}#${triaged}`],
    ['report', () => 'report'],
    ['purge --apply', () => `purge ${NAME} --apply`, copyOfData],
    ['retry', () => `retry ${NAME}#${triaged}`],
  ];
  for (const [row, command, env = () => plain] of commands.filter(([name]) => name.match(pattern))) {
    const runs: Measured[] = [];
    // The first run fills the caches, unless the row is about an empty one.
    for (let round = env === emptyCache ? 1 : 0; round <= ROUNDS; round++) {
      if (row === 'retry') await giveUpOnIssue(plain.REPOKEEPER_DATA_DIR, github.repository.id, triaged);
      const run = await measureNode([main, ...command().split(' ')], env(), folder);
      if (run.exitCode !== 0) throw new Error(`${row} ended with ${run.exitCode}: ${run.stderr}`);
      if (round > 0) runs.push(run);
    }
    bareMs.push((await measureNode(['--eval', ''])).cpuMs);
    const [cpuMs, megabytes] = (['cpuMs', 'peakMegabytes'] as const).map((name) =>
      median(runs.map((run) => run[name])),
    );
    note(row, `${cpuMs?.toFixed(0)} ms, ${megabytes?.toFixed(0)} MB`);
  }
  if ('servers'.match(pattern)) {
    const env = { ...github.environment, ...model.env };
    for (const [row, cpuMs] of await measureServers({ build, github, env, folder, open }))
      note(row, `${cpuMs.toFixed(0)} ms`);
  }
  await Promise.all([github.close(), model.close()]);
  rmSync(folder, { recursive: true });
}

console.log(
  table([['CPU, peak memory', 'small', 'large'], ...[...cells].map((row) => row.flat())]).join('\n'),
);
console.log(`Bare node: ${median(bareMs).toFixed(0)} ms`);
