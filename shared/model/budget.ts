/**
 * A run reserves the most that a turn can cost before taking it, and records the real cost when it ends.
 * A repository's limit is exceeded by at most one turn. The overall limit also depends on ledgers that
 * others may be writing, so it is exceeded by at most one reservation for each ledger.
 */
import { randomUUID } from 'node:crypto';
import { createMutex, type Mutex } from '../core/concurrency.ts';
import { decode, updateDocument } from '../core/documents.ts';
import { DeferredError } from '../core/errors.ts';
import { LEASE_SECONDS } from '../core/limits.ts';
import { getOrInsert } from '../core/lists.ts';
import type { Account, Store } from '../core/ports.ts';
import { MINUTE_MS, SECOND_MS } from '../core/time.ts';
import {
  LEDGER_IDS,
  LEDGERS,
  ledgerAt,
  ledgerIdOf,
  payerOf,
  roomFor,
  settle,
  untilNextDayMs,
  type Ledger,
  type Refusal,
} from './ledger.ts';
import { LIMIT_VARIABLES, type DailyLimits } from './settings.ts';

export interface Allowance {
  /** Throws a `DeferredError` past a limit. Call what it returns with the turn's real cost. */
  reserve(mostDollars: number): Promise<(dollars: number) => void>;
  close(): Promise<void>;
}

export const UNLIMITED: Allowance = { reserve: async () => () => {}, close: async () => {} };

const WHOSE = {
  overall: 'all repositories',
  repository: 'this repository',
  author: 'its author',
  item: 'this item',
};

function deferral({ refusedBy, isSpent }: Refusal, limits: DailyLimits, nowMs: number): DeferredError {
  const limit = `The daily model budget of $${limits[refusedBy]} for ${WHOSE[refusedBy]} (${LIMIT_VARIABLES[refusedBy]})`;
  return isSpent
    ? new DeferredError('budget', `${limit} is spent. It is counted by UTC day.`, untilNextDayMs(nowMs))
    : new DeferredError('budget', `${limit} is set aside for jobs that are running.`, MINUTE_MS);
}

/** Changes one ledger in the light of all of them, which come from the same read on every try. */
async function updateAmongAll(
  store: Store,
  id: string,
  change: (own: Ledger | undefined, others: Ledger[]) => Ledger | undefined,
): Promise<void> {
  let others: Ledger[] = [];
  const readingAll: Pick<Store, 'get' | 'put'> = {
    async get(collection) {
      const documents = await store.get(collection, LEDGER_IDS);
      others = documents.flatMap((document) =>
        document && document.id !== id ? decode(LEDGERS, document) : [],
      );
      return [documents[LEDGER_IDS.indexOf(id)]];
    },
    put: (...write) => store.put(...write),
  };
  await updateDocument({ ...store, ...readingAll }, LEDGERS, id, (own) => change(own, others));
}

function openAllowance(
  account: Account,
  limits: DailyLimits,
  spareDollars: number,
  serially: Mutex,
): Allowance {
  const { store, clock } = account;
  const id = ledgerIdOf(account.repositoryId);
  const run = { runId: randomUUID(), payer: payerOf(account), spent: 0, underWay: 0, hasStarted: false };
  const turnsUnderWay = new Set<Promise<void>>();
  let held = 0;
  let mayHold = false;
  let isClosed = false;

  async function raiseHold(mostDollars: number): Promise<Refusal | undefined> {
    let refusal: Refusal | undefined;
    let dollars = held;
    await updateAmongAll(store, id, (stored, others) => {
      const nowMs = clock.now();
      const own = ledgerAt(stored, nowMs);
      const room = roomFor(run, [own, ...others.map((other) => ledgerAt(other, nowMs))], limits);
      refusal = 'refusedBy' in room ? room : undefined;
      if ('refusedBy' in room) return undefined;
      // Reserving extra saves a write for each turn, but it must leave room for other runs. A worker that dies
      // is charged its whole reservation, so a local store, where writes are free, reserves no extra.
      const spare = Math.min(
        store.isLocal ? 0 : Math.max(spareDollars, run.underWay),
        Math.max(0, room.dollars - mostDollars) / 3,
      );
      dollars = run.spent + run.underWay + mostDollars + spare;
      mayHold = true;
      const hold = { payer: run.payer, dollars, expiresAtMs: nowMs + LEASE_SECONDS * SECOND_MS };
      return { ...own, limits, limitsAtMs: nowMs, holds: { ...own.holds, [run.runId]: hold } };
    });
    if (!refusal) held = dollars;
    return refusal;
  }

  function startTurn(mostDollars: number): (dollars: number) => void {
    let end = () => {};
    const turn = new Promise<void>((resolve) => (end = resolve));
    turnsUnderWay.add(turn);
    run.hasStarted = true;
    run.underWay += mostDollars;
    return (dollars) => {
      turnsUnderWay.delete(turn);
      run.underWay = turnsUnderWay.size === 0 ? 0 : run.underWay - mostDollars;
      run.spent += dollars;
      end();
    };
  }

  async function reserve(mostDollars: number): Promise<(dollars: number) => void> {
    const isCovered = () => run.hasStarted && run.spent + run.underWay + mostDollars <= held;
    const outcome = await serially(async () => {
      if (isClosed) throw new Error('The run has ended.');
      return (isCovered() ? undefined : await raiseHold(mostDollars)) ?? startTurn(mostDollars);
    });
    if (typeof outcome === 'function') return outcome;
    if (outcome.isSpent || turnsUnderWay.size === 0) throw deferral(outcome, limits, clock.now());
    // The run's own parallel turns may be all that is in the way.
    await Promise.race(turnsUnderWay);
    return reserve(mostDollars);
  }

  return {
    reserve,
    close: () =>
      serially(async () => {
        isClosed = true;
        if (!mayHold) return;
        await updateDocument(store, LEDGERS, id, (stored) =>
          settle(ledgerAt(stored, clock.now()), run.runId, run.spent + run.underWay),
        );
      }),
  };
}

/** Runs in one process write a ledger in turn, so only separate instances ever race for it. */
export function createBudget(limits: DailyLimits, spareDollars: number): (account: Account) => Allowance {
  const queues = new Map<string, Mutex>();
  return (account) => {
    const serially = getOrInsert(queues, ledgerIdOf(account.repositoryId), createMutex);
    return openAllowance(account, limits, spareDollars, serially);
  };
}
