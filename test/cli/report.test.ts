import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { writeReplayReport } from '../../cli/report.ts';
import type { Effect } from '../../shared/core/effect.ts';
import type { RunRecord } from '../../shared/core/run-record.ts';
import { DAY_MS, dayOf, MINUTE_MS } from '../../shared/core/time.ts';
import { fakeTerminal } from '../support/cli.ts';
import { recordOf, sampleRun, storeRuns } from './sample-runs.ts';
import { openDataFolder } from './workspace.ts';

const yesterdayMs = Date.now() - DAY_MS;
const HOSTILE = `</td></script><img src=x onerror="document.title='run'"><script>document.title='run'</script>&amp; "'<!--`;

async function report(runs: RunRecord[], ...args: string[]) {
  const { folder, json } = await openDataFolder();
  await storeRuns(
    folder,
    runs,
    runs.slice(0, 1).map((run) => recordOf(run)),
  );
  return json('report', ...args);
}

const review = (atMs: number, fixed: number) =>
  sampleRun(9, atMs, {
    job: 'review',
    cause: 'pull_request.synchronize',
    plan: { summary: '', verdict: 'COMMENT', effects: [], result: { fixed } },
    changes: [{ type: 'review-posted', key: 'a', reviewId: atMs, inline: true }],
  });

test('counts decisions, spend, reversals and fixed findings, each once', async () => {
  const undo = {
    cause: 'undo',
    isUndo: true,
    job: 'commands',
    changes: [{ type: 'label-removed', label: 'effort/small' }],
  } as const;
  const figures = await report([
    sampleRun(1, yesterdayMs, {
      reversals: ['the label "effort/small" was removed', 'the comment got a thumbs-down'],
    }),
    sampleRun(2, yesterdayMs),
    sampleRun(2, yesterdayMs + MINUTE_MS, { ...undo, changes: [...undo.changes] }),
    sampleRun(3, yesterdayMs, { outcome: 'failed', changes: [] }),
    sampleRun(4, yesterdayMs, { shadow: true, changes: [] }),
    sampleRun(5, yesterdayMs - 40 * DAY_MS),
    review(yesterdayMs, 1),
    review(yesterdayMs + MINUTE_MS, 3),
  ]);
  expect(figures).toMatchObject({
    decisions: 5,
    items: 4,
    judged: 4,
    reversed: 2,
    findingsFixed: 3,
    medianResponseMs: 10_000,
  });
  expect(figures.dollars).toBeCloseTo(0.35);
});

test('findings fixed before the period are not counted again by a review within it', async () => {
  const runs = [review(yesterdayMs - 40 * DAY_MS, 2), review(yesterdayMs, 3)];
  expect((await report(runs)).findingsFixed).toBe(1);
});

test('money spent on runs that all failed is not shown as no model used', async () => {
  const { file } = await report([sampleRun(1, yesterdayMs, { outcome: 'failed', changes: [] })]);
  expect(readFileSync(file, 'utf8')).toMatch(/\$0\.05<\/b><small>on runs that did not finish/);
});

test('takes a repository, and a period that includes its last day', async () => {
  const runs = [
    sampleRun(1, yesterdayMs),
    sampleRun(2, yesterdayMs - DAY_MS),
    sampleRun(3, yesterdayMs, { repository: 'acme/other' }),
  ];
  const day = dayOf(yesterdayMs);
  expect((await report(runs, 'acme/widgets', '--since', day, '--until', day)).decisions).toBe(1);
});

test.each([
  [['--out', 'missing/report.html'], 'Cannot write missing/report.html'],
  [['--since', '2027-02-01', '--until', '2027-01-01'], 'must start before it ends'],
  [['--days', '0'], 'whole number'],
])('refuses %j', async (args, message) => {
  const { cli } = await openDataFolder();
  expect(await cli('report', ...args)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(message),
  });
});

const executablePath =
  process.env.CHROMIUM_PATH ??
  (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => ['chromium', 'google-chrome'].map((name) => join(folder, name)))
    .find(existsSync);

