import { mayWrite, refuseIfArchived } from '../shared/admit.ts';
import { readServedSince } from '../shared/core/served-since.ts';
import { hasName } from '../shared/core/subject.ts';
import { DAY_MS, dayOf } from '../shared/core/time.ts';
import { findBacklog, type Backlog } from '../shared/jobs/sweep/find.ts';
import type { Owed } from '../shared/missed.ts';
import { readConfig } from '../shared/github/config.ts';
import type { RunReport } from '../shared/runner/finish.ts';
import { updateIdleRecord } from '../shared/runner/lease.ts';
import { runWithFollowUps } from '../shared/runner/run-tasks.ts';
import type { Connected } from '../shared/runner/connect.ts';
import { SHADOW_MODE } from './effects.ts';
import { describeCost } from './estimate.ts';
import { withRepository } from './installation.ts';
import { print, printJson, progressBar, table } from './output.ts';
import type { Terminal, Flags } from './terminal.ts';
import { noteOutcome } from './outcome.ts';

export interface SweepOptions extends Flags {
  since?: number;
  limit: number;
  label?: string[];
  withoutLabel?: string[];
  unlabelled?: boolean;
  jobs?: string[];
  newestFirst?: boolean;
  labelOnly?: boolean;
}

type Row = Omit<Owed, 'isNew'> & Partial<Pick<RunReport, 'outcome' | 'summary'>>;

/** A token has no installation to reach back to. */
const TOKEN_REACH_MS = 7 * DAY_MS;

async function installedAt({ services, installationId: installation_id }: Connected) {
  const answer = await services.github.app?.request('GET /app/installations/{installation_id}', {
    installation_id,
  });
  return answer && Date.parse(answer.data.created_at);
}

function filterOf({ label = [], withoutLabel = [], unlabelled }: SweepOptions): Backlog['filter'] {
  if (label.length + withoutLabel.length === 0 && !unlabelled) return undefined;
  return ({ labels }) =>
    label.every((name) => hasName(labels, name)) &&
    !withoutLabel.some((name) => hasName(labels, name)) &&
    !(unlabelled && labels.length > 0);
}

async function findAll(terminal: Terminal, connected: Connected, options: SweepOptions): Promise<Owed[]> {
  const { services, github } = connected;
  const { store, clock, model } = services;
  refuseIfArchived(github);
  const nowMs = clock.now();
  const [config, servedSinceMs] = await Promise.all([
    readConfig(services, github),
    readServedSince(store, github.id),
  ]);
  const sinceMs = options.since ?? servedSinceMs ?? (await installedAt(connected)) ?? nowMs - TOKEN_REACH_MS;
  print(terminal.stderr, `Looking at ${github.fullName} back to ${dayOf(sinceMs)}.`);
  if (!mayWrite(config)) print(terminal.stderr, `${SHADOW_MODE} Nothing is written, even with --apply.`);

  const finder = {
    jobs: services.jobs,
    github,
    store,
    config,
    hasModel: model !== undefined,
    openedSinceMs: sinceMs,
    // A store that has never served the repository cannot tell which commands were answered.
    servedSinceMs: servedSinceMs ?? nowMs,
    backlog: { filter: filterOf(options), newestFirst: options.newestFirst, labelOnly: options.labelOnly },
  };
  const owed = await findBacklog(finder, nowMs, options.limit);
  // An issue that triage has dealt with before is in a conversation with us, which goes on as usual.
  if (options.labelOnly) return owed.filter(({ job, isNew }) => job === 'triage' && isNew);
  return owed.filter(({ job }) => options.jobs?.includes(job) ?? true);
}

/** A job with nothing to do does not count against the limit, or the same ones would fill every run. */
async function runAll(terminal: Terminal, connected: Connected, owed: Owed[], options: SweepOptions) {
  const { services } = connected;
  const { limit, labelOnly } = options;
  const total = Math.min(limit, owed.length);
  const advance = progressBar(terminal, 'Working', total);
  const rows: Row[] = [];
  for (const [index, { number, job, reason }] of owed.entries()) {
    if (rows.length === limit) break;
    const task = connected.task(job, number, 'sweep');
    if (labelOnly) await updateIdleRecord(services, task, (record) => ({ ...record, labelOnly }));
    const reports = await runWithFollowUps(services, task, { only: labelOnly ? job : undefined });
    for (const report of reports) noteOutcome(terminal, report);
    const { outcome, summary } = reports.findLast((report) => report.task.job === job)!;
    const isNeededToFinishTheBar = owed.length - index <= total - rows.length;
    if (outcome === 'unchanged' && !isNeededToFinishTheBar) continue;
    rows.push({ number, job, reason, outcome, summary });
    advance();
  }
  return rows;
}

export function sweep(terminal: Terminal, repository: string, options: SweepOptions): Promise<void> {
  return withRepository(terminal, repository, options, async (connected) => {
    const owed = await findAll(terminal, connected, options);
    const chosen = owed.slice(0, options.limit);
    if (owed.length > 0) {
      const left =
        owed.length > chosen.length ? ` of ${owed.length}; raise --limit or run again for the rest` : '';
      const paid = chosen.flatMap(({ job, isNew }) => (isNew ? job : []));
      print(
        terminal.stderr,
        `${chosen.length} ${chosen.length === 1 ? 'job' : 'jobs'}${left}. ${describeCost(terminal.env, paid, options.labelOnly ? 'cheap' : undefined)}`,
      );
    }
    const rows: Row[] = options.apply
      ? await runAll(terminal, connected, owed, options)
      : chosen.map(({ number, job, reason }) => ({ number, job, reason }));
    if (options.json) return printJson(terminal, rows);
    const lines = table(
      rows.map(({ number, job, reason, summary }) => [`#${number}`, job, summary ?? reason]),
    );
    if (rows.length === 0) lines.push('Nothing was missed.');
    else if (!options.apply) lines.push('Nothing was written. Add --apply to run these.');
    print(terminal.stdout, lines.join('\n'));
  });
}
