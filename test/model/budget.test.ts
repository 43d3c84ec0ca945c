import { describe, expect, test } from 'vitest';
import { readDocuments } from '../../shared/core/documents.ts';
import { DeferredError } from '../../shared/core/errors.ts';
import type { Account, Environment, Store } from '../../shared/core/ports.ts';
import { HOUR_MS, MINUTE_MS } from '../../shared/core/time.ts';
import { LEDGER_COUNT, LEDGER_IDS, LEDGERS, ledgerAt, spentBy } from '../../shared/model/ledger.ts';
import { startApp } from '../support/app.ts';
import { virtualClock } from '../support/clock.ts';
import { reply, scriptedModel } from '../support/model/index.ts';
import { STORES } from '../support/stores.ts';
import { BUG_REPORT, TRIAGE_FILES, triageAnswers } from '../support/triage-answers.ts';
import { BUG, CLASSIFY, HURRY, ISSUE, memoryStore, open } from './stages.ts';

/** Every turn costs the most that it can, which is the hardest case for the bound. */
const TURN_DOLLARS = 0.125;
const PRICES = { REPOKEEPER_MODEL_PRICE: '0/0/125', REPOKEEPER_MODEL_MAX_OUTPUT_TOKENS: '1000' };

/** Each call is another instance: they share nothing but the store. */
function instance(env: Environment, delayMs = 0) {
  const classify = reply.costing({ outputTokens: 1000 }, reply.after(delayMs, BUG));
  return scriptedModel({ classify }, { ...PRICES, ...env });
}

function accounts(store: Store) {
  const clock = virtualClock('2027-03-01T18:00:00Z');
  const account = (number: number, more: Partial<Account> = {}) => ({
    store,
    clock,
    repositoryId: 1,
    number,
    author: `reporter-${number}`,
    ...more,
  });
  async function spent() {
    const ledgers = await readDocuments(store, LEDGERS, LEDGER_IDS);
    return spentBy(
      ledgers.map((ledger) => ledgerAt(ledger, clock.now())),
      'overall',
    );
  }
  return { clock, account, spent };
}

/** Gives the deferral that ended the job, if one did. */
async function runJob(source: ReturnType<typeof instance>, account: Account, stages = 1) {
  const model = open(source, account);
  try {
    for (let stage = 0; stage < stages; stage++) await model.run(CLASSIFY, ISSUE);
    return undefined;
  } catch (error) {
    if (error instanceof DeferredError) return error;
    throw error;
  } finally {
    await model.close();
  }
}

for (const { name, isMissing, open: openStore } of STORES) {
  describe.skipIf(isMissing)(`50 concurrent jobs on ${name}`, () => {
    // A grant is one turn, and two more to spare.
    test.each([
      [
        "a repository's limit by at most one turn",
        'REPOKEEPER_DAILY_DOLLARS_PER_REPOSITORY',
        1,
        TURN_DOLLARS,
      ],
      [
        'the overall limit by at most one grant a ledger',
        'REPOKEEPER_DAILY_DOLLARS',
        50,
        LEDGER_COUNT * 3 * TURN_DOLLARS,
      ],
    ])('pass %s', async (_bound, variable, repositories, bound) => {
      const { account, spent } = accounts(await openStore());
      // The emulator takes half a minute over 50 instances that all want one document.
      const count = name === 'SQLite' ? 50 : Number(process.env.BUDGET_INSTANCES ?? 2);
      const sources = Array.from({ length: count }, () => instance({ [variable]: '2.05' }, 20));
      const jobs = Array.from({ length: 50 / count }, () => sources).flat();

      const endings = await Promise.all(
        jobs.map((source, index) =>
          runJob(source, account(index + 1, { repositoryId: 1 + (index % repositories) }), 3),
        ),
      );

      const paid = sources.reduce((sum, { turns }) => sum + turns * TURN_DOLLARS, 0);
      if (process.env.BUDGET_INSTANCES) console.log(`${name}, ${variable}: $${paid}`);
      expect(paid).toBeGreaterThan(1);
      expect(paid).toBeLessThanOrEqual(2.05 + bound);
      expect(await spent()).toBe(paid);
      expect(new Set(endings.map((ending) => ending?.reason))).toContain('budget');
    });
  });
}

test('a spent limit names its setting and holds until the next UTC day', async () => {
  const { account, clock } = accounts(await memoryStore());
  const source = instance({ REPOKEEPER_DAILY_DOLLARS_PER_REPOSITORY: '0.1' });
  expect(await runJob(source, account(1))).toBeUndefined();
  expect(await runJob(source, account(2))).toMatchObject({
    message: expect.stringContaining(
      '$0.1 for this repository (REPOKEEPER_DAILY_DOLLARS_PER_REPOSITORY) is spent',
    ),
    retryAfterMs: 6 * HOUR_MS,
  });
  expect(await runJob(source, account(2, { repositoryId: 1 + LEDGER_COUNT }))).toBeUndefined();
  clock.advance(6 * HOUR_MS);
  expect(await runJob(source, account(2))).toBeUndefined();
});

