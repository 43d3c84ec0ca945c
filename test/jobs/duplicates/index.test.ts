import { createHash } from 'node:crypto';
import { expect, onTestFinished, test } from 'vitest';
import { decode, readDocument, updateDocument } from '../../../shared/core/documents.ts';
import type { Store } from '../../../shared/core/ports.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../shared/core/time.ts';
import type { Entry } from '../../../shared/similar/entry.ts';
import { headId, HEADS } from '../../../shared/similar/index/documents.ts';
import { ItemIndex } from '../../../shared/similar/index/item-index.ts';
import { runJob } from '../../../shared/runner/run.ts';
import { IN_MEMORY, openDatabase } from '../../../shared/store/database.ts';
import { sqliteStore } from '../../../shared/store/sqlite.ts';
import { startApp, type App } from '../../support/app.ts';
import { scriptedModel } from '../../support/model/index.ts';
import { check, CRASH, credulousModel, edit, noticesOn, SAME_CRASH, verdicts } from './support.ts';

const NOW_MS = Date.parse('2027-03-01');

async function newStore(): Promise<Store> {
  const store = sqliteStore(await openDatabase(IN_MEMORY));
  onTestFinished(() => store.close());
  return store;
}

/** The same documents as another instance sees them: with nothing in memory. */
const elsewhere = (store: Store): Store => ({ ...store });

/** Its text does not compress. */
function entry(number: number, fields?: Partial<Entry>): Entry {
  const text = createHash('shake256', { outputLength: 1500 }).update(String(number)).digest('base64');
  return {
    number,
    title: `Item ${number}`,
    text,
    author: 'reporter',
    state: 'open',
    closes: [],
    createdAtMs: 1,
    updatedAtMs: 1,
    ...fields,
  };
}

const range = (from: number, count: number) => Array.from({ length: count }, (_, at) => from + at);

async function add(store: Store, entries: Entry[]): Promise<void> {
  const index = await ItemIndex.open(store, 1, 'pulls');
  for (const one of entries) index.put(one);
  index.syncedToMs = 1;
  await index.save(NOW_MS);
}

const stored = async (store: Store) => (await ItemIndex.open(elsewhere(store), 1, 'pulls')).entries;

test('runs that save at the same time lose nothing, and leave no stray document', async () => {
  const store = await newStore();
  const batches = [range(1, 700), range(1001, 90), range(2001, 1), range(3001, 90), range(4001, 2)];
  await Promise.all(
    batches.map((numbers) =>
      add(
        elsewhere(store),
        numbers.map((number) => entry(number)),
      ),
    ),
  );

  expect([...(await stored(store)).keys()].sort((first, second) => first - second)).toEqual(batches.flat());
  const head = await readDocument(store, HEADS, headId(1, 'pulls'));
  expect(head!.segments.length).toBeGreaterThan(1);
  expect(await store.list('duplicates', {}, { limit: 1000 })).toHaveLength(head!.segments.length + 1);
});

test('a slow run does not undo a newer state, and the change that it read is kept', async () => {
  const store = await newStore();
  const slow = await ItemIndex.open(store, 1, 'pulls');
  await add(
    store,
    range(1, 100).map((number) => entry(number, { title: 'Renamed', updatedAtMs: 2, head: 'a' })),
  );
  slow.put(entry(1, { head: 'a', change: { head: 'a', files: [] } }));
  await slow.save(NOW_MS);
  expect((await stored(store)).get(1)).toMatchObject({ title: 'Renamed', change: { head: 'a' } });
});

test('old copies, and pull requests closed long ago, do not pile up', async () => {
  const store = await newStore();
  await add(
    store,
    range(1, 100).map((number) => entry(number)),
  );
  const closed = { state: 'closed', updatedAtMs: 2, closedAtMs: NOW_MS - 100 * DAY_MS } as const;
  await add(
    store,
    range(1, 99).map((number) => entry(number, closed)),
  );
  expect([...(await stored(store)).keys()]).toEqual([100]);
  expect(await store.list('duplicates', {}, { limit: 1000 })).toHaveLength(2);
});

test('an index that has lost a segment starts again rather than miss items for ever', async () => {
  const store = await newStore();
  await add(
    store,
    range(1, 100).map((number) => entry(number)),
  );
  await store.delete('duplicates', (await readDocument(store, HEADS, headId(1, 'pulls')))!.segments[0]!.id);
  const index = await ItemIndex.open(elsewhere(store), 1, 'pulls');
  expect([index.entries.size, index.syncedToMs]).toEqual([0, undefined]);
});

test('wherever a run dies while it compacts, nothing is lost and a later run clears up after it', async () => {
  const version = (updatedAtMs: number) => range(1, 60).map((number) => entry(number, { updatedAtMs }));
  for (const writesSurvived of range(0, 4)) {
    const store = await newStore();
    await add(store, version(1));
    let writes = 0;
    const orDie = <Answer>(write: () => Promise<Answer>) =>
      writes++ < writesSurvived ? write() : Promise.reject(new Error('Killed'));
    const dying: Store = {
      ...store,
      put: (...args) => orDie(() => store.put(...args)),
      delete: (...args) => orDie(() => store.delete(...args)),
    };
    await expect(add(dying, version(2))).rejects.toThrow('Killed');

    await (await ItemIndex.open(store, 1, 'pulls')).save(NOW_MS + HOUR_MS);
    expect((await stored(store)).size).toBe(60);
    expect(await store.list('duplicates', {}, { limit: 1000 })).toHaveLength(2);
    expect((await readDocument(store, HEADS, headId(1, 'pulls')))!.loose).toEqual([]);
  }
});

