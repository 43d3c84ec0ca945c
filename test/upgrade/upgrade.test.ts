/**
 * The fixtures are what release 0.1.0 wrote while it served the scene: its SQLite file as a dump, its Firestore
 * documents and task bodies, and its requests to GitHub. They are never regenerated.
 */
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { PrintedSchema } from '../../cli/review/review.ts';
import { listDocuments } from '../../shared/core/documents.ts';
import { isAction } from '../../shared/feedback.ts';
import { ITEMS, jobsOf } from '../../shared/core/item-record.ts';
import { TaskSchema } from '../../shared/core/task.ts';
import { DAY_MS } from '../../shared/core/time.ts';
import { readResult } from '../../shared/job.ts';
import { StoredTriageSchema } from '../../shared/jobs/triage/result.ts';
import { sqliteQueue } from '../../shared/queue/sqlite.ts';
import { DuplicatesResultSchema } from '../../shared/similar/find.ts';
import { IN_MEMORY, openDatabase } from '../../shared/store/database.ts';
import { sqliteStore } from '../../shared/store/sqlite.ts';
import * as v from 'valibot';
import { ourComments } from '../jobs/stale/scenes.ts';
import { startApp } from '../support/app.ts';
import { scriptedModel } from '../support/model/index.ts';
import { firestoreHost, openEmulatedFirestore } from '../support/stores.ts';
import { TRIAGE_FILES, triageAnswers } from '../support/triage-answers.ts';
import { NUMBERS, STEPS } from './scene.ts';

const read = (name: string) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), 'utf8');
const rowsOf = <Row>(name: string) =>
  read(name)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line) as Row);

const SHOWN_BY_COMMANDS: Record<string, v.GenericSchema> = {
  triage: StoredTriageSchema,
  review: PrintedSchema,
  duplicates: DuplicatesResultSchema,
};

async function openOldSqlite() {
  const database = await openDatabase(IN_MEMORY);
  onTestFinished(() => database.close());
  database.execute(read('0.1.0.sql'));
  const queue = sqliteQueue(database, { now: () => Date.parse('2030-01-01'), sleep: async () => {} });
  const tasks = [];
  for (let taken = queue.take('events'); taken; taken = queue.take('events')) tasks.push(taken.task);
  return { store: sqliteStore(database), tasks };
}

async function openOldFirestore() {
  const projectId = `test-${randomUUID()}`;
  for (const { path, fields } of rowsOf<{ path: string; fields: object }>('0.1.0-firestore.jsonl')) {
    const url = `http://${firestoreHost}/v1/projects/${projectId}/databases/(default)/documents/${path}`;
    const headers = { authorization: 'Bearer owner' };
    expect((await fetch(url, { method: 'PATCH', headers, body: JSON.stringify({ fields }) })).ok).toBe(true);
  }
  const tasks = v.parse(v.array(TaskSchema), rowsOf('0.1.0-tasks.jsonl'));
  return { store: await openEmulatedFirestore(projectId), tasks };
}

/** This release, on the old store and on GitHub as the old release left it. */
async function upgrade(open: typeof openOldFirestore) {
  const { store, tasks } = await open();
  const model = scriptedModel({ ...triageAnswers(), whose_turn: { waiting_on: 'author' } });
  const app = await startApp({
    model,
    store,
    files: TRIAGE_FILES,
    config: { duplicates: { issues: false } },
  });
  const { github, clock } = app;
  const writes = rowsOf<{ afterStep: number; atMs: number; method: string; path: string; body?: string }>(
    '0.1.0-github.jsonl',
  );
  for (const [index, step] of STEPS.entries()) {
    step(app);
    for (const { atMs, method, path, body } of writes.filter(({ afterStep }) => afterStep === index)) {
      clock.advance(atMs - clock.now());
      const headers = {
        authorization: `token ${github.installationToken()}`,
        'content-type': 'application/json',
      };
      expect((await github.fetch(github.apiUrl + path, { method, headers, body })).ok, path).toBe(true);
    }
  }
  github.takeEvents();
  for (const task of tasks) await app.queue.enqueue(task);
  const postsOn = (number: number) => [
    ...ourComments(app, github.item(number)),
    ...(number === NUMBERS.reviewed ? github.reviewsOn(number).map(({ body }) => body) : []),
  ];
  return { app, tasks, model, postsOn };
}

for (const [name, open, isMissing] of [
  ['SQLite', openOldSqlite, false],
  ['Firestore', openOldFirestore, !firestoreHost],
] as const) {
  describe.skipIf(isMissing)(`a store that 0.1.0 wrote on ${name}`, () => {
    test('opens whole', async () => {
      const { app } = await upgrade(open);
      const checked = new Set<string>();
      for await (const record of listDocuments(app.store, ITEMS, {})) {
        for (const [kind, { result, memory }] of jobsOf(record)) {
          const definition = app.services.jobs[kind];
          if (result !== undefined) expect(readResult(definition, result), kind).toBeDefined();
          if (result !== undefined) v.parse(SHOWN_BY_COMMANDS[kind] ?? v.unknown(), result);
          if (memory !== undefined) v.parse((await definition.load()).memorySchema, memory);
          checked.add(kind);
        }
      }
      expect([...checked].sort()).toEqual(['commands', 'duplicates', 'index', 'review', 'sweep', 'triage']);

      const runs = await app.runs();
      expect(runs.filter(({ isUndo }) => isUndo)).toMatchObject([{ number: NUMBERS.undone }]);
      expect(runs.filter(({ job }) => job === 'commands').map(isAction)).toEqual([false]);
    });

    test('has its queued tasks run and its half-applied plan finished, and nothing is posted twice', async () => {
      const { app, tasks, model, postsOn } = await upgrade(open);
      const finished = [NUMBERS.old, NUMBERS.triaged, NUMBERS.reviewed, NUMBERS.undone];
      const before = finished.map(postsOn);
      const saved = (await app.record(NUMBERS.halfApplied))?.jobs.triage?.attempt;
      const comment = saved?.plan?.effects.find((effect) => effect.type === 'comment');
      expect([tasks.length, saved?.applied, postsOn(NUMBERS.halfApplied)]).toEqual([4, 1, []]);

      await app.settle();
      await app.runSchedule('sweep');
      app.clock.advance(DAY_MS);
      for (const number of finished.slice(1)) {
        for (const job of ['commands', 'triage', 'duplicates', 'review'] as const)
          await app.queue.enqueue(app.task(job, number));
      }
      await app.settle();

      expect(postsOn(NUMBERS.halfApplied)).toEqual([expect.stringContaining(comment!.body)]);
      expect(postsOn(NUMBERS.queued)).toHaveLength(1);
      expect(app.github.labelsOn(NUMBERS.abandoned)).toEqual(['stale']);
      expect(finished.map(postsOn)).toEqual(before);
      expect(model.requestsFor('quality')).toHaveLength(1);
    });
  });
}