test("by default one account, over many repositories, cannot spend everyone's day", async () => {
  const { account, spent } = accounts(await memoryStore());
  const source = instance({});
  for (let number = 1; number <= 40; number++) {
    await runJob(
      source,
      account(number, { repositoryId: number, author: number % 2 ? 'bystander' : 'Bystander' }),
    );
  }
  expect(await spent()).toBe(3);
  expect(await runJob(source, account(41))).toBeUndefined();
});

test('a turn that we abort is charged the most that it could have cost', async () => {
  const { account, spent } = accounts(await memoryStore());
  const model = open(scriptedModel({ hurry: reply.after(30_000, BUG) }, PRICES), account(1));
  await expect(model.run(HURRY, ISSUE)).rejects.toThrow('did not finish');
  await model.close();
  expect(await spent()).toBe(TURN_DOLLARS);
  expect(model.usage().turns).toBe(1);
});

test("an item's limit lets a started run finish and refuses the next", async () => {
  const { account } = accounts(await memoryStore());
  const source = instance({ REPOKEEPER_DAILY_DOLLARS_PER_ITEM: '0.2' });
  expect(await runJob(source, account(1), 4)).toBeUndefined();
  expect((await runJob(source, account(1)))?.message).toContain('for this item');
});

test('money that is only held means a short wait, and what a dead worker held counts as spent', async () => {
  const { account, clock, spent } = accounts(await memoryStore());
  const source = instance({ REPOKEEPER_DAILY_DOLLARS: '0.1' });
  await open(source, account(1)).run(CLASSIFY, ISSUE);
  expect((await runJob(source, account(2)))?.retryAfterMs).toBe(MINUTE_MS);
  clock.advance(HOUR_MS);
  expect((await runJob(source, account(2)))?.retryAfterMs).toBe(5 * HOUR_MS);
  expect(await spent()).toBe(TURN_DOLLARS);
});

test("a run's parallel stages wait for each other when there is no room for all at once", async () => {
  const { account } = accounts(await memoryStore());
  const source = scriptedModel(
    { classify: reply.after(5, BUG) },
    { ...PRICES, REPOKEEPER_DAILY_DOLLARS: '0.1' },
  );
  const model = open(source, account(1));
  expect(await Promise.all([1, 2, 3].map(() => model.run(CLASSIFY, ISSUE)))).toEqual([BUG, BUG, BUG]);
  expect(source.serialTurns).toBe(3);
});

test('a whole triage costs the budget two reads and two writes of a remote store', async () => {
  const store = await memoryStore();
  const calls: string[] = [];
  const counted: Store = {
    ...store,
    isLocal: false,
    get: (collection, ids) => (calls.push(`get ${collection}`), store.get(collection, ids)),
    put: (collection, ...rest) => (calls.push(`put ${collection}`), store.put(collection, ...rest)),
  };
  const model = scriptedModel(triageAnswers());
  const app = await startApp({ model, files: TRIAGE_FILES, only: ['triage'], store: counted });
  app.github.openIssue(BUG_REPORT);
  await app.settle();
  expect(model.turns).toBe(4);
  expect(calls.filter((call) => call.endsWith('budgets'))).toEqual([
    'get budgets',
    'put budgets',
    'get budgets',
    'put budgets',
  ]);
});

test('an issue past the limit is put off, not dropped, and triaged the next day', async () => {
  const { quality, ...rest } = triageAnswers();
  const script = { ...rest, quality: reply.costing({ inputTokens: 1_000_000 }, quality) };
  const model = scriptedModel(script, { REPOKEEPER_DAILY_DOLLARS: '0.25' });
  const app = await startApp({ model, files: TRIAGE_FILES, only: ['triage'], start: '2027-03-01T18:00:00Z' });
  const issue = app.github.openIssue(BUG_REPORT);
  await app.settle();
  expect((await app.record(issue))?.jobs.triage).toMatchObject({ deferred: 'budget', attempt: { count: 0 } });

  await app.settle({ withinMs: 7 * HOUR_MS });
  expect(app.github.labelsOn(issue)).toContain('ready-for-code');
  expect(model.turns).toBe(4);
});

test('on SQLite, restarts in the middle of a run do not use up the day', async () => {
  const { account, clock } = accounts(await memoryStore());
  const source = scriptedModel({ classify: BUG }, { REPOKEEPER_MODEL: 'gemini-3.8-flash' });
  for (let restart = 0; restart < 4; restart++) await open(source, account(1)).run(CLASSIFY, ISSUE);
  clock.advance(HOUR_MS);
  expect(await runJob(source, account(1))).toBeUndefined();
});

test('what was spent while the clock was a year ahead does not count against the days in between', () => {
  const nowMs = Date.parse('2027-03-01T23:59:59Z');
  const spentOn = (day: string) => ledgerAt({ day, spent: { overall: 25 }, holds: {} }, nowMs).spent;
  expect([spentOn('2028-03-01'), spentOn('2027-03-02')]).toEqual([{}, { overall: 25 }]);
});
