import { resolve } from 'node:path';
import type { Config } from '../../shared/config/schema.ts';
import { mapConcurrently } from '../../shared/core/concurrency.ts';
import { DeferredError, messageOf, cannot } from '../../shared/core/errors.ts';
import type { Store } from '../../shared/core/ports.ts';
import type { Item } from '../../shared/core/subject.ts';
import { reasonOf } from '../../shared/runner/attempt.ts';
import { readConfig } from '../../shared/github/config.ts';
import { openDatabase } from '../../shared/store/database.ts';
import { sqliteStore } from '../../shared/store/sqlite.ts';
import { connect } from '../../shared/runner/connect.ts';
import { dataDirectory } from '../data-directory.ts';
import { describeCost } from '../estimate.ts';
import { MODEL_CONCURRENCY } from '../eval/harness.ts';
import { metered } from '../eval/meters.ts';
import { EXIT } from '../failure.ts';
import { localServices } from '../local.ts';
import { localCheckouts } from '../local-checkout.ts';
import { print, printJson, progressBar } from '../output.ts';
import { readNamedConfig } from '../config/file.ts';
import type { Terminal, Flags } from '../terminal.ts';
import { REPLAYED_JOBS, type ReplayedCase, type ReplayedJob } from '../../shared/replay/case.ts';
import { exportCases } from './export.ts';
import { journalPath, openJournal, setupDigest } from './journal.ts';
import { listLastItems } from '../../shared/replay/past.ts';
import { replayItem, type Replay } from '../../shared/replay/replay-item.ts';
import { describeSummary, summarise, type Failure, reportOf } from './summary.ts';

export interface ReplayOptions extends Flags {
  last: number;
  jobs?: ReplayedJob[];
  estimate?: boolean;
  maxDollars: number;
  fresh?: boolean;
  export?: string;
  report?: string;
}

function jobsFor({ isPullRequest }: Item, jobs: readonly ReplayedJob[]): ReplayedJob[] {
  return jobs.filter((job) => job !== (isPullRequest ? 'triage' : 'review'));
}

async function replayAll(
  terminal: Terminal,
  replay: Replay,
  items: Item[],
  { maxDollars, keep }: { maxDollars: number; keep: (replayed: ReplayedCase) => Promise<void> },
): Promise<{ failed: Failure[]; stop: DeferredError | undefined }> {
  const model = replay.services.model && metered(replay.services.model);
  const isBilled = model && !terminal.env['REPOKEEPER_MODEL_REPLAY'];
  const advance = progressBar(terminal, 'Replaying', items.length);
  const failed: Failure[] = [];
  let stop: DeferredError | undefined;
  await mapConcurrently(items, model ? MODEL_CONCURRENCY : 1, async (item) => {
    if (isBilled && model.spent().dollars >= maxDollars) {
      stop ??= new DeferredError('budget', `This run has spent its --max-dollars of ${maxDollars}.`);
    }
    if (stop) return;
    try {
      await keep(await replayItem({ ...replay, services: { ...replay.services, model } }, item));
    } catch (error) {
      // An outage or a rate limit would fail every item that follows.
      if (error instanceof DeferredError) return void (stop ??= error);
      failed.push({ number: item.number, error: reasonOf(error) });
    }
    advance();
  });
  return { failed: failed.sort((first, second) => first.number - second.number), stop };
}

async function replayWith(terminal: Terminal, store: Store, name: string, options: ReplayOptions) {
  const { jobs = REPLAYED_JOBS, maxDollars } = options;
  const given = await readNamedConfig(terminal, options);
  const parts = {
    store,
    queue: { enqueue: async () => {} },
  };
  const local = localServices(terminal, dataDirectory(terminal), parts, { readsOnce: true });
  const services = { ...local, ...(await localCheckouts(terminal, options)) };
  const connected = await connect(services, name);
  const { github } = connected;
  const config: Config = { ...(given ?? (await readConfig(services, github))), mode: 'live' };

  const items = await listLastItems(github, options.last, (item) => jobsFor(item, jobs).length > 0);
  const journal = openJournal(store, github, setupDigest(terminal.env, config, jobs));
  const cases = options.fresh ? [] : await journal.read(items);
  const done = new Set(cases.map(({ number }) => number));
  const pending = items.filter(({ number }) => !done.has(number));
  const runs = pending.flatMap((item) => jobsFor(item, jobs));
  const cost = describeCost(terminal.env, runs);
  const reused =
    done.size > 0 ? `, and ${done.size} kept from an earlier replay (--fresh does them again)` : '';
  const estimate = `Items to replay: ${pending.length}${reused}. ${cost}`;
  if (options.estimate) {
    if (options.json)
      return printJson(terminal, { pending: pending.length, kept: done.size, estimate: cost });
    return print(terminal.stdout, estimate);
  }
  print(terminal.stderr, estimate);

  const { failed, stop } = await replayAll(terminal, { ...connected, config, jobs }, pending, {
    maxDollars,
    async keep(replayed) {
      await journal.add(replayed);
      cases.push(replayed);
    },
  });
  if (stop) {
    const message = `${messageOf(stop)} ${cases.length} of ${items.length} items are kept: run the same command to go on.`;
    throw new DeferredError(stop.reason, message);
  }

  cases.sort((first, second) => first.number - second.number);
  const summary = summarise(github.fullName, cases, failed, services.model !== undefined);
  const folder = options.export && resolve(terminal.cwd, options.export);
  if (folder) await exportCases(folder, github.fullName, cases).catch(cannot(`write the cases to ${folder}`));
  if (options.report) {
    const { writeReplayReport } = await import('../report.ts');
    await writeReplayReport(terminal, options.report, reportOf(summary, cases, services.settings.serverUrl));
  }
  if (options.json) printJson(terminal, summary);
  else print(terminal.stdout, ...describeSummary(summary));
  if (failed.length > 0 && cases.length === 0) terminal.exitCode = EXIT.tryAgain;
}

export async function runReplay(terminal: Terminal, name: string, options: ReplayOptions): Promise<void> {
  const store = sqliteStore(await openDatabase(journalPath(terminal)));
  await replayWith(terminal, store, name, options).finally(() => store.close());
}
