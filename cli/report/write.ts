import { writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { listDocuments } from '../../shared/core/documents.ts';
import { InputError, messageOf } from '../../shared/core/errors.ts';
import { attribute, readRunsOf, reversalsByUndo } from '../../shared/core/feedback.ts';
import { itemId } from '../../shared/core/item-record.ts';
import { RUN_LOG_DAYS } from '../../shared/core/limits.ts';
import type { Store } from '../../shared/core/ports.ts';
import { RUNS, type RunRecord } from '../../shared/core/run-record.ts';
import { sameName } from '../../shared/core/subject.ts';
import { WHOLE_REPOSITORY } from '../../shared/core/task.ts';
import { DAY_MS } from '../../shared/core/time.ts';
import { findingsFixedBy } from '../../shared/explain.ts';
import { JOBS } from '../../shared/jobs/table.ts';
import { print, printJson } from '../output.ts';
import type { Terminal } from '../terminal.ts';
import { formatCount } from '../format.ts';
import { withInstallation, type Installation, type InstallationOptions } from '../installation.ts';
import { needingPerson, readRecords, waitingOnMaintainers, type ListedItem } from '../../shared/listings.ts';
import { toReportRun, type ReportData, type ReportRun, type Score } from './data.ts';
import { figuresOf } from './figures.ts';
import { renderReport } from './page.ts';

/** A stale run older than this says little about who waits now. */
const LAST_SCAN_MS = 7 * DAY_MS;

interface PeriodOptions extends InstallationOptions {
  out: string;
  days: number;
  since?: number;
  until?: number;
  json?: boolean;
}

type Period = Pick<ReportData, 'fromMs' | 'toMs' | 'madeAtMs'>;

function periodOf({ days, since, until }: PeriodOptions, madeAtMs: number): Period {
  const toMs = until ?? madeAtMs;
  const fromMs = since ?? Math.max(0, toMs - (toMs % DAY_MS) - (days - 1) * DAY_MS);
  if (fromMs > toMs) throw new InputError('The period must start before it ends. Check --since and --until.');
  return { fromMs, toMs, madeAtMs };
}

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

async function readPeriod(
  { store, serverUrl }: Installation,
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

async function writePage({ cwd }: Terminal, path: string, data: ReportData): Promise<string> {
  const file = resolve(cwd, path);
  await writeFile(file, await renderReport(data)).catch((error: unknown) => {
    throw new InputError(`Cannot write ${path}: ${messageOf(error)}.`);
  });
  return file;
}

export async function writePeriodReport(
  terminal: Terminal,
  repository: string | undefined,
  options: PeriodOptions,
) {
  const period = periodOf(options, Date.now());
  if (period.madeAtMs - period.fromMs > RUN_LOG_DAYS * DAY_MS) {
    print(terminal.stderr, `Run logs are kept for ${RUN_LOG_DAYS} days, so earlier days may be empty.`);
  }
  const data = await withInstallation(terminal, options, (installation) =>
    readPeriod(installation, period, repository),
  );
  const file = await writePage(terminal, options.out, data);
  const { overTime: _, response, ...figures } = figuresOf(data);
  if (options.json) printJson(terminal, { file, ...figures, medianResponseMs: response.medianMs ?? null });
  else
    print(
      terminal.stdout,
      `Wrote ${file}. Decisions: ${formatCount(figures.decisions)}, reversed: ${formatCount(figures.reversed)}.`,
    );
}

export interface Replayed {
  repository: string;
  serverUrl: string;
  /** Shadow runs, each dated to its item's day. `reversals` says where history disagrees. */
  runs: RunRecord[];
  scores: Score[];
  wouldHaveClosed: Omit<ListedItem, 'repository'>[];
}

/** Gives the file's full path. */
export function writeReplayReport(terminal: Terminal, path: string, replayed: Replayed): Promise<string> {
  const { repository, serverUrl, scores } = replayed;
  const madeAtMs = Date.now();
  const runs = replayed.runs
    .map((run) => toReportRun(run, true))
    .sort((first, second) => first.atMs - second.atMs);
  return writePage(terminal, path, {
    subject: repository,
    serverUrl,
    fromMs: runs[0]?.atMs ?? madeAtMs,
    toMs: runs.at(-1)?.atMs ?? madeAtMs,
    madeAtMs,
    runs,
    needsPerson: [],
    waiting: { count: 0, items: [] },
    replay: { scores, wouldHaveClosed: replayed.wouldHaveClosed.map((item) => ({ ...item, repository })) },
  });
}
