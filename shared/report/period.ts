/** Reads what the report shows for a period from the store. */
import { listDocuments } from '../core/documents.ts';
import { attribute, readRunsOf, reversalsByUndo } from '../core/feedback.ts';
import { itemId } from '../core/item-record.ts';
import type { Store } from '../core/ports.ts';
import { RUNS, type RunRecord } from '../core/run-record.ts';
import { sameName } from '../core/subject.ts';
import { WHOLE_REPOSITORY } from '../core/task.ts';
import { DAY_MS } from '../core/time.ts';
import { findingsFixedBy } from '../explain.ts';
import { JOBS } from '../jobs/table.ts';
import { formatCount } from '../format.ts';
import { needingPerson, readRecords, waitingOnMaintainers } from '../listings.ts';
import { toReportRun, type ReportData, type ReportRun } from './data.ts';

/** A stale run older than this says little about who waits now. */
const LAST_SCAN_MS = 7 * DAY_MS;

export type Period = Pick<ReportData, 'fromMs' | 'toMs' | 'madeAtMs'>;

/** A review counts all that was ever fixed on its pull request, also before the period. */
async function fixedBefore(
  store: Store,
  { repositoryId, number }: RunRecord,
  fromMs: number,
): Promise<number> {
  const runs = await readRunsOf(store, repositoryId, number);
  return Math.max(
    0,
    ...runs.filter(({ startedAtMs }) => startedAtMs < fromMs).map((run) => findingsFixedBy(JOBS, run)),
  );
}

/** Plans are dropped as each page of logs arrives, so a long period fits in memory. */
async function readRuns(
  store: Store,
  { fromMs, toMs }: Period,
  repository: string | undefined,
): Promise<ReportRun[]> {
  const rows = new Map<string, ReportRun>();
  const byItem = new Map<string, RunRecord[]>();
  const fixedSoFar = new Map<string, number>();
  for await (const run of listDocuments(store, RUNS, { fromMs, toMs })) {
    if (run.number === WHOLE_REPOSITORY || (repository && !sameName(run.repository, repository))) continue;
    const item = itemId(run.repositoryId, run.number);
    const earlier = byItem.get(item) ?? [];
    const current = toReportRun(run);
    rows.set(run.id, current);
    if (current.findingsFixed > 0) {
      const counted = fixedSoFar.get(item) ?? (await fixedBefore(store, run, fromMs));
      fixedSoFar.set(item, Math.max(counted, current.findingsFixed));
      current.findingsFixed = Math.max(0, current.findingsFixed - counted);
    }
    // An undo counts at once, without waiting for the daily look back to write it down.
    for (const [id, reasons] of attribute(reversalsByUndo(run), earlier)) {
      const row = rows.get(id);
      if (row) row.reversals = [...new Set([...row.reversals, ...reasons])];
    }
    earlier.push({ ...run, plan: undefined });
    byItem.set(item, earlier);
  }
  return [...rows.values()];
}

export async function readPeriod(
  { store, serverUrl }: { store: Store; serverUrl: string },
  period: Period,
  repository: string | undefined,
): Promise<ReportData> {
  const [runs, records] = await Promise.all([
    readRuns(store, period, repository),
    readRecords(store, period.madeAtMs - LAST_SCAN_MS, repository),
  ]);
  const names = [...new Set([...runs, ...records].map((one) => one.repository))];
  const subject =
    names.length > 1
      ? `${formatCount(names.length)} repositories`
      : (names[0] ?? repository ?? 'No activity yet');
  return {
    subject,
    serverUrl,
    ...period,
    runs,
    needsPerson: needingPerson(records),
    waiting: waitingOnMaintainers(records),
  };
}
