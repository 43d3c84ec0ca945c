/** What a new job can forget and the compiler cannot see. */
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { definitionsIn } from '../../shared/job.ts';
import { JOBS } from '../../shared/jobs/table.ts';
import { REPORTED_JOBS } from '../../shared/report/data.ts';
import { PROJECT_ROOT } from '../support/processes.ts';

const SHARED = join(PROJECT_ROOT, 'shared');
const read = (path: string) => readFileSync(join(SHARED, path), 'utf8');

test('every folder of jobs is in the table', () => {
  const folders = readdirSync(join(SHARED, 'jobs')).filter((name) => !name.endsWith('.ts'));

  expect(folders.filter((name) => !read('jobs/table.ts').includes(`'./${name}/definition.ts'`))).toEqual([]);
});

test('the sweep can make up for a lost event of every job that has events', () => {
  const forgotten = definitionsIn(JOBS).filter(
    ([, { events, missed }]) => Object.keys(events).length > 0 && Object.keys(missed).length === 0,
  );

  expect(forgotten.map(([job]) => job)).toEqual([]);
});

test('every job on items has a colour in the report', () => {
  expect(REPORTED_JOBS.filter((job) => !read('report/page.css').includes(`.${job} {`))).toEqual([]);
});

test('the table, which the webhook loads, imports no job code and no package but valibot', () => {
  const loaded = new Set(['jobs/table.ts']);
  for (const path of loaded) {
    if (!path.endsWith('.ts')) continue;
    for (const [, from = ''] of read(path).matchAll(/^import (?!type )[^;]*? from '([^']+)';/gm))
      loaded.add(from.startsWith('.') ? relative(SHARED, join(SHARED, dirname(path), from)) : from);
  }

  const light = /^(valibot|node:[\w/]+|job\.ts|core\/.*|jobs\/table\.ts|jobs\/[\w-]+\/(?!.*job\.ts).*)$/;
  expect([...loaded].filter((path) => !light.test(path))).toEqual([]);
  expect(loaded).toContain('jobs/triage/definition.ts');
});
