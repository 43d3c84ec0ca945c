/** What a workflow run shows: its log, its step summary and its outputs. Whoever can see the repository can read them. */
import { appendFileSync } from 'node:fs';
import { readRecord } from '../../shared/core/item-record.ts';
import type { Store } from '../../shared/core/ports.ts';
import { formatDollars, oneLine } from '../../shared/format.ts';
import { safeLine } from '../../shared/github/safe-markdown.ts';
import type { TaskReport } from '../../shared/runner/run-tasks.ts';
import { describeWrites, outputOf } from '../effects.ts';
import { noteOutcome } from '../outcome.ts';
import { print } from '../output.ts';
import type { Terminal } from '../terminal.ts';

export interface Row {
  number: number;
  job: string;
  summary: string;
  verdict?: string;
  hasWritten: boolean;
}

export interface RunSummary {
  rows: Row[];
  notes: string[];
  dollars: number;
  /** The store was written to the file that the action caches. */
  isSaved?: boolean;
}

/** Of a possible vulnerability, a log says no more than its label does. All the reports are on one item. */
async function fitForLog({ env }: Terminal, store: Store, reports: TaskReport[]): Promise<TaskReport[]> {
  const { repositoryId, number } = reports[0]!.task;
  const record = await readRecord(store, repositoryId, number);
  const isConfidential = record?.confidential || reports.some(({ plan }) => plan?.flags?.confidential);
  if (!env.GITHUB_ACTIONS || !isConfidential) return reports;
  return reports.map((report) => ({ ...report, summary: 'Left for a maintainer.', plan: undefined }));
}

/** Throws for what would hit every further item too, such as a spent budget. `rows` is filled first. */
export async function printReports(
  terminal: Terminal,
  store: Store,
  given: TaskReport[],
  { apply = true, rows }: { apply?: boolean; rows?: Row[] },
): Promise<void> {
  const reports = await fitForLog(terminal, store, given);
  for (const { task, summary, plan, changes, outcome } of reports) {
    if (outcome !== 'unchanged')
      rows?.push({ ...task, summary, verdict: plan?.verdict, hasWritten: changes.length > 0 });
  }
  // In the action, a failed run means that work is left. Handing an item to a person leaves none.
  const endings = ['done', 'unchanged', 'superseded', ...(rows ? ['needs-human', 'gone'] : [])];
  for (const report of reports) {
    if (!endings.includes(report.outcome)) noteOutcome(terminal, report);
    else print(terminal.stdout, `${report.task.job}: ${report.summary}`);
    if (report.plan && (!apply || report.run?.shadow))
      print(terminal.stdout, ...describeWrites(outputOf(report), false));
  }
}

export function publishSummary({ env }: Terminal, { rows, notes, dollars, isSaved }: RunSummary): void {
  const table = rows.map(
    ({ number, job, summary }) => `| ${number ? `#${number}` : ''} | ${job} | ${safeLine(summary, 300)} |`,
  );
  const page = [
    '## Repokeeper',
    table.length > 0
      ? ['| Item | Job | Result |', '|---|---|---|', ...table].join('\n')
      : 'Nothing was done.',
    ...notes.map((note) => safeLine(note, 500)),
    `The model cost ${formatDollars(dollars)}.`,
  ];
  const lastVerdicts = Object.fromEntries(
    rows.flatMap(({ job, verdict }) => (verdict ? [[job, verdict]] : [])),
  );
  const isOneItem = new Set(rows.map(({ number }) => number)).size === 1;
  const outputs = {
    ...(isOneItem && lastVerdicts),
    changed: rows.some(({ hasWritten }) => hasWritten),
    dollars: dollars.toFixed(4),
    ...(isSaved && { saved: true }),
  };
  const lines = Object.entries(outputs).map(([name, value]) => `${name}=${oneLine(String(value))}\n`);
  if (env.GITHUB_STEP_SUMMARY) appendFileSync(env.GITHUB_STEP_SUMMARY, `${page.join('\n\n')}\n`);
  if (env.GITHUB_OUTPUT) appendFileSync(env.GITHUB_OUTPUT, lines.join(''));
}
