import { writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { InputError, cannot } from '../shared/core/errors.ts';
import { RUN_LOG_DAYS } from '../shared/core/limits.ts';
import type { RunRecord } from '../shared/core/run-record.ts';
import { DAY_MS } from '../shared/core/time.ts';
import { print, printJson } from './output.ts';
import type { Terminal, Flags } from './terminal.ts';
import { formatCount } from '../shared/format.ts';
import { withInstallation } from './installation.ts';
import type { ListedItem } from '../shared/listings.ts';
import { detailsOf, toReportRun, type ReportData, type Score } from '../shared/report/data.ts';
import { figuresOf } from '../shared/report/figures.ts';
import { renderReport } from '../shared/report/page.ts';
import { readPeriod, type Period } from '../shared/report/period.ts';

interface PeriodOptions extends Flags {
  out: string;
  days: number;
  since?: number;
  until?: number;
}

function periodOf({ days, since, until }: PeriodOptions, madeAtMs: number): Period {
  const toMs = until ?? madeAtMs;
  const fromMs = since ?? Math.max(0, toMs - (toMs % DAY_MS) - (days - 1) * DAY_MS);
  if (fromMs > toMs) throw new InputError('The period must start before it ends. Check --since and --until.');
  return { fromMs, toMs, madeAtMs };
}

async function writePage({ cwd }: Terminal, path: string, data: ReportData): Promise<string> {
  const file = resolve(cwd, path);
  await writeFile(file, await renderReport(data)).catch(cannot(`write ${path}`));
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
    .map((run) => ({ ...toReportRun(run, true), details: detailsOf(run) }))
    .sort((first, second) => first.atMs - second.atMs);
  return writePage(terminal, path, {
    subject: repository,
    serverUrl,
    fromMs: runs[0]?.atMs ?? madeAtMs,
    toMs: runs.at(-1)?.atMs ?? madeAtMs,
    madeAtMs,
    runs,
    inbox: { items: [], repositories: [] },
    replay: { scores, wouldHaveClosed: replayed.wouldHaveClosed.map((item) => ({ ...item, repository })) },
  });
}
