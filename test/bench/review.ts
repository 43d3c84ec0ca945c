/**
 * `tsx test/bench/review.ts [repository]`: the turns and time of a 10-file review, and the limits on a 3,000-file one.
 * With a repository, the ten files are its latest commit that changes exactly ten, all source or tests.
 */
import { execFile, execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { table } from '../../cli/output.ts';
import { fileKindOf } from '../../shared/code/file-kinds.ts';
import { findGitDirectory } from '../../shared/code/git.ts';
import { createApp, type App } from '../support/app.ts';
import type { PullRequest } from '../support/github/index.ts';
import {
  reply,
  scriptedModel,
  startGeminiServer,
  type Script,
  type ScriptedRequest,
} from '../support/model/index.ts';
import { buildForBenchmark, median } from './measure.ts';
import { CONFIRMS_ALL } from '../support/review-answers.ts';

const TURN_MS = 5000;
const ROUNDS = 5;

/** One finding on the first added line of whatever it is shown, so that there is always something to verify. */
function script(delayMs: number): Script {
  function review({ prompt }: ScriptedRequest) {
    const [, file, line] = /^File (\S+) [^]*?^(\d+)\+/m.exec(prompt) ?? [];
    const message = `${file?.replace(/\W/g, '')} fails when its input is empty.`;
    const comments = file
      ? [{ file, line: Number(line), message, severity: 'warning', confidence: 0.9 }]
      : [];
    return reply.after(delayMs, { review_comments: comments, summary: 'Changes things.' });
  }
  return { '*': review, 'review-verify': reply.after(delayMs, CONFIRMS_ALL) };
}

function modules(count: number, functions: number, offset: number): Record<string, string> {
  const source = (file: number) =>
    Array.from(
      { length: functions },
      (_, n) => `export function part${file}x${n}(input: number) {\n  return input * ${n + offset};\n}\n`,
    ).join('\n');
  return Object.fromEntries(
    Array.from({ length: count }, (_, file) => [`src/area${file % 50}/part${file}.ts`, source(file)]),
  );
}

function tenFileCommit(gitDirectory: string): string {
  const log = execFileSync('git', [
    '--git-dir',
    gitDirectory,
    'log',
    '--first-parent',
    '-1000',
    '--name-only',
    '--no-renames',
    '--format=%x00%H',
  ]);
  const commits = log
    .toString()
    .split('\0')
    .map((entry) => entry.split('\n').filter(Boolean));
  const isCode = (path: string) => ['source', 'test'].includes(fileKindOf(path)) && !path.endsWith('.snap');
  const [commit] = commits.find(([, ...paths]) => paths.length === 10 && paths.every(isCode)) ?? [];
  if (!commit) throw new Error('None of the latest 1,000 commits changes exactly ten files of code.');
  return commit;
}

/** Of this process and of the children that have ended, such as git and oxlint. Only Linux tells the second. */
function cpuMs(): number {
  if (process.platform !== 'linux') return NaN;
  const ticks = readFileSync('/proc/self/stat', 'utf8').split(') ')[1]?.split(' ').slice(11, 15) ?? [];
  return ticks.reduce((sum, count) => sum + Number(count) * 10, 0);
}

async function timed(work: () => Promise<unknown>) {
  const start = { wall: performance.now(), cpu: cpuMs() };
  await work();
  return { wall: Math.round(performance.now() - start.wall), cpu: cpuMs() - start.cpu };
}

type Time = Awaited<ReturnType<typeof timed>>;
const inMs = ({ wall, cpu }: Time) => `${wall} ms, CPU ${cpu} ms`;
const inTurns = ({ wall, cpu }: Time) => `${(wall / TURN_MS).toFixed(2)}, CPU ${cpu} ms`;

const source = process.argv[2] && (await findGitDirectory(process.argv[2]));
const commit = source && tenFileCommit(source);
const model = scriptedModel(script(0));
const app = await createApp({
  model,
  only: ['review'],
  repository: source ? { gitDirectory: source } : { files: modules(10, 30, 0) },
});
const openTen = () =>
  app.github.openPullRequest(commit ? { base: `${commit}^`, head: commit } : { changes: modules(10, 30, 1) });

function reviewTime({ settle, github }: App, pull: PullRequest): Promise<Time> {
  // Has the stand-in work out its diff, which is GitHub's time and not ours.
  github.takeEvents().forEach((event) => github.signedDelivery(event));
  github.markReady(pull);
  return timed(settle);
}

const rows = [['10 files', commit ? commit.slice(0, 10) : 'generated']];
const own: Time[] = [];
for (let round = 0; round <= ROUNDS; round++) own.push(await reviewTime(app, openTen()));
const warm = own.slice(1);
rows.push([
  'own work, warm median',
  inMs({ wall: median(warm.map(({ wall }) => wall)), cpu: median(warm.map(({ cpu }) => cpu)) }),
]);

const before = { turns: model.turns, serial: model.serialTurns };
model.script = script(TURN_MS);
const pull = openTen();
const slow = await reviewTime(app, pull);
rows.push(
  ['turns, in all / serial', `${model.turns - before.turns} / ${model.serialTurns - before.serial}`],
  ['inline comments', String(app.github.reviewCommentsOn(pull).length)],
  [`warm service, in turns of ${TURN_MS} ms`, inTurns(slow)],
);

const server = await startGeminiServer(script(TURN_MS));
const dataDirectory = mkdtempSync(join(tmpdir(), 'repokeeper-bench-'));
const range = [
  '--repo',
  app.github.gitDirectoryOf(),
  '--base',
  pull.pull.baseSha,
  '--head',
  pull.pull.headSha,
];
const args = [join(buildForBenchmark(), 'dist/cli/main.js'), 'review', ...range];
const env = {
  PATH: process.env['PATH'],
  REPOKEEPER_DATA_DIR: dataDirectory,
  METADATA_SERVER_DETECTION: 'none',
  ...server.env,
};
const cold = await timed(() => promisify(execFile)(process.execPath, args, { env }));
rows.push([`new CLI process, in turns of ${TURN_MS} ms`, inTurns(cold)]);
await Promise.all([server.close(), app.close()]);
rmSync(dataDirectory, { recursive: true });

const largeModel = scriptedModel(script(0));
const large = await createApp({ model: largeModel, only: ['review'], files: modules(3000, 10, 0) });
const largePull = large.github.openPullRequest({ changes: modules(3000, 10, 1) });
let recordBytes = 0;
const put = large.store.put.bind(large.store);
large.store.put = (collection, id, document, expected) => {
  recordBytes = Math.max(recordBytes, Buffer.byteLength(document.body));
  return put(collection, id, document, expected);
};
const largeTime = await reviewTime(large, largePull);
const summary = large.github.commentsOn(largePull)[0]?.body ?? '';
rows.push(
  ['3,000 files', ''],
  ['own work', inMs(largeTime)],
  ['turns / GitHub requests', `${largeModel.turns} / ${large.github.requests.length}`],
  ['largest record (bytes) / summary (characters)', `${recordBytes} / ${summary.length}`],
  ['summary says', /The model read.*? not read/.exec(summary)?.[0] ?? 'nothing of what was not read'],
  ['peak memory, stand-ins included (MB)', String(Math.round(process.resourceUsage().maxRSS / 1024))],
);
rows.push(['load average', loadavg()[0]?.toFixed(1) ?? '']);
await large.close();
console.log(table(rows).join('\n'));
