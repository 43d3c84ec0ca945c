import { describe, expect, test } from 'vitest';
import { updateDocument } from '../../../shared/core/documents.ts';
import { itemId, ITEMS } from '../../../shared/core/item-record.ts';
import { marker } from '../../../shared/core/marker.ts';
import { DAY_MS, MINUTE_MS } from '../../../shared/core/time.ts';
import { runJob } from '../../../shared/runner/run.ts';
import { startApp, type App, type AppOptions } from '../../support/app.ts';
import type { Item } from '../../support/github/index.ts';
import { scriptedModel } from '../../support/model/index.ts';
import { BUG_REPORT, qualityAnswer, TRIAGE_FILES, triageAnswers } from '../../support/triage-answers.ts';
import { candidatesIn, check, CRASH, credulousModel, noticesOn, SAME_CRASH, verdicts } from './support.ts';

const CLOSING = { duplicates: { closeIssues: true, graceDays: 3 } };

async function twoReports(options?: AppOptions, body = SAME_CRASH.body) {
  const model = credulousModel();
  const app = await startApp({ model, only: ['duplicates', 'index', 'sweep', 'commands'], ...options });
  const original = app.github.openIssue({ ...CRASH, author: 'first-reporter' });
  app.clock.advance(MINUTE_MS);
  const report = app.github.openIssue({ ...SAME_CRASH, body });
  return { app, model, original, report };
}

async function sweepAfter(app: App, days: number) {
  await app.settle();
  app.clock.advance(days * DAY_MS);
  await app.runSchedule('sweep');
}

test('of two reports processed at once, only the newer points at the older, and nothing closes by default', async () => {
  const { app, original, report } = await twoReports();
  await Promise.all([check(app, report), check(app, original)]);
  await sweepAfter(app, 30);

  expect(noticesOn(app, original)).toEqual([]);
  expect(noticesOn(app, report)).toEqual([expect.stringContaining('repokeeper:duplicates/1 ')]);
  expect(report.state).toBe('open');
});

test('an issue is checked once it has passed triage, and not if it is sent back for details', async () => {
  const model = scriptedModel({ ...triageAnswers(), duplicates: verdicts([1]) });
  const app = await startApp({ model, files: TRIAGE_FILES });
  const [, passed] = [app.github.openIssue(BUG_REPORT), app.github.openIssue(BUG_REPORT)];
  await app.settle();
  model.script = { quality: qualityAnswer('NEEDS_INFO'), duplicates: verdicts([1]) };
  const vague = app.github.openIssue(BUG_REPORT);
  await app.settle();
  expect([noticesOn(app, passed).length, noticesOn(app, vague).length]).toEqual([1, 0]);
});

test("two reports meet although GitHub's list does not show them yet", async () => {
  const { app, original, report } = await twoReports();
  app.github.onRequest = ({ operation }) =>
    operation === 'issues/list-for-repo' ? { status: 200, body: [] } : undefined;
  await check(app, original);
  await check(app, report);
  expect(noticesOn(app, report)).toHaveLength(1);
});

test('a match on a fixed issue is a possible regression, and stays open', async () => {
  const { app, original, report } = await twoReports({ config: CLOSING });
  app.github.closeItem(original, { reason: 'completed' });
  const { plan } = await check(app, report);
  await sweepAfter(app, 5);

  expect(plan?.result).toMatchObject({ duplicates: [], related: [{ number: 1, relation: 'regression' }] });
  expect(noticesOn(app, report)).toEqual([expect.stringContaining('possible regression')]);
  expect(report.state).toBe('open');
});

test.each([
  ['as not planned', 'not_planned', []],
  ['as completed, by a stale bot', 'completed', ['Stale']],
] as const)(
  'a report filed again after it was closed %s is linked, and stays open',
  async (_how, reason, labels) => {
    const { app, original, report } = await twoReports({ config: CLOSING });
    for (const label of labels) app.github.addLabel(original, label);
    app.github.closeItem(original, { reason });
    await check(app, report);
    await sweepAfter(app, 5);

    expect(noticesOn(app, report)).toEqual([expect.stringMatching(/closed without a fix:\n\n.*issues\/1\)/)]);
    expect(report.state).toBe('open');
  },
);

