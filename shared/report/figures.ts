/** The numbers behind the charts. Pure. */
import { groupBy } from '../core/lists.ts';
import type { JobKind } from '../core/task.ts';
import { DAY_MS, MINUTE_MS, SECOND_MS } from '../core/time.ts';
import { total } from '../eval/statistics.ts';
import { formatItem } from '../format.ts';
import { reportedJobs, type ReportData, type ReportRun } from './data.ts';

/** More would be too thin to see on a phone. */
const MAX_COLUMNS = 45;
const COLUMN_DAYS = [1, 7, 30, 91, 365];

const RESPONSE_BANDS = [
  { label: '<5 s', underMs: 5 * SECOND_MS },
  { label: '5–15 s', underMs: 15 * SECOND_MS },
  { label: '15–30 s', underMs: 30 * SECOND_MS },
  { label: '30–60 s', underMs: MINUTE_MS },
  { label: '1–5 m', underMs: 5 * MINUTE_MS },
  { label: '>5 m', underMs: Infinity },
];

export type ByJob = Partial<Record<JobKind, number>>;

function add(totals: ByJob, job: JobKind, amount: number): void {
  totals[job] = (totals[job] ?? 0) + amount;
}

function overTime({ fromMs, toMs, runs }: ReportData) {
  const startMs = fromMs - (fromMs % DAY_MS);
  const span = Math.floor((toMs - startMs) / DAY_MS) + 1;
  const days = COLUMN_DAYS.find((size) => span / size <= MAX_COLUMNS) ?? Math.ceil(span / MAX_COLUMNS);
  const columns = Array.from({ length: Math.ceil(span / days) }, (_, index) => ({
    fromMs: startMs + index * days * DAY_MS,
    decisions: {} as ByJob,
    dollars: {} as ByJob,
  }));
  for (const { atMs, job, isDecision, dollars } of runs) {
    const column = columns[Math.floor((atMs - startMs) / (days * DAY_MS))];
    if (column && isDecision) add(column.decisions, job, 1);
    if (column && dollars > 0) add(column.dollars, job, dollars);
  }
  return { days, columns };
}

/** Several jobs can answer one opening. The reporter waited for the first. */
function firstResponses(runs: ReportRun[]) {
  const first = new Map<string, { job: JobKind; responseMs: number }>();
  for (const run of runs) {
    const { job, responseMs = Infinity } = run;
    if (responseMs < (first.get(formatItem(run))?.responseMs ?? Infinity))
      first.set(formatItem(run), { job, responseMs });
  }
  const sorted = [...first.values()].sort((one, other) => one.responseMs - other.responseMs);
  const bands = RESPONSE_BANDS.map((band) => ({ ...band, items: {} as ByJob }));
  for (const { job, responseMs } of sorted) {
    const band = bands.find(({ underMs }) => responseMs < underMs);
    if (band) add(band.items, job, 1);
  }
  const atShare = (share: number) => sorted[Math.ceil(sorted.length * share) - 1]?.responseMs;
  return { bands, medianMs: atShare(0.5), slowMs: atShare(0.9) };
}

function perJob(job: JobKind, all: ReportRun[]) {
  const runs = all.filter((run) => run.job === job);
  const decisions = runs.filter(({ isDecision }) => isDecision);
  const judged = runs.filter(({ isJudged }) => isJudged);
  return {
    job,
    verdicts: [...groupBy(decisions, ({ verdict }) => verdict)]
      .map(([verdict, own]) => ({ verdict, count: own.length }))
      .sort((one, other) => other.count - one.count),
    dollars: total(runs.map(({ dollars }) => dollars)),
    judged: judged.length,
    reversed: judged.filter(({ reversals }) => reversals.length > 0).length,
  };
}

export function figuresOf(data: ReportData) {
  const { runs } = data;
  const decisions = runs.filter(({ isDecision }) => isDecision);
  const jobs = reportedJobs().map((job) => perJob(job, runs));
  return {
    decisions: decisions.length,
    items: new Set(decisions.map(formatItem)).size,
    dollars: total(runs.map(({ dollars }) => dollars)),
    turns: total(runs.map(({ turns }) => turns)),
    judged: total(jobs.map(({ judged }) => judged)),
    reversed: total(jobs.map(({ reversed }) => reversed)),
    findingsFixed: total(runs.map(({ findingsFixed }) => findingsFixed)),
    overTime: overTime(data),
    response: firstResponses(runs),
    jobs,
  };
}

export type Figures = ReturnType<typeof figuresOf>;
