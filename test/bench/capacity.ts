/**
 * `tsx test/bench/capacity.ts [repository]`: counts what each kind of event costs on the real jobs, then plays a seeded
 * day of events at those costs against each limit. The day runs no job, and puts nothing off: it measures demand.
 */
import { table } from '../../cli/output.ts';
import { findGitDirectory } from '../../shared/code/git.ts';
import { QUEUE_NAMES, type QueueName } from '../../shared/core/task.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../shared/core/time.ts';
import { ledgerIdOf } from '../../shared/model/ledger.ts';
import { modelSettingsFrom } from '../../shared/model/settings.ts';
import { overflowMeter } from '../../shared/runner/pacer.ts';
import { POSTS_AN_HOUR } from '../../shared/runner/quota.ts';
import { seededRandom } from '../faults/simulation/random.ts';
import { deployedQueue } from '../support/flood.ts';
import { PROJECT_ROOT } from '../support/processes.ts';
import { measureCosts, MEASURES, type Cost } from './job-costs.ts';

const REPOSITORIES = 1000;
const EVENTS_A_DAY = 100_000;
const SWEEP_MS = 15 * MINUTE_MS;
/** Assumed, like the mix below. */
const SECONDS = { turn: 5, request: 0.2, storeWrite: 0.05 };

const costs = await measureCosts(await findGitDirectory(process.argv[2] ?? PROJECT_ROOT));

/** Of every hundred events. */
const MIX: Partial<Record<keyof typeof costs, number>> = {
  'new issue, accepted': 5,
  'new issue, question asked': 3,
  "reporter's answer": 2,
  'edit of an issue': 2,
  'other comment on an issue': 20,
  'new pull request': 10,
  push: 17,
  'review or comment on a pull request': 40,
  'command (explain)': 1,
};
const KINDS = Object.entries(MIX).flatMap(([kind, share]) =>
  Array<Cost>(share).fill(costs[kind as keyof typeof costs]),
);

interface Use {
  atMs: number;
  repositoryId: number;
  queue: QueueName;
  cost: Cost;
}

/** The n-th busiest repository gets about 1/n of the first one's events, and the busiest hour twice the mean. */
function playDay(events: number): Use[] {
  const random = seededRandom(1);
  const fraction = () => random.below(2 ** 32) / 2 ** 32;
  const timesMs: number[] = [];
  while (timesMs.length < events) {
    const share = fraction();
    if (2 * fraction() < 1 - Math.cos(2 * Math.PI * share)) timesMs.push(share * DAY_MS);
  }
  const overflows = overflowMeter();
  const changed = new Set<string>();
  const uses = timesMs
    .sort((first, second) => first - second)
    .map((atMs): Use => {
      const repositoryId = Math.floor((REPOSITORIES + 1) ** fraction());
      changed.add(`${repositoryId}/${Math.floor(atMs / SWEEP_MS) + 1}`);
      const queue = overflows(repositoryId, atMs) ? 'overflow' : 'events';
      return { atMs, repositoryId, queue, cost: random.pick(KINDS) };
    });
  // Two of a schedule's tasks fan it out, and all repositories share those.
  const own = (cost: Cost) => ({ ...cost, tasks: cost.tasks - 2 });
  const [busy, quiet, daily] = [
    own(costs['sweep after one comment']),
    own(costs['sweep, nothing new']),
    own(costs['daily run']),
  ];
  for (let repositoryId = 1; repositoryId <= REPOSITORIES; repositoryId++) {
    const add = (atMs: number, cost: Cost) => uses.push({ atMs, repositoryId, queue: 'scheduled', cost });
    for (let sweep = 0; sweep < DAY_MS / SWEEP_MS; sweep++)
      add(sweep * SWEEP_MS, changed.has(`${repositoryId}/${sweep}`) ? busy : quiet);
    add(4 * HOUR_MS + repositoryId * 10 * SECOND_MS, daily);
  }
  return uses;
}

interface Limit {
  name: string;
  most: number;
  windowMs: number;
  of(use: Use): number;
  /** Tells apart those who each have the limit to themselves. */
  holder?(use: Use): string | number;
}

const { limits: budget } = modelSettingsFrom({});
const workerSeconds = ({ turns, requests, storeWrites }: Cost) =>
  turns * SECONDS.turn + requests * SECONDS.request + storeWrites * SECONDS.storeWrite;
