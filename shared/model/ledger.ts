/** The day's spending as stored, and the rule that says whether a run may spend more. */
import { readDocuments, type Collection } from '../core/documents.ts';
import type { Store, Account } from '../core/ports.ts';
import { DAY_MS, dayOf } from '../core/time.ts';
import type { DailyLimits } from './settings.ts';

/** Repositories are spread over this many documents, so that no one document takes every write. */
export const LEDGER_COUNT = 8;
export const LEDGER_IDS = Array.from({ length: LEDGER_COUNT }, (_, index) => ledgerIdOf(index));

export function ledgerIdOf(repositoryId: number): string {
  return `ledger-${repositoryId % LEDGER_COUNT}`;
}

/** Keeps a document small on a very busy day. The smallest sums of items and authors are forgotten first. */
const MAX_SUMS = 2000;

export type Scope = keyof DailyLimits;
/** The sum that a run adds to in each scope. */
export type Payer = Partial<Record<Scope, string>>;

/** Money set aside for a run in progress. It covers what the run has already spent. */
export interface Hold {
  payer: Payer;
  dollars: number;
  expiresAtMs: number;
}

export interface Ledger {
  day: string;
  spent: Record<string, number>;
  holds: Record<string, Hold>;
  /** As the last writer had them, so that `status` can show a deployment's own. */
  limits?: DailyLimits;
  limitsAtMs?: number;
}

export const LEDGERS: Collection<Ledger> = {
  name: 'budgets',
  formatVersion: 1,
  keys: ({ day }) => ({ repositoryId: 0, tag: 'ledger', atMs: Date.parse(day) }),
};

export async function readLedgers(store: Store): Promise<Ledger[]> {
  return (await readDocuments(store, LEDGERS, LEDGER_IDS)).filter((ledger) => ledger !== undefined);
}

export function payerOf({ repositoryId, number, author }: Omit<Account, 'store' | 'clock'>): Payer {
  return {
    overall: 'overall',
    repository: `repository:${repositoryId}`,
    ...(author && { author: `author:${author.toLowerCase()}` }),
    ...(number > 0 && { item: `item:${repositoryId}-${number}` }),
  };
}

function trimmed(spent: Ledger['spent']): Ledger['spent'] {
  const minor = Object.entries(spent).filter(([key]) => /^(?:item|author):/.test(key));
  if (minor.length <= MAX_SUMS) return spent;
  const forgotten = new Map(minor.sort(([, first], [, second]) => second - first).slice(MAX_SUMS));
  return Object.fromEntries(Object.entries(spent).filter(([key]) => !forgotten.has(key)));
}

/** Replaces a hold by what the run really spent. Doing it twice changes nothing. */
export function settle(ledger: Ledger, runId: string, dollars: number): Ledger {
  const { [runId]: hold, ...holds } = ledger.holds;
  if (!hold) return ledger;
  const spent = { ...ledger.spent };
  for (const key of Object.values(hold.payer)) spent[key] = (spent[key] ?? 0) + dollars;
  return { ...ledger, spent: trimmed(spent), holds };
}

/** Starts a new day when one has begun. A run that died is taken to have spent all it held. */
export function ledgerAt(stored: Ledger | undefined, nowMs: number): Ledger {
  const day = dayOf(nowMs);
  let ledger: Ledger = { day, spent: {}, holds: {}, ...stored };
  // Another instance may pass midnight first. A later day than that was written while the clock was wrong.
  if (ledger.day < day || ledger.day > dayOf(nowMs + DAY_MS)) ledger = { ...ledger, day, spent: {} };
  for (const [runId, hold] of Object.entries(ledger.holds)) {
    if (hold.expiresAtMs > nowMs) continue;
    ledger = settle(ledger, runId, dayOf(hold.expiresAtMs) === day ? hold.dollars : 0);
  }
  return ledger;
}

export function spentBy(ledgers: Ledger[], key: string): number {
  return ledgers.reduce((sum, ledger) => sum + (ledger.spent[key] ?? 0), 0);
}

export function heldBy(ledgers: Ledger[], key: string, exceptRunId?: string): number {
  return ledgers
    .flatMap((ledger) => Object.entries(ledger.holds))
    .filter(([runId, hold]) => runId !== exceptRunId && Object.values(hold.payer).includes(key))
    .reduce((sum, [, hold]) => sum + hold.dollars, 0);
}

export interface Claim {
  runId: string;
  payer: Payer;
  spent: number;
  /** The most that its turns under way can still cost. */
  underWay: number;
  /** A run that has started may finish, whatever its item or author has spent: stopping it would waste it. */
  hasStarted: boolean;
}

export interface Refusal {
  refusedBy: Scope;
  /** False when only holds are in the way, which end within minutes. */
  isSpent: boolean;
}

/** A turn may start while there is any room at all, so that a small limit still buys something. */
export function roomFor(claim: Claim, ledgers: Ledger[], limits: DailyLimits): { dollars: number } | Refusal {
  const scopes: Scope[] = claim.hasStarted
    ? ['overall', 'repository']
    : ['overall', 'repository', 'author', 'item'];
  const rooms = scopes.flatMap((scope) => {
    const key = claim.payer[scope];
    if (key === undefined) return [];
    const unspent = limits[scope] - spentBy(ledgers, key) - claim.spent;
    return { scope, unspent, free: unspent - claim.underWay - heldBy(ledgers, key, claim.runId) };
  });
  const refusal = rooms.find(({ unspent }) => unspent <= 0) ?? rooms.find(({ free }) => free <= 0);
  if (refusal) return { refusedBy: refusal.scope, isSpent: refusal.unspent <= 0 };
  return { dollars: Math.min(...rooms.map(({ free }) => free)) };
}

export function untilNextDayMs(nowMs: number): number {
  return DAY_MS - (nowMs % DAY_MS);
}
