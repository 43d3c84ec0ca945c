/** Reads what the report shows for a period from the store. */
import { mapConcurrently } from '../core/concurrency.ts';
import { listDocuments } from '../core/documents.ts';
import { attribute, reversalsByUndo } from '../feedback.ts';
import { readRunsOf, RUNS, type RunRecord } from '../core/run-record.ts';
import { itemId } from '../core/item-record.ts';
import type { Store } from '../core/ports.ts';
import { sameName } from '../core/subject.ts';
import { WHOLE_REPOSITORY } from '../core/task.ts';
import { findingsFixedBy } from '../explain.ts';
import { JOBS } from '../jobs/table.ts';
import { formatCount } from '../format.ts';
import { neverLookedAt, readInbox, type InboxItem } from '../inbox/inbox.ts';
import { detailsOf, toReportRun, type Details, type ReportData, type ReportRun } from './data.ts';

/** Reasons and comments would otherwise be most of a large page. `explain` has the rest. */
const RUNS_WITH_DETAILS = 1000;
const ITEMS_WITH_DETAILS = 200;
const READS_AT_ONCE = 10;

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
  const detailed: ReportRun[] = [];
  const fixedSoFar = new Map<string, number>();
  for await (const run of listDocuments(store, RUNS, { fromMs, toMs })) {
    if (run.number === WHOLE_REPOSITORY || (repository && !sameName(run.repository, repository))) continue;
    const item = itemId(run.repositoryId, run.number);
    const earlier = byItem.get(item) ?? [];
    const current: ReportRun = { ...toReportRun(run), details: detailsOf(run) };
    if (detailed.push(current) > RUNS_WITH_DETAILS) delete detailed.shift()?.details;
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

/** Each job's last reasons, and all that we wrote on the item. They may be older than the period. */
async function readDetails(store: Store, { repositoryId, number }: InboxItem): Promise<Details> {
  const runs = number === WHOLE_REPOSITORY ? [] : await readRunsOf(store, repositoryId, number);
  const all = runs.map((run) => ({ job: run.job, ...detailsOf(run) }));
  const lastByJob = new Map(
    all.filter(({ reasons }) => reasons.length > 0).map((one) => [one.job, one.reasons]),
  );
  return { reasons: [...lastByJob.values()].flat(), texts: all.flatMap(({ texts }) => texts) };
}

export async function readPeriod(
  { store, serverUrl }: { store: Store; serverUrl: string },
  period: Period,
  repository: string | undefined,
): Promise<ReportData> {
  const [runs, inbox] = await Promise.all([
    readRuns(store, period, repository),
    readInbox(store, repository, period.madeAtMs),
  ]);
  const items = await mapConcurrently(inbox.items, READS_AT_ONCE, async (item, index) =>
    index < ITEMS_WITH_DETAILS ? { ...item, details: await readDetails(store, item) } : item,
  );
  const covered = new Map(inbox.repositories.map((one) => [one.repository, one]));
  const names = [...new Set([...covered.keys(), ...runs.map((run) => run.repository)])].sort();
  const repositories = names.map((name) => covered.get(name) ?? neverLookedAt(name));
  const subject =
    names.length > 1 ? `${formatCount(names.length)} repositories` : (names[0] ?? 'No activity yet');
  return { subject, serverUrl, ...period, runs, inbox: { items, repositories } };
}