const measure = (name: keyof Cost) => (use: Use) => use.cost[name];
/** A cold instance has seen nothing before. A quiet sweep is free even there, since its version is in the store. */
const uncached = ({ cost }: Use) => (cost.counted === 0 ? 0 : cost.requests);

function gitHubLimits(installations: number, requestsAnHour: number): Limit[] {
  const hourly = { windowMs: HOUR_MS, holder: (use: Use) => use.repositoryId % installations };
  const among = `${installations} installation${installations === 1 ? '' : 's'}`;
  return [
    { ...hourly, name: `requests an hour, ${among}`, most: requestsAnHour, of: measure('counted') },
    { ...hourly, name: `the same, cold instances, ${among}`, most: requestsAnHour, of: uncached },
    { ...hourly, name: `posts an hour, ${among}`, most: POSTS_AN_HOUR, of: measure('posts') },
  ];
}

function queueLimits(queue: QueueName): Limit[] {
  const { perSecond, concurrent } = deployedQueue(queue);
  const mean = (amount: (cost: Cost) => number) => (use: Use) =>
    use.queue === queue ? amount(use.cost) / (HOUR_MS / SECOND_MS) : 0;
  return [
    { name: `${queue}: tasks a second`, most: perSecond, windowMs: HOUR_MS, of: mean(({ tasks }) => tasks) },
    { name: `${queue}: busy workers`, most: concurrent, windowMs: HOUR_MS, of: mean(workerSeconds) },
  ];
}

const LIMITS: Limit[] = [
  { name: 'dollars a day', most: budget.overall, windowMs: DAY_MS, of: measure('dollars') },
  {
    name: 'dollars a day, one repository',
    most: budget.repository,
    windowMs: DAY_MS,
    of: measure('dollars'),
    holder: (use) => use.repositoryId,
  },
  ...gitHubLimits(1, 12_500),
  ...gitHubLimits(100, 5000),
  ...QUEUE_NAMES.flatMap(queueLimits),
  {
    name: 'writes a minute, one ledger',
    most: 60,
    windowMs: MINUTE_MS,
    of: measure('ledgerWrites'),
    holder: (use) => ledgerIdOf(use.repositoryId),
  },
  { name: 'model turns a minute', most: Infinity, windowMs: MINUTE_MS, of: measure('turns') },
  { name: 'input tokens a minute', most: Infinity, windowMs: MINUTE_MS, of: measure('inputTokens') },
  { name: 'store reads a day', most: Infinity, windowMs: DAY_MS, of: measure('storeReads') },
  { name: 'store writes a day', most: Infinity, windowMs: DAY_MS, of: measure('storeWrites') },
];

function peak(uses: Use[], limit: Limit): number {
  const sums = new Map<string | number, Float64Array>();
  let most = 0;
  for (const use of uses) {
    const holder = limit.holder?.(use) ?? 0;
    const windows = sums.get(holder) ?? new Float64Array(DAY_MS / limit.windowMs);
    sums.set(holder, windows);
    const window = Math.floor(use.atMs / limit.windowMs);
    most = Math.max(most, (windows[window] = windows[window]! + limit.of(use)));
  }
  return most;
}

const figure = (value: number) => value.toLocaleString('en-US', { maximumSignificantDigits: 3 });
const costRows = Object.entries(costs).map(([kind, cost]) => [
  kind,
  ...MEASURES.map((name) => figure(cost[name])),
]);
console.log(table([['event', ...MEASURES], ...costRows]).join('\n'), '\n');

const VOLUMES = [0, 1, 2, 3, 4, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 70, 100, 150, 200].map(
  (size) => size * 1000,
);
const peaks = VOLUMES.map(playDay).map((uses) => LIMITS.map((limit) => peak(uses, limit)));
const limitRows = LIMITS.map(({ name, most }, index) => {
  const over = peaks.findIndex((day) => day[index]! > most);
  const holds =
    over === 0 ? 'never' : figure(VOLUMES.at(over < 0 ? -1 : over - 1)!) + (over < 0 ? ' or more' : '');
  const demand = figure(peaks[VOLUMES.indexOf(EVENTS_A_DAY)]![index]!);
  return most === Infinity ? [name, '', demand] : [name, figure(most), demand, holds];
});
console.log(
  table([
    ['limit', 'allowed', `peak at ${figure(EVENTS_A_DAY)}`, 'holds up to (events a day)'],
    ...limitRows,
  ]).join('\n'),
);
