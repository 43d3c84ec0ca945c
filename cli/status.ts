import type { DeferralReason } from '../shared/core/errors.ts';
import { jobsOf, isParked, type ItemRecord } from '../shared/core/item-record.ts';
import { NEEDS_HUMAN } from '../shared/core/plan.ts';
import type { Store } from '../shared/core/ports.ts';
import { WHOLE_REPOSITORY } from '../shared/core/task.ts';
import { DAY_MS, dayOf, SECOND_MS } from '../shared/core/time.ts';
import { JOBS } from '../shared/jobs/table.ts';
import { heldBy, ledgerAt, spentBy, readLedgers } from '../shared/model/ledger.ts';
import { readModelRefusal } from '../shared/model/paused.ts';
import { dailyLimitsFrom } from '../shared/model/settings.ts';
import { isLeased } from '../shared/runner/rules.ts';
import { readInbox } from '../shared/inbox/inbox.ts';
import { describeInbox, inboxJson } from './inbox.ts';
import { print, printJson, table } from './output.ts';
import type { Terminal, Flags } from './terminal.ts';
import { formatCount, formatDollars, formatDuration, formatItem, oneLine } from '../shared/format.ts';
import { withInstallation, type Installation } from './installation.ts';
import { needingPerson, readRecords, waitingOnMaintainers } from '../shared/listings.ts';

const STATE_DAYS = 30;
const MAX_LISTED = 10;

const DEFERRALS: Record<DeferralReason, string> = {
  budget: 'a daily model budget is spent',
  configuration: 'a setting, key or permission is wrong; see `repokeeper doctor`',
  outage: 'GitHub or the model is down',
  'rate-limit': 'rate limited',
  busy: 'another job held the item',
};

function countStates(records: ItemRecord[], nowMs: number): Record<string, Record<string, number>> {
  const states: Record<string, Record<string, number>> = {};
  for (const record of records.filter(({ number }) => number !== WHOLE_REPOSITORY)) {
    for (const [job, { state: kept, finished }] of jobsOf(record)) {
      const names = JOBS[job].states;
      const isRunning = record.lease?.job === job && isLeased(record, nowMs);
      let state = (isRunning ? names?.running : undefined) ?? kept ?? names?.initial;
      if (state === NEEDS_HUMAN && !isParked(record, job)) state = 'RETRYING';
      if (!kept && finished?.shadow) state = 'SHADOW';
      if (!state) continue;
      const counts = (states[job] ??= {});
      counts[state] = (counts[state] ?? 0) + 1;
    }
  }
  return states;
}

function putOff(records: ItemRecord[]) {
  return records.flatMap((record) =>
    jobsOf(record).flatMap(([job, { deferred }]) => {
      const { repository, number, title } = record;
      return deferred ? { repository, number, title, job, reason: deferred } : [];
    }),
  );
}

/** The limits are those that the workers last ran with. This shell's own count only before any has run. */
async function readSpend({ env }: Terminal, store: Store, records: ItemRecord[], nowMs: number) {
  const stored = await readLedgers(store);
  const [latest] = stored.toSorted((first, second) => (second.limitsAtMs ?? 0) - (first.limitsAtMs ?? 0));
  const ledgers = stored.map((ledger) => ledgerAt(ledger, nowMs));
  const names = new Map(records.map(({ repositoryId, repository }) => [repositoryId, repository]));
  return {
    day: dayOf(nowMs),
    dollars: spentBy(ledgers, 'overall'),
    heldDollars: heldBy(ledgers, 'overall'),
    limits: latest?.limits ?? dailyLimitsFrom(env),
    repositories: [...names]
      .map(([id, repository]) => ({ repository, dollars: spentBy(ledgers, `repository:${id}`) }))
      .filter(({ dollars }) => dollars > 0)
      .sort((first, second) => second.dollars - first.dollars),
  };
}

async function readStatus(terminal: Terminal, installation: Installation, repository: string | undefined) {
  const nowMs = Date.now();
  const [{ oldestCreatedAtMs, ...depth }, records, inbox] = await Promise.all([
    installation.queueDepth(),
    readRecords(installation.store, nowMs - STATE_DAYS * DAY_MS, repository),
    readInbox(installation.store, repository, nowMs),
  ]);
  const oldestAgeSeconds = oldestCreatedAtMs
    ? Math.max(0, Math.round((nowMs - oldestCreatedAtMs) / SECOND_MS))
    : null;
  return {
    queue: { ...depth, oldestAgeSeconds },
    states: countStates(records, nowMs),
    spend: await readSpend(terminal, installation.store, records, nowMs),
    putOff: putOff(records),
    modelRefusal: (await readModelRefusal(installation.store, nowMs))?.message ?? null,
    needsPerson: needingPerson(records),
    waitingOnMaintainers: waitingOnMaintainers(records),
    inbox,
  };
}

function describePutOff(items: ReturnType<typeof putOff>): string[] {
  const lines = items
    .slice(0, MAX_LISTED)
    .flatMap(({ job, reason, ...item }) => [
      `${formatItem(item)}  ${oneLine(item.title, 70)}`,
      `  ${job}: ${DEFERRALS[reason]}`,
    ]);
  return ['', `Put off: ${items.length > 0 ? formatCount(items.length) : 'none'}`, ...indented(lines)];
}

const indented = (lines: string[]) => lines.map((line) => `  ${line}`);

function describeStatus(status: Awaited<ReturnType<typeof readStatus>>): string[] {
  const { queue, states, spend, inbox } = status;
  const age =
    queue.oldestAgeSeconds === null
      ? ''
      : `; the oldest task is ${formatDuration(queue.oldestAgeSeconds * SECOND_MS)} old`;
  const held = spend.heldDollars > 0 ? `, and ${formatDollars(spend.heldDollars)} held by running jobs` : '';
  const spent = (dollars: number, limit: number) => `${formatDollars(dollars)} of ${formatDollars(limit)}`;
  const stateRows = Object.entries(states).map(([job, counts]) => [
    job,
    Object.entries(counts)
      .sort(([, first], [, second]) => second - first)
      .map(([state, count]) => `${formatCount(count)} ${state}`)
      .join(', '),
  ]);
  const spenders = spend.repositories
    .slice(0, MAX_LISTED)
    .map(({ repository, dollars }) => [repository, spent(dollars, spend.limits.repository)]);
  return [
    ...(status.modelRefusal ? [`Model work is paused. ${oneLine(status.modelRefusal, 800)}`, ''] : []),
    `Queue: ${queue.isCut ? 'over ' : ''}${formatCount(queue.pending)} pending, ${queue.running} running${age}`,
    '',
    `Model spend on ${spend.day} (UTC): ${spent(spend.dollars, spend.limits.overall)}${held}`,
    ...indented(table(spenders)),
    '',
    `States, last ${STATE_DAYS} days:${stateRows.length === 0 ? ' none' : ''}`,
    ...indented(table(stateRows)),
    ...describePutOff(status.putOff),
    '',
    ...describeInbox(inbox, MAX_LISTED),
  ];
}

export async function showStatus(
  terminal: Terminal,
  repository: string | undefined,
  options: Flags,
): Promise<void> {
  const status = await withInstallation(terminal, options, (installation) =>
    readStatus(terminal, installation, repository),
  );
  if (options.json) printJson(terminal, { ...status, inbox: inboxJson(status.inbox) });
  else print(terminal.stdout, ...describeStatus(status));
}