test("a newer release's index is refused, not overwritten", async () => {
  const store = await newStore();
  const head = { repositoryId: 1, savedAtMs: 0, segments: [], recent: [], walks: [] };
  await updateDocument(store, { ...HEADS, formatVersion: 2 }, headId(1, 'pulls'), () => head);
  await expect(ItemIndex.open(store, 1, 'pulls')).rejects.toThrow('Upgrade Repokeeper');
});

function fill(app: App, count: number, open: (at: number) => unknown): void {
  app.github.queuesEvents = false;
  for (let at = 0; at < count; at++) {
    open(at);
    app.clock.advance(MINUTE_MS);
  }
  app.github.queuesEvents = true;
}

const fillIssues = (app: App, count: number) =>
  fill(app, count, (at) => app.github.openIssue({ title: `Widget ${at} wobbles` }));
const fillPulls = (app: App, count: number) =>
  fill(app, count, (at) =>
    app.github.openPullRequest({ title: `Tidy part ${at}`, files: [edit(`lib/part${at}.ts`, 1, 'x();')] }),
  );

async function runIndex(app: App, settling?: { withinMs: number }) {
  await app.queue.enqueue(app.task('index', 0, 'sweep'));
  await app.settle(settling);
  return (await app.record(0))?.jobs.index?.summary;
}

test('the index job works through a backlog, after which an event takes 6 GitHub reads and under 30 store reads', async () => {
  const app = await startApp({
    only: ['duplicates', 'index'],
    model: scriptedModel({ duplicates: verdicts([]) }),
  });
  fillPulls(app, 120);
  fillIssues(app, 150);
  expect(await runIndex(app)).toBe('120 pull requests and 150 issues are indexed.');
  expect(app.github.requestsTo('pulls/list-files')).toHaveLength(120);

  for (const item of [
    app.github.openPullRequest({ author: 'newcomer', files: [edit('lib/part7.ts', 1, 'y();')] }),
    app.github.openIssue({ title: 'Widget 7 wobbles again' }),
  ]) {
    let documentsRead = 0;
    const { store } = app;
    const get: Store['get'] = (collection, ids) => (
      (documentsRead += ids.length),
      store.get(collection, ids)
    );
    const before = app.github.requests.length;
    const { usage } = await runJob(
      { ...app.services, store: { ...store, get } },
      app.task('duplicates', item),
    );
    expect(usage.turns).toBe(1);
    expect(
      app.github.requests.slice(before).filter(({ method }) => method === 'GET').length,
    ).toBeLessThanOrEqual(6);
    expect(documentsRead).toBeLessThanOrEqual(30);
  }
});

test('the backlog leaves half of the hourly allowance alone, however many sweeps ask', async () => {
  const app = await startApp({ only: ['index'] });
  fillPulls(app, 30);
  const resetAtMs = app.clock.now() + 50 * MINUTE_MS;
  app.github.onRequest = ({ operation }) => {
    if (operation !== 'pulls/list' || app.clock.now() >= resetAtMs) return undefined;
    const rows = app.github.itemsOf().map(({ number, createdAt }) => ({ number, created_at: createdAt }));
    const headers = {
      'x-ratelimit-limit': '5000',
      'x-ratelimit-remaining': '2510',
      'x-ratelimit-reset': String(resetAtMs / 1000),
    };
    return { status: 200, body: rows, headers };
  };
  for (let sweep = 0; sweep < 3; sweep++) await runIndex(app, { withinMs: 10 * MINUTE_MS });
  expect(app.github.requestsTo('pulls/list-files')).toHaveLength(10);

  await app.settle();
  expect((await app.record(0))?.jobs.index?.summary).toMatch(/^30 pull requests .* indexed\.$/);
});

test('what was read before a rate limit is not read again', async () => {
  const app = await startApp({ only: ['index'] });
  fillPulls(app, 20);
  app.github.onRequest = () => {
    if (app.github.requestsTo('pulls/list-files').length !== 15) return;
    app.github.secondaryRateLimit('pulls/list-files');
    app.github.onRequest = undefined;
  };
  expect(await runIndex(app)).toMatch(/indexed\.$/);
  expect(app.github.requestsTo('pulls/list-files')).toHaveLength(21);
});

test('more changes than one page holds leave no gap', async () => {
  const app = await startApp({ only: ['duplicates', 'index'], model: credulousModel() });
  fillIssues(app, 3);
  await runIndex(app);
  app.github.openIssue(CRASH);
  fillIssues(app, 70);
  const report = app.github.openIssue(SAME_CRASH);
  await check(app, report);
  expect(noticesOn(app, report)).toEqual([expect.stringContaining('(#4)')]);
  const [head] = await app.store.get('duplicates', [headId(app.github.repository.id, 'issues')]);
  expect(decode(HEADS, head!).walks).toEqual([]);
});

test('with an empty index, an old issue in a large tracker is found at a bounded cost', async () => {
  const app = await startApp({ model: credulousModel() });
  app.github.closeItem(app.github.openIssue(CRASH));
  fillIssues(app, 1200);
  const report = app.github.openIssue(SAME_CRASH);
  await check(app, report);
  expect(noticesOn(app, report)).toEqual([expect.stringContaining('(#1)')]);
  expect(app.github.requests.length).toBeLessThanOrEqual(26);
});

test('with an empty index, the files of the likeliest pull requests are read, not of all', async () => {
  const app = await startApp();
  const files = [edit('src/export/header.ts', 40, 'guard();')];
  app.github.openPullRequest({ title: 'Skip the export header', files });
  fillPulls(app, 110);
  const own = app.github.openPullRequest({ title: 'Stop a crash', author: 'newcomer', files });
  await check(app, own);
  expect(noticesOn(app, own)).toEqual([expect.stringContaining('(#1): Both make exactly the same change.')]);
  expect(app.github.requestsTo('pulls/list-files')).toHaveLength(6);
});