describe.skipIf(!executablePath)('in Chromium (install it, or set CHROMIUM_PATH)', () => {
  let browser: Browser;
  let sharedPage: Page;
  beforeAll(async () => {
    // No name resolves, so neither the page nor the browser can reach anything.
    const args = ['--host-resolver-rules=MAP * ~NOTFOUND'];
    browser = await (await import('playwright-core')).chromium.launch({ executablePath, args });
    sharedPage = await browser.newPage();
  });
  afterAll(() => browser.close());

  /** Fails the test on any request, script error or breach of the page's policy. */
  async function visit(file: string, page = sharedPage) {
    const url = pathToFileURL(file).href;
    const trouble: string[] = [];
    page.on('request', (request) => request.url().split('#')[0] !== url && trouble.push(request.url()));
    page.on('pageerror', (error) => trouble.push(error.message));
    page.on('console', (message) => trouble.push(message.text()));
    onTestFinished(() => {
      page.removeAllListeners();
      expect(trouble).toEqual([]);
    });
    await page.goto(url);
    return page;
  }

  test("a stranger's markup stays text, and fits a phone, in light and dark", async () => {
    const title = HOSTILE + 'x'.repeat(150);
    const effects: Effect[] = [{ type: 'comment', key: 'a', body: HOSTILE, mode: 'once' }];
    const plan = { summary: '', verdict: 'a"><i>', effects };
    const { file } = await report([
      sampleRun(1, yesterdayMs, { title, shadow: true, summary: HOSTILE, plan, reversals: [HOSTILE] }),
    ]);
    // Without the policy, so that the escaping alone is on trial.
    const page = await visit(
      file,
      await browser.newPage({ bypassCSP: true, viewport: { width: 360, height: 700 }, colorScheme: 'dark' }),
    );

    expect(await page.locator('.item bdi').textContent()).toBe(title);
    await page.click('.why summary');
    expect(await page.locator('.why details').innerText()).toContain(`Would post\n${HOSTILE}`);
    expect(await page.locator('img, script').count()).toBe(1);
    expect(await page.title()).toBe('Repokeeper: acme/widgets');
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
    const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
    expect(await background()).toBe('rgb(14, 17, 22)');
    await page.emulateMedia({ colorScheme: 'light' });
    expect(await background()).toBe('rgb(245, 246, 248)');
  });

  test('10,000 runs can be searched, filtered and paged by keyboard', async () => {
    const runs = Array.from({ length: 10_000 }, (_, index) =>
      sampleRun(
        index + 1,
        yesterdayMs - index * 4 * MINUTE_MS,
        index % 50 === 0 ? { reversals: ['it was reopened'] } : {},
      ),
    );
    const page = await visit((await report(runs)).file);
    const shown = () => page.evaluate('document.querySelector("#decisions [role=status]").textContent');
    const press = async (...keys: string[]) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    expect(await page.evaluate('document.querySelector(".scores").innerText')).toMatch(
      /10,000[^]*\$500\.00[^]*2\.0%/,
    );
    expect(await shown()).toBe('Showing 15 of 10,000');

    await press('Tab', 'Tab', 'Tab', 'Enter', 'Tab');
    // The year is in every row's date, and in one item's title.
    await page.keyboard.insertText(`number ${new Date(yesterdayMs).getUTCFullYear()}`);
    expect(await shown()).toBe('Showing 1 of 1');
    await press('ControlOrMeta+a', 'Delete', 'Tab', 'Tab', 'Tab', 'r');
    expect(await shown()).toBe('Showing 15 of 200');
    await press(...Array<string>(16).fill('Tab'), 'Enter');
    expect(await shown()).toBe('Showing 115 of 200');
    expect(await page.evaluate('document.activeElement.textContent')).toBe('#751');
  });

  test('an empty report says what to do next', async () => {
    const text = await (await visit((await report([])).file)).locator('body').innerText();
    expect(text).toMatch(/Nothing has run yet[^]*repokeeper doctor/);
    expect(text).not.toMatch(/NaN|undefined|Infinity|Nothing needs/);
  });

  async function twoRepositories() {
    const gem = { repository: 'acme/gem', repositoryId: 2 };
    const runs = [
      ...Array.from({ length: 30 }, (_, index) => sampleRun(index + 1, yesterdayMs - DAY_MS)),
      ...[1, 10, 11].map((number) => sampleRun(number, yesterdayMs, gem)),
    ];
    const records = runs.map((run) => {
      const kind = run.repositoryId === 2 && run.number === 11 ? 'vulnerability' : 'unanswered';
      return recordOf(run, { attention: { kind, reason: kind, sinceMs: run.startedAtMs } });
    });
    const { folder, json } = await openDataFolder();
    await storeRuns(folder, runs, records);
    return (await json('report')).file as string;
  }

  test.each([1280, 360])('a new vulnerability is on the first screen, %i px wide', async (width) => {
    const page = await visit(
      await twoRepositories(),
      await browser.newPage({ viewport: { width, height: 700 } }),
    );
    const first = page.locator('tbody tr').first();
    expect(await first.innerText()).toMatch(/acme\/gem#11[^]*vulnerability/);
    const { y, height } = (await first.boundingBox())!;
    expect(y + height).toBeLessThan(700);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(width);
  });

  test('the repository filter governs the whole page, and filters survive Back', async () => {
    const page = await visit(await twoRepositories());
    const visible = (selector: string) => page.locator(`${selector}:visible`).allInnerTexts();
    await page.fill('#decisions input', 'acme/gem#1');
    expect(await visible('#decisions .item a')).toEqual(['acme/gem#1']);
    await page.selectOption('#repository', 'acme/gem');
    await page.click('nav a[href="#decisions"]');
    await page.goto('about:blank');
    await page.goBack();

    expect(await visible('#decisions .item a')).toEqual(['acme/gem#1']);
    expect(await visible('#inbox .item a')).toEqual(['acme/gem#11', 'acme/gem#1', 'acme/gem#10']);
    expect(await visible('.scores')).toEqual([expect.stringMatching(/on 3 items[^]*\$0\.15/)]);
    expect(await visible('.legend')).toEqual(['triage 3', 'triage $0.15', 'triage 3']);
  });

  test('a replay leads with the real reports that would have been closed', async () => {
    const file = await writeReplayReport(fakeTerminal().terminal, 'replay.html', {
      repository: 'acme/widgets',
      serverUrl: 'https://github.com',
      runs: [1, 2].map((number) =>
        sampleRun(number, yesterdayMs - number * 400 * DAY_MS, {
          shadow: true,
          reversals: number === 1 ? ['it was fixed'] : [],
        }),
      ),
      scores: [{ label: 'Fix in top 5', value: '80%' }],
      wouldHaveClosed: [{ number: 1, title: HOSTILE, reason: 'It was judged spam.' }],
    });
    const page = await visit(file);
    expect(await page.locator('.card').first().innerText()).toMatch(/would have been closed[^]*judged spam/);
    expect(await page.locator('.rates').innerText()).toContain('1 of 2');
  });
});
