import { expect, test } from 'vitest';
import type { Item } from '../../support/github/index.ts';
import { githubToken, startReview, text } from './support.ts';

const CLEAN = { 'src/note.js': text('export const note = 1;') };
const LEAK = { 'src/api.js': text(`const token = "${githubToken()}";`) };

async function startQueue(config: object = {}) {
  const app = await startReview(undefined, {
    only: ['review', 'commands', 'merge-queue'],
    config: { review: { checkers: false }, ...config },
  });
  /** Gives the checks on the commit that the queue made. */
  async function enqueue(pull: Item) {
    const commit = app.github.addToMergeQueue(pull);
    await app.settle();
    return pull.repository.checkRuns.filter(({ headSha }) => headSha === commit);
  }
  return { ...app, enqueue };
}

test("each commit of the queue gets its own pull request's result", async () => {
  const app = await startQueue();
  const [clean, leaky] = [await app.open(CLEAN), await app.open(LEAK)];

  expect(await app.enqueue(clean)).toMatchObject([{ name: 'Repokeeper review', conclusion: 'success' }]);
  expect(await app.enqueue(leaky)).toMatchObject([{ conclusion: 'failure' }]);
});

test('a pull request that the queue builds anew gets the check again', async () => {
  const app = await startQueue();
  const pull = await app.open(CLEAN, { author: 'updater[bot]' });
  await app.enqueue(pull);

  expect(await app.enqueue(pull)).toMatchObject([{ conclusion: 'success' }]);
  expect(pull.repository.checkRuns).toHaveLength(3);
});

test('an ignored pull request passes only once a maintainer has asked for its review', async () => {
  const app = await startQueue({ ignore: { authors: ['contributor'] } });
  const pull = await app.open(CLEAN);
  await app.enqueue(pull);
  expect(app.github.writes).toEqual([]);

  await app.command(pull);
  expect(await app.enqueue(pull)).toMatchObject([{ conclusion: 'success' }]);
});

test('shadow mode sets no check in the queue', async () => {
  const app = await startQueue();
  const pull = await app.open(CLEAN);
  app.configure({ mode: 'shadow' });
  await app.settle();

  expect(await app.enqueue(pull)).toEqual([]);
});