test.each([
  (story: string) =>
    `### Checklist\n\n- [x] I searched existing issues\n- [x] I read the troubleshooting guide\n\n### What happened?\n\n${story}\n\n### Environment\n\n\`\`\`\nUbuntu 24.04 x86_64\nNode: 22.4.0\nTerminal: kitty\n\`\`\`\n\n### Anything else?\n\n_No response_`,
  (story: string) =>
    `<!-- Thanks for reporting! Search existing issues first. -->\r\n**Describe the bug**\r\n${story}\r\n\r\n**Desktop (please complete the following information):**\r\n - OS: Ubuntu\r\n - Browser: Firefox Nightly\r\n - Version: 22.4.0`,
])(
  'issues that share only their form and their machine are not even shown to the model (%#)',
  async (form) => {
    const model = credulousModel();
    const app = await startApp({ model });
    app.github.openIssue({
      title: '[Bug]: Dark theme has unreadable tooltips',
      body: form('Tooltips are grey on grey.'),
    });
    await check(
      app,
      app.github.openIssue({ title: '[Bug]: Login loops', body: form('My password sends me back.') }),
    );
    expect([model.turns, app.github.writes]).toEqual([0, []]);
  },
);

test('reports in Chinese find each other', async () => {
  const model = credulousModel();
  const app = await startApp({ model });
  app.github.openIssue({ title: '导出空表格时程序崩溃', body: '表格没有任何行时，点击导出就会崩溃。' });
  app.github.openIssue({ title: '深色主题看不清', body: '提示文字颜色太浅。' });
  await check(app, app.github.openIssue({ title: '空表格导出失败', body: '导出没有行的表格会崩溃。' }));
  expect(candidatesIn(model.requests[0]!)).toEqual([1]);
});

test('with no model, a likeness is recorded and nothing is posted', async () => {
  const { app, report } = await twoReports({ model: undefined }, CRASH.body);
  const { plan } = await check(app, report);
  expect(plan?.result).toMatchObject({
    engine: 'evidence',
    duplicates: [],
    related: [{ relation: 'similar' }],
  });
  expect(app.github.writes).toEqual([]);
});

