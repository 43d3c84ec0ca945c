import { availableParallelism } from 'node:os';
import { expect, test } from 'vitest';
import { mapConcurrently } from '../../shared/core/concurrency.ts';
import { compileSimulation, simulate, type Mutation } from './simulation/launch.ts';

const SCHEDULES = Number(process.env['REPOKEEPER_SCHEDULES'] ?? 10_000);
const BATCH = 500;
const MUTANT_SCHEDULES = 3000;

const MUTANTS: [string, string, Mutation[]][] = [
  [
    'lease token check',
    'said once',
    [
      {
        file: 'shared/runner/lease.js',
        cut: /snapshot\.record\.lease\?\.token !== this\.#token/,
        put: 'false',
      },
    ],
  ],
  [
    'marker look-up',
    'said once',
    [{ file: 'shared/github/write-comment.js', cut: /markers\.includes\(key\)/, put: 'false' }],
  ],
  [
    're-read',
    'judged the current text',
    [{ file: 'shared/runner/attempt.js', cut: /await readAgain\(attempt\)/, put: 'reading.context' }],
  ],
  [
    'reply look-up',
    'one answer',
    [{ file: 'shared/github/write-thread.js', cut: /markers\.includes\(key\)/, put: 'false' }],
  ],
  [
    'limit on rounds',
    'no loop',
    [{ file: 'shared/jobs/answer/job.js', cut: /rounds >= MAX_ROUNDS/, put: 'false' }],
  ],
];

test.each(MUTANTS)('without the %s, the simulation fails', async (name, rule, mutations) => {
  const main = await compileSimulation(name.replaceAll(' ', '-'), mutations);
  const { violations, schedules } = await simulate(main, 1, MUTANT_SCHEDULES, `--until=${rule}`);

  console.log(`Without the ${name}: caught in schedule ${schedules}.`);
  expect(violations).toContainEqual(expect.objectContaining({ rule }));
});

test(`nothing is repeated, undone, lost or closed unwarned in ${SCHEDULES} schedules`, async () => {
  const main = await compileSimulation('whole');
  const firsts = Array.from({ length: Math.ceil(SCHEDULES / BATCH) }, (_, batch) => batch * BATCH + 1);
  const summaries = await mapConcurrently(firsts, availableParallelism(), (first) =>
    simulate(main, first, Math.min(first + BATCH - 1, SCHEDULES)),
  );

  const counts: Record<string, number> = {};
  for (const [name, count] of summaries.flatMap((summary) => Object.entries(summary.counts)))
    counts[name] = (counts[name] ?? 0) + count;
  console.log(counts);
  expect(summaries.flatMap(({ violations }) => violations)).toEqual([]);
  // A run in which nothing was ever closed or asked would prove nothing about that.
  for (const name of ['issues/update', 'questions owed an answer', 'answers to a bot', 'withdrawals'])
    expect(counts[name], name).toBeGreaterThan(SCHEDULES / 100);
});
