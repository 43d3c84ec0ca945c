import { expect, test } from 'vitest';
import { openRepository, repositoryClient } from '../../shared/github/repository.ts';
import { searchItems, searchWords } from '../../shared/github/search.ts';
import { startApp } from '../support/app.ts';

test.each([
  ['Crash OR (repo:other/name) NOT -is:open "user:someone"', ['crash']],
  ['Sheet::export() fails: 导出', ['sheet', 'export', 'fails', '导出']],
  ['x,repo:other/name', ['x', 'repo', 'other', 'name']],
])('of %j only %j is searched for', (text, words) => {
  expect(searchWords(text)).toEqual(words);
});

test('any offset gives the next results, and a long query is cut to what GitHub takes', async () => {
  const app = await startApp();
  const { github, services } = app;
  for (let count = 0; count < 105; count++) github.openIssue({ title: 'Crash' });
  const api = services.github.api(app.task('index', 0).installationId);
  const repository = await openRepository(repositoryClient(api, 'acme/widgets', 'bot'));
  const numbers = async (text: string, limit: number, offset: number) =>
    (await searchItems(repository, { scope: 'issues', text, limit, offset }))?.map(({ number }) => number);

  expect(await numbers('crash', 2, 4)).toEqual([101, 100]);
  expect(await numbers('crash', 4, 98)).toEqual([7, 6, 5, 4]);
  expect(await numbers(`crash ${'x'.repeat(300)}`, 1, 0)).toEqual([105]);
});
