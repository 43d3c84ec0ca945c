/** `npm run bench` runs every benchmark that needs no data. `npm run bench -- NAME [ARGUMENTS]` runs one. */
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { table } from '../../cli/output.ts';
import { buildForBenchmark } from './measure.ts';

/** Their arguments. Those in brackets may be left out. */
const BENCHMARKS: Record<string, string> = {
  webhook: '',
  startup: '',
  commands: 'OTHER_BUILD ISSUES REPOSITORY [name]',
  triage: '',
  review: '[repository]',
  insight: '',
  capacity: '[repository]',
  fairness: '[issues]',
  upkeep: '[items] [stale|sweep]',
  interfaces: 'ISSUES SMALL_REPOSITORY LARGE_REPOSITORY [row]',
  locate: 'CASES REPOS [owner/name] [--scale]',
  duplicates: 'FOLDER [items...]',
  replay: 'CASES REPOS owner/name...',
  'review-history': 'REPOSITORY [commits] [revision]',
};

/** For a run of them all, since these take many minutes at their own default sizes. */
const SMALLER: Record<string, string[]> = { upkeep: ['1000'], fairness: ['300'] };

const requiredCount = (usage: string) => usage.split(' ').filter((word) => /^\w/.test(word)).length;

let build: string | undefined;

async function run(name: string, args: string[]): Promise<void> {
  console.log(`\n== ${name}`);
  if (name === 'webhook' || name === 'startup') {
    const bench =
      name === 'webhook'
        ? (await import('./webhook.ts')).benchWebhook
        : (await import('./startup.ts')).benchStartup;
    return console.log((await bench((build ??= buildForBenchmark()))).join('\n'));
  }
  // A process each, so that none inherits another's heap or warm code.
  const script = join(import.meta.dirname, `${name}.ts`);
  const { status } = spawnSync(process.execPath, [...process.execArgv, script, ...args], {
    stdio: 'inherit',
  });
  if (status !== 0) process.exitCode = 1;
}

const [chosen, ...args] = process.argv.slice(2);
if (chosen === undefined) {
  for (const [name, usage] of Object.entries(BENCHMARKS))
    if (requiredCount(usage) === 0) await run(name, SMALLER[name] ?? []);
} else if (Object.hasOwn(BENCHMARKS, chosen) && args.length >= requiredCount(BENCHMARKS[chosen]!)) {
  await run(chosen, args);
} else {
  const rows = Object.entries(BENCHMARKS).map((row) => ['', ...row]);
  console.error(['Usage: npm run bench -- [NAME [ARGUMENTS]]', ...table(rows)].join('\n'));
  process.exitCode = 2;
}
