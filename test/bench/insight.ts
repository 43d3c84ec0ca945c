/** `tsx test/bench/insight.ts`: the guards on untrusted text, and `status`, `explain` and `report` on large stores. */
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { gfm } from 'micromark-extension-gfm';
import { openLocalData } from '../../cli/local-data.ts';
import { table } from '../../cli/output.ts';
import { runProgram } from '../../cli/program.ts';
import { encode } from '../../shared/core/documents.ts';
import { itemId, ITEMS } from '../../shared/core/item-record.ts';
import { maskSecrets } from '../../shared/text/secrets.ts';
import { DAY_MS } from '../../shared/core/time.ts';
import { safeMarkdown } from '../../shared/github/safe-markdown.ts';
import { fence } from '../../shared/model/fence.ts';
import { sampleRun, storeRuns } from '../cli/sample-runs.ts';
import { median } from './measure.ts';

const ROUNDS = 3;
const COMMENT_CHARACTERS = 65_000;

async function cpuMs(work: () => unknown): Promise<string> {
  const times: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const before = process.cpuUsage();
    await work();
    const { user, system } = process.cpuUsage(before);
    times.push((user + system) / 1000);
  }
  return median(times).toFixed(median(times) < 10 ? 1 : 0);
}

const docs = new URL('../../docs/', import.meta.url);
const pages = readdirSync(docs).filter((name) => name.endsWith('.md'));
const texts = {
  'this manual': pages
    .map((name) => readFileSync(new URL(name, docs), 'utf8'))
    .join('\n')
    .slice(0, COMMENT_CHARACTERS),
  'nested emphasis': `${'*a **a '.repeat(500)}b${' a** a*'.repeat(500)}`,
  mentions: '@a '.repeat(COMMENT_CHARACTERS / 3),
};
const guards = [['CPU ms', 'characters', 'mask', 'fence', 'sanitise', 'only parse, with mdast']];
for (const [name, text] of Object.entries(texts)) {
  guards.push([
    name,
    String(text.length),
    await cpuMs(() => maskSecrets(text)),
    await cpuMs(() => fence(text)),
    await cpuMs(() => safeMarkdown(text, { maxCharacters: COMMENT_CHARACTERS })),
    await cpuMs(() => fromMarkdown(text, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] })),
  ]);
}
console.log(table(guards).join('\n'));

const commands = [['CPU ms', 'status', 'explain', 'report', 'page MB']];
for (const count of [1000, 10_000, 100_000]) {
  const cwd = mkdtempSync(join(tmpdir(), 'repokeeper-bench-'));
  const quiet = { write: () => {} };
  const terminal = {
    env: { REPOKEEPER_DATA_DIR: cwd },
    cwd,
    stdin: process.stdin,
    stdout: quiet,
    stderr: process.stderr,
  };
  const { store } = await openLocalData(terminal);
  const runs = Array.from({ length: count }, (_, index) =>
    sampleRun(index + 1, Date.now() - (index * 28 * DAY_MS) / count),
  );
  await storeRuns(cwd, runs);
  for (const { installationId, repositoryId, repository, number, title, finishedAtMs: updatedAtMs } of runs) {
    const jobs = { triage: { state: 'TRIAGED' } };
    const record = { installationId, repositoryId, repository, number, title, jobs, posted: {}, updatedAtMs };
    await store.put(ITEMS.name, itemId(repositoryId, number), encode(ITEMS, record), undefined);
  }
  await store.close();
  const time = (...args: string[]) =>
    cpuMs(async () => {
      if ((await runProgram(args, terminal)) !== 0) throw new Error(`${args[0]} failed.`);
    });
  const times = [await time('status'), await time('explain', 'acme/widgets#7'), await time('report')];
  commands.push([
    `${count} items`,
    ...times,
    (statSync(join(cwd, 'repokeeper-report.html')).size / 1e6).toFixed(1),
  ]);
  rmSync(cwd, { recursive: true });
}
console.log(`\n${table(commands).join('\n')}`);
