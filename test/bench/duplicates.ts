/**
 * `tsx test/bench/duplicates.ts FOLDER [items...]`: what a query and an event cost on a large index.
 * FOLDER is as for `repokeeper eval duplicates`. Its items are used in turn, and again if there are too few.
 */
import { readCaseSet } from '../../cli/duplicates/cases.ts';
import { print, table } from '../../cli/output.ts';
import type { Store } from '../../shared/core/ports.ts';
import { searchWords } from '../../shared/github/search.ts';
import type { Entry } from '../../shared/similar/entry.ts';
import { ItemIndex } from '../../shared/similar/index/item-index.ts';
import { runJob } from '../../shared/runner/run.ts';
import { IN_MEMORY, openDatabase } from '../../shared/store/database.ts';
import { verdicts } from '../jobs/duplicates/support.ts';
import { createApp } from '../support/app.ts';
import { scriptedModel } from '../support/model/index.ts';
import { median } from './measure.ts';

const QUERIES = 31;

const [folder, ...sizes] = process.argv.slice(2);
if (!folder) throw new Error('Name a folder that holds cases.jsonl and items.jsonl.');
const { env, stdin, stdout, stderr } = process;
const { kind, items } = await readCaseSet({ env, stdin, stdout, stderr, cwd: process.cwd() }, folder);
const queries = Array.from(
  { length: QUERIES },
  (_, at) => items[Math.floor(((at + 0.5) * items.length) / QUERIES)]!,
);

async function cpuMs(work: () => unknown): Promise<number> {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

async function medianCpuMs(work: (query: (typeof queries)[number]) => unknown): Promise<number> {
  const times: number[] = [];
  for (const query of queries) times.push(await cpuMs(() => work(query)));
  return median(times);
}

/** The usual way to do this: BM25 in a full-text index, asked for any of the query's words. */
async function fullTextMs(entries: Entry[]): Promise<number> {
  const database = await openDatabase(IN_MEMORY);
  const bodyOf = ({ text, change }: (typeof queries)[number]) =>
    [text, ...(change?.files.map(({ path }) => path) ?? [])].join('\n');
  database.execute("CREATE VIRTUAL TABLE items USING fts5(title, body, tokenize = 'porter'); BEGIN");
  for (const entry of entries) database.rows('INSERT INTO items VALUES (?, ?)', entry.title, bodyOf(entry));
  database.execute("COMMIT; INSERT INTO items(items) VALUES ('optimize')");
  const timeMs = await medianCpuMs((query) => {
    const words = new Set(`${query.title} ${bodyOf(query)}`.split(/\s+/).flatMap(searchWords));
    const match = [...words].map((word) => `"${word}"`).join(' OR ');
    database.rows('SELECT rowid FROM items WHERE items MATCH ? ORDER BY bm25(items, 2, 1) LIMIT 10', match);
  });
  database.close();
  return timeMs;
}

async function measure(size: number): Promise<Record<string, number>> {
  const model = scriptedModel({ duplicates: verdicts([]) });
  const app = await createApp({ model });
  const { github, clock } = app;
  github.queuesEvents = false;
  const { id } = github.repository;
  const entries = Array.from({ length: size }, (_, at): Entry => {
    const item = items[at % items.length]!;
    return {
      ...item,
      number: at + 1,
      author: `contributor-${at % 500}`,
      state: 'open',
      updatedAtMs: item.createdAtMs,
    };
  });
  const seed = await ItemIndex.open(app.store, id, kind);
  for (const entry of entries) seed.put(entry);
  seed.syncedToMs = clock.now();
  seed.team = { logins: [], readAtMs: clock.now() };
  await seed.save(clock.now());
  const documents = await app.store.list('duplicates', {}, { limit: 1000 });

  let documentsRead = 0;
  // A new object is a new instance, with nothing in memory.
  const store: Store = {
    ...app.store,
    get: (collection, ids) => ((documentsRead += ids.length), app.store.get(collection, ids)),
  };
  async function query(item: (typeof queries)[number]) {
    const index = await ItemIndex.open(store, id, kind);
    index.ranker.rank({ ...item }, [...index.entries.values()]);
  }
  const coldMs = await cpuMs(() => query(queries[0]!));
  const coldReads = documentsRead;
  const warmMs = await medianCpuMs(query);

  github.repository.lastNumber = size;
  // An instance asks once who it is.
  await app.services.github.identity();
  let [storeReads, githubReads] = [0, 0];
  const eventMs = await medianCpuMs(async ({ title, text: body, change }) => {
    clock.advance(1000);
    const files = change?.files.map(({ path }) => ({
      filename: path,
      patch: `@@ -1 +1 @@\n-a\n+${clock.now()}`,
    }));
    const input = { title, body: body.replaceAll('#', ''), author: 'newcomer' };
    const item = files
      ? github.openPullRequest({ ...input, title: title.replaceAll('#', ''), files })
      : github.openIssue(input);
    documentsRead = github.requests.length = 0;
    const { outcome, summary } = await runJob({ ...app.services, store }, app.task('duplicates', item));
    if (outcome !== 'done') throw new Error(summary);
    storeReads = Math.max(storeReads, documentsRead);
    githubReads = Math.max(githubReads, github.requests.filter(({ method }) => method === 'GET').length);
  });
  const report = { title: 'Quokkas vanish from the zebra panel' };
  const open = (author: string) =>
    kind === 'pulls'
      ? github.openPullRequest({ ...report, author, files: [] })
      : github.openIssue({ ...report, author });
  const first = open('first');
  await runJob({ ...app.services, store }, app.task('index', 0));
  model.script = { duplicates: verdicts([first.number]) };
  const repeat = open('second');
  documentsRead = github.requests.length = 0;
  await runJob({ ...app.services, store }, app.task('duplicates', repeat));
  if (github.commentsOn(repeat).length !== 1) throw new Error('The repeated report got no comment.');
  await app.close();
  const peerMs = await fullTextMs(entries);
  return {
    items: size,
    documents: documents.length,
    'stored MB': documents.reduce((sum, { body }) => sum + body.length, 0) / 1e6,
    'cold query, CPU ms': coldMs,
    'cold query, documents read': coldReads,
    'warm query, CPU ms': warmMs,
    'FTS5 query, CPU ms': peerMs,
    'FTS5 over ours': peerMs / warmMs,
    'warm event with the stand-ins, CPU ms': eventMs,
    'warm event, most documents read': storeReads,
    'warm event, most GitHub reads': githubReads,
    'event with a comment, documents read': documentsRead,
    'event with a comment, GitHub reads': github.requests.filter(({ method }) => method === 'GET').length,
  };
}

const columns: Record<string, number>[] = [];
for (const size of sizes.length > 0 ? sizes.map(Number) : [10_000, 100_000])
  columns.push(await measure(size));
const rows = Object.keys(columns[0]!).map((name) => [
  name,
  ...columns.map((column) => String(Number(column[name]!.toFixed(1)))),
]);
print(stdout, ...table(rows));
