/** What a new job can forget and the compiler cannot see. */
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { definitionsIn } from '../../shared/job.ts';
import { JOBS } from '../../shared/jobs/table.ts';
import { PROJECT_ROOT } from '../support/processes.ts';

const SHARED = join(PROJECT_ROOT, 'shared');
const read = (path: string) => readFileSync(join(SHARED, path), 'utf8');

test('every folder of jobs is in the table', () => {
  const folders = readdirSync(join(SHARED, 'jobs')).filter((name) => !name.endsWith('.ts'));

  expect(folders.filter((name) => !read('jobs/table.ts').includes(`'./${name}/definition.ts'`))).toEqual([]);
});

test('core names no job', () => {
  const named = readdirSync(join(SHARED, 'core')).flatMap((file) =>
    Object.keys(JOBS)
      .filter((job) => new RegExp(`'${job}'|jobs\\??\\.${job}\\b`).test(read(`core/${file}`)))
      .map((job) => `${file}: ${job}`),
  );

  // The same words, for GitHub's review, a stored collection and the marker of an issue.
  expect(named).toEqual(['effect.ts: review', 'ports.ts: duplicates', 'subject.ts: inbox']);
});

test('the sweep can make up for a lost event of every job that has events', () => {
  const forgotten = definitionsIn(JOBS).filter(
    ([, { events, missed }]) => Object.keys(events).length > 0 && Object.keys(missed).length === 0,
  );

  // The sweep lists items, and no listing shows that a pull request is in a merge queue.
  expect(forgotten.map(([job]) => job)).toEqual(['merge-queue']);
});

test('every verdict that the action gives as an output is that of a job', () => {
  const outputs = [...read('../action.yml').matchAll(/value: \$\{\{ steps\.run\.outputs\.([\w-]+)/g)];

  expect(outputs.map(([, name = '']) => name).filter((name) => !(name in JOBS))).toEqual([
    'changed',
    'dollars',
  ]);
});

/** The files, from `shared/`, and the packages that are loaded with this file. */
function loadedWith(entry: string): Set<string> {
  const loaded = new Set([entry]);
  for (const path of loaded) {
    if (!path.endsWith('.ts')) continue;
    for (const [, from = ''] of read(path).matchAll(/^import (?!type )[^;]*? from '([^']+)';/gm))
      loaded.add(from.startsWith('.') ? relative(SHARED, join(SHARED, dirname(path), from)) : from);
  }
  return loaded;
}

test('--help does not load the table', () => {
  const loaded = loadedWith('../cli/program.ts');

  expect(loaded).toContain('../cli/arguments/backlog.ts');
  expect(loaded).not.toContain('jobs/table.ts');
});

test('the table, which the webhook loads, imports no job code and no package but valibot', () => {
  const loaded = loadedWith('jobs/table.ts');

  const light = /^(valibot|node:[\w/]+|job\.ts|core\/.*|jobs\/table\.ts|jobs\/[\w-]+\/(?!.*job\.ts).*)$/;
  expect([...loaded].filter((path) => !light.test(path))).toEqual([]);
  expect(loaded).toContain('jobs/triage/definition.ts');
});
