import { LEASE_SECONDS } from '../core/limits.ts';
import { hasDied, THIS_PROCESS } from '../core/process-name.ts';
import { queueOf, type QueueName, type Task } from '../core/task.ts';
import { DAY_MS, SECOND_MS, type Clock } from '../core/time.ts';
import type { Database } from '../store/database.ts';

const FORMAT_VERSION = 1;

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS tasks (
    id INTEGER PRIMARY KEY AUTOINCREMENT, queue TEXT NOT NULL, formatVersion INTEGER NOT NULL, task TEXT NOT NULL,
    createdAtMs REAL NOT NULL, dueAtMs REAL NOT NULL, tries INTEGER NOT NULL DEFAULT 0, taker TEXT
  );
  CREATE INDEX IF NOT EXISTS by_due_time ON tasks (queue, dueAtMs, id);
  CREATE TABLE IF NOT EXISTS write_checks (padding BLOB);`;

/** A few pages, which is what one task with its index entry can need. */
const WRITE_CHECK_BYTES = 16_384;

/** Cloud Tasks allows no longer delay, so a later task was enqueued while the clock was wrong. */
const LONGEST_DELAY_MS = 30 * DAY_MS;

export interface TakenTask {
  id: number;
  task: Task;
  /** This one included. */
  tries: number;
}

export interface QueueDepth {
  /** Delayed tasks included. */
  pending: number;
  running: number;
  oldestCreatedAtMs: number | undefined;
}

export type SqliteQueue = ReturnType<typeof sqliteQueue>;

export function sqliteQueue(database: Database, clock: Clock) {
  database.execute(SCHEMA);
  return {
    async enqueue(task: Task, { delayMs = 0 } = {}) {
      const nowMs = clock.now();
      database.rows(
        'INSERT INTO tasks (queue, formatVersion, task, createdAtMs, dueAtMs) VALUES (?, ?, ?, ?, ?)',
        queueOf(task),
        FORMAT_VERSION,
        JSON.stringify(task),
        nowMs,
        nowMs + delayMs,
      );
    },
    /** The task that has been due longest. It stays in the table, and comes due again if its taker dies. */
    take(queue: QueueName): TakenTask | undefined {
      const nowMs = clock.now();
      const tooLateMs = nowMs + LONGEST_DELAY_MS;
      database.rows('UPDATE tasks SET dueAtMs = ? WHERE queue = ? AND dueAtMs > ?', nowMs, queue, tooLateMs);
      const [row] = database.rows<{ id: number; task: string; tries: number }>(
        `UPDATE tasks SET taker = ?, tries = tries + 1, dueAtMs = ?
         WHERE id = (SELECT id FROM tasks WHERE queue = ? AND dueAtMs <= ? AND formatVersion <= ? ORDER BY dueAtMs, id LIMIT 1)
         RETURNING id, task, tries`,
        THIS_PROCESS,
        nowMs + LEASE_SECONDS * SECOND_MS,
        queue,
        nowMs,
        FORMAT_VERSION,
      );
      return row && { ...row, task: JSON.parse(row.task) as Task };
    },
    finish(id: number) {
      database.rows('DELETE FROM tasks WHERE id = ?', id);
    },
    retry(id: number, delayMs: number) {
      database.rows('UPDATE tasks SET taker = NULL, dueAtMs = ? WHERE id = ?', clock.now() + delayMs, id);
    },
    dropTasksOf(repositoryId: number) {
      database.rows("DELETE FROM tasks WHERE task ->> 'repositoryId' = ?", repositoryId);
    },
    nextDueAtMs: () =>
      database.rows<{ atMs: number | null }>('SELECT min(dueAtMs) AS atMs FROM tasks')[0]?.atMs ?? undefined,
    depth(): QueueDepth {
      const [{ total, running, oldest }] = database.rows(
        'SELECT count(*) AS total, total(taker IS NOT NULL AND dueAtMs > ?) AS running, min(createdAtMs) AS oldest FROM tasks',
        clock.now(),
      ) as [{ total: number; running: number; oldest: number | null }];
      return { pending: total - running, running, oldestCreatedAtMs: oldest ?? undefined };
    },
    /** Throws if a task could not be stored now, as on a full disk. */
    checkWritable: () =>
      database.execute(
        `INSERT INTO write_checks VALUES (zeroblob(${WRITE_CHECK_BYTES})); DELETE FROM write_checks`,
      ),
    /** Tasks whose taker, a process on this machine, has died. */
    orphans: () =>
      database
        .rows<{ id: number; task: string; taker: string }>(
          'SELECT id, task, taker FROM tasks WHERE taker IS NOT NULL',
        )
        .filter(({ taker }) => hasDied(taker))
        .map((row) => ({ ...row, task: JSON.parse(row.task) as Task })),
  };
}