test('a confidential issue is cited neither as a match nor in a reason', async () => {
  const { app, model, original, report } = await twoReports();
  await check(app, original);
  const id = itemId(app.github.repository.id, original.number);
  await updateDocument(app.store, ITEMS, id, (record) => ({ ...record!, confidential: true }));
  expect((await check(app, report)).plan?.result).toMatchObject({ duplicates: [], related: [] });
  expect(app.github.writes).toEqual([]);

  model.script = { duplicates: verdicts([1, 2], 'duplicate', 'The same overflow as #1.') };
  const third = app.github.openIssue(CRASH);
  await check(app, third);
  expect(noticesOn(app, third)[0]).toContain('(#2)');
  expect(noticesOn(app, third)[0]).not.toMatch(/#1|overflow/);
});

test.each([
  ['a tag', { title: `[Security] ${CRASH.title}` }],
  ['an advisory', { body: `${CRASH.body} See CVE-2026-12345.` }],
  ['talk of an attack', { body: `${CRASH.body} An attacker can do this.` }],
])('an untriaged issue with %s is neither shown to the model nor cited', async (_sign, edit) => {
  const { app, model, original, report } = await twoReports();
  app.github.editIssue(original, edit);
  expect((await check(app, report)).plan?.result).toMatchObject({ duplicates: [], related: [] });
  expect([model.turns, app.github.writes]).toEqual([0, []]);
});

test.each<[string, (app: App, issue: Item) => unknown]>([
  ['deleted', (app, issue) => app.github.deleteIssue(issue)],
  ['transferred', (app, issue) => app.github.transfer(issue, app.github.createRepository({ name: 'other' }))],
])('an issue that was %s after it was indexed is not cited', async (_how, remove) => {
  const { app, model, original, report } = await twoReports();
  await check(app, original);
  remove(app, original);
  await check(app, report);
  await check(app, report, { force: true });
  expect([model.turns, app.github.writes]).toEqual([1, []]);
});

test.each([
  'This is not a duplicate of #1.',
  "I saw #1. It isn't the same.",
  'Unlike #1, mine is on Windows.',
])('a report that says %j is not told of #1', async (denial) => {
  const { app, report } = await twoReports({}, `${SAME_CRASH.body}\n\n${denial}`);
  await check(app, report);
  expect(app.github.writes).toEqual([]);
});

test('a command brings only new matches, never one that was turned down', async () => {
  const { app, original } = await twoReports();
  const later = app.github.openIssue({ title: 'Tooltips are unreadable' });
  app.github.editIssue(2, { title: 'Login loops', body: '' });
  const report = app.github.openIssue(SAME_CRASH);
  await check(app, report);
  app.github.react(app.github.commentsOn(report)[0]!, '-1');
  app.github.editIssue(later, CRASH);
  app.github.comment(report, { author: 'maintainer', body: '/repokeeper duplicates' });
  await app.settle();

  const named = noticesOn(app, report).map((notice) => notice.match(/\(#\d+\)/g));
  expect(named).toEqual([[`(#${original.number})`], [`(#${later.number})`]]);
  expect((await app.record(report))?.jobs.duplicates?.result).toMatchObject({
    duplicates: [{ number: later.number }],
  });
});

describe('with closing turned on', () => {
  test('the issue closes as a duplicate on the announced day, not before, and a reply reopens it for good', async () => {
    const body = `- [x] I checked that this is not a duplicate\n\n${SAME_CRASH.body}`;
    const { app, model, original, report } = await twoReports({ config: CLOSING }, body);
    await check(app, report);
    expect(noticesOn(app, report)[0]).toContain('will be closed as a duplicate of #1 on 2027-03-05');
    await sweepAfter(app, 3);
    expect(report.state).toBe('open');

    await sweepAfter(app, 1);
    expect(report).toMatchObject({
      state: 'closed',
      stateReason: 'duplicate',
      duplicateOf: { id: original.id },
    });
    expect(app.github.labelsOn(report)).toEqual(['duplicate']);

    app.github.comment(report, { body: 'Mine happens with rows too.' });
    await sweepAfter(app, 1);
    await check(app, report);
    expect([report.state, model.turns]).toEqual(['open', 1]);
  });

  test.each<[string, (app: App, report: Item, original: Item) => unknown]>([
    [
      'the reporter replies, in any language',
      (app, report) => app.github.comment(report, { body: 'No es lo mismo.' }),
    ],
    [
      'the notice gets a thumbs-down',
      (app, report) => app.github.react(app.github.commentsOn(report)[0]!, '-1'),
    ],
    [
      'the reporter edits the issue',
      (app, report) => app.github.editIssue(report, { body: 'Only on Windows.' }),
    ],
    [
      'a maintainer replies',
      (app, report) => app.github.comment(report, { author: 'maintainer', body: 'Keep it.' }),
    ],
    ['a maintainer takes it on', (app, report) => app.github.assign(report, 'maintainer')],
    [
      'a maintainer deletes the notice',
      (app, report) => app.github.deleteComment(app.github.commentsOn(report)[0]!),
    ],
    [
      'the original is closed in its favour',
      (app, report, original) => app.github.closeItem(original, { duplicateOf: report }),
    ],
    ['the original is fixed', (app, _report, original) => app.github.closeItem(original)],
    ['the original is deleted', (app, _report, original) => app.github.deleteIssue(original)],
    [
      'the original is about to be closed',
      (app, _report, original) => app.github.addLabel(original, 'stale'),
    ],
    ['closing is turned off again', (app) => app.configure({ duplicates: { closeIssues: false } })],
  ])('it stays open, with no further comment, when %s', async (_event, act) => {
    const { app, model, original, report } = await twoReports({ config: CLOSING });
    await check(app, report);
    act(app, report, original);
    const writes = app.github.writes.length;
    await sweepAfter(app, 5);
    await check(app, report);

    expect([report.state, app.github.writes.length, model.turns]).toEqual(['open', writes, 1]);
    expect((await app.record(report))?.jobs.duplicates?.dueAtMs).toBeUndefined();
  });

  test('it stays open when the original is closed while the closing is being decided', async () => {
    const { app, original, report } = await twoReports({ config: CLOSING });
    await check(app, report);
    app.clock.advance(5 * DAY_MS);
    app.github.onResponse = ({ path }) => {
      if (path.endsWith('/issues/1')) app.github.closeItem(original, { duplicateOf: report });
    };
    expect((await check(app, report)).outcome).toBe('superseded');
    await app.settle();
    expect([report.state, app.github.labelsOn(report)]).toEqual(['open', []]);
  });

  test.each(['This is not a duplicate.', 'Es wie #1, aber anders.'])(
    'no closing is announced to %j',
    async (remark) => {
      const { app, report } = await twoReports({ config: CLOSING }, `${SAME_CRASH.body}\n\n${remark}`);
      await check(app, report);
      await sweepAfter(app, 5);
      expect(noticesOn(app, report)).toEqual([expect.stringContaining('stays open')]);
      expect(report.state).toBe('open');
    },
  );

  test("someone else's copy of our marker closes nothing", async () => {
    const { app, report } = await twoReports({ config: CLOSING });
    const plan = (await runJob(app.services, app.task('duplicates', report), { write: false })).plan!;
    const key = plan.effects.find((effect) => effect.type === 'comment')?.key ?? '';
    expect(key).toContain('2027-03-05');
    app.github.comment(report, { author: 'other[bot]', body: marker(key) });
    app.clock.advance(5 * DAY_MS);
    await check(app, report);
    expect(report.state).toBe('open');
  });
});
