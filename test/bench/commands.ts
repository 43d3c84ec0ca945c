/** `commands OTHER_BUILD [name]`: each command's CPU time beside another build's, such as the last release's. */
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { table } from '../../cli/output.ts';
import { createGitRepository } from '../support/git-repository.ts';
import { FakeGitHub } from '../support/github/index.ts';
import { measureNode } from '../support/measured-process.ts';
import { BUG_REPORT, SOURCE_FILE, TRIAGE_FILES } from '../support/triage-answers.ts';
import { buildForBenchmark, giveUpOnIssue, median } from './measure.ts';

const ROUNDS = 7;
const [other, only = ''] = process.argv.slice(2);
if (!other) throw new Error('Name the folder of the other build, which holds dist/.');

const CHANGE = { 'src/tax.ts': 'export const tax = (price: number) => price * 0.2;\n' };
const clone = createGitRepository(TRIAGE_FILES);
const base = clone.git('rev-parse', 'HEAD');
const head = clone.commit(CHANGE);

const COMMANDS = [
  'triage issue.md --repo clones/acme/widgets',
  'locate issue.md --repo clones/acme/widgets',
  'review --base HEAD~1 --repo clones/acme/widgets',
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
  const github = await new FakeGitHub().listen();
  const repository = github.createRepository({ files: TRIAGE_FILES });
  github.openIssue(BUG_REPORT);
  github.openIssue({ ...BUG_REPORT, author: 'other' });
  const event = github.takeEvents().at(-1)!.payload;
  github.openPullRequest({ changes: CHANGE });
  const cwd = mkdtempSync(join(tmpdir(), 'repokeeper-bench-'));
  const issue = { ...BUG_REPORT, repo: 'acme/widgets', number: 1, created_at: '2020-01-01T00:00:00Z' };
  const files = {
    'issue.md': `${BUG_REPORT.title}\n\n${BUG_REPORT.body}`,
    'config.yml': 'mode: shadow',
    'stale.json': [{ issue, timeline: [] }],
    'event.json': event,
    'items.jsonl': issue,
    'cases.jsonl': { ...issue, id: 1, base_commit: base, head_commit: head, files: [SOURCE_FILE] },
  };
  for (const [name, content] of Object.entries(files))
    writeFileSync(join(cwd, name), typeof content === 'string' ? content : JSON.stringify(content));
  clone.git('clone', '--quiet', '.', join(cwd, 'clones/acme/widgets'));
  // With a webhook secret, `doctor` would ping a server.
  const env = { ...github.environment, GITHUB_WEBHOOK_SECRET: '', REPOKEEPER_DATA_DIR: join(cwd, 'data') };

  async function cpuMs(command: string): Promise<number> {
    if (command.startsWith('retry')) await giveUpOnIssue(env.REPOKEEPER_DATA_DIR, repository.id, 1);
    const run = await measureNode([join(build, 'dist/cli/main.js'), ...command.split(' ')], env, cwd);
    if (run.exitCode !== 0) throw new Error(`${build}: ${command} failed: ${run.stdout}${run.stderr}`);
    return run.cpuMs;
  }
  await cpuMs('triage acme/widgets#1 --apply');
  return { cpuMs, close: () => github.close().then(() => rmSync(cwd, { recursive: true })) };
}

const builds = [await setUp(other), await setUp(process.env['BENCH_BUILD'] ?? buildForBenchmark())];
const rows = [['CPU ms', 'other', 'this', 'ratio']];
try {
  for (const command of COMMANDS) {
    const times = builds.map((): number[] => []);
    // They take turns, so that a busy machine slows them alike.
    for (let round = 0; round < ROUNDS; round++)
      for (const [index, { cpuMs }] of builds.entries()) times[index]!.push(await cpuMs(command));
    const [before = 0, after = 0] = times.map(median);
    rows.push([command, before.toFixed(0), after.toFixed(0), (after / before).toFixed(2)]);
  }
} finally {
  console.log(table(rows).join('\n'));
  await Promise.all(builds.map(({ close }) => close()));
  clone.remove();
}
