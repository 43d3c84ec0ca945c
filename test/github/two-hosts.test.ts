import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/cli.ts';
import { overLoopback } from './support.ts';

/** Two hosts whose first repositories have the same id. On the first, issue 1 is a vulnerability. */
async function twoHosts() {
  const data = scratchFolder();
  const [first, second] = [await overLoopback({}, data), await overLoopback({ name: 'gadgets' }, data)];
  expect(second.github.repository.id).toBe(first.github.repository.id);
  first.github.openIssue({ title: 'Anyone can read any file', labels: ['security'] });
  await first.cli(['triage', 'acme/widgets#1', '--apply']);
  return { data, first, second, ordinary: second.github.openIssue({ title: 'bug' }) };
}

test.each([
  ['this release', () => {}],
  ['0.1.0, which recorded no host', (data: string) => rmSync(join(data, 'github-host'))],
])('a data folder written by %s stays with its host, and another host gets its own', async (_, age) => {
  const { data, first, second, ordinary } = await twoHosts();
  const explain = async () => (await first.cli(['explain', 'acme/widgets#1', '--json'])).stdout;
  const before = await explain();
  expect(before).toContain('NEEDS_HUMAN');
  age(data);

  await second.cli(['triage', 'acme/gadgets#1', '--apply']);
  await first.cli(['triage', 'acme/widgets#1']);

  expect(second.github.labelsOn(ordinary)).toEqual(['needs-info']);
  expect((await second.cli(['explain', 'acme/gadgets#1', '--json'])).stdout).toContain('NEEDS_INFO');
  expect(await explain()).toBe(before);
  expect(existsSync(join(data, 'github-host'))).toBe(true);
});
