import { expect, test } from 'vitest';
import { adoptLabels } from '../../../shared/config/labels.ts';
import { parseConfig } from '../../support/config.ts';
import { DEFAULT_CONFIG } from '../../../shared/config/schema.ts';
import { DAY_MS } from '../../../shared/core/time.ts';
import type { AppOptions } from '../../support/app.ts';
import { BUG_REPORT, qualityAnswer } from '../../support/triage-answers.ts';
import { startTriage } from './setup.ts';

const THEIRS = [
  'kind/bug',
  'kind/enhancement',
  'status/need-information',
  'status/need-triage',
  'Effort: Small',
  { name: 'area/cli', description: 'The command line' },
  'area/core',
  'priority/p1',
  'priority/p2',
  'release/deploy',
  'area/security',
];
const ALLOWED = {
  triage: { allowedLabels: ['area/*', 'priority/*'], needsTriageLabel: 'status/need-triage' },
};
const NO_HAND_OFF = { labels: { readyForCode: false } };

function start(labels: string[], config: object = {}, options: AppOptions = {}) {
  const script = { quality: qualityAnswer('OK', { labels }) };
  return startTriage(script, {
    repository: { labels: THEIRS },
    config: { ...NO_HAND_OFF, ...config },
    ...options,
  });
}

test("the repository's own labels stand in for ours, and none is created", async () => {
  const app = await start([]);
  const bug = await app.open();
  app.answer({ quality: qualityAnswer('FEATURE') });
  const feature = await app.open();
  app.answer({ quality: qualityAnswer('NEEDS_INFO') });
  const vague = await app.open();

  expect([bug, feature, vague].map(app.labels)).toEqual([
    ['Effort: Small', 'kind/bug'],
    ['kind/enhancement'],
    ['status/need-information'],
  ]);
  expect(app.github.repository.labels).toHaveLength(THEIRS.length);
});

test.each([
  ['priority-low', 'priority-high'],
  ['low priority', 'high priority'],
])("a maintainer's %s is not joined by %s", async (theirs, proposed) => {
  const repository = { labels: [theirs, proposed, 'area-cli', 'area-core'] };
  const config = { triage: { allowedLabels: ['*priority*', 'area-*'] } };
  const app = await start([proposed, 'area-cli', 'area-core'], config, { repository });
  const issue = app.github.openIssue(BUG_REPORT);
  app.github.addLabel(issue, theirs);
  await app.settle();

  expect(app.labels(issue)).toEqual(['area-cli', 'effort/small', theirs]);
});

test('many areas do not crowd out the priorities', async () => {
  const areas = Array.from({ length: 85 }, (_, index) => `area/a${index}`);
  const app = await start(['priority/p1'], ALLOWED, { repository: { labels: [...areas, 'priority/p1'] } });

  expect(app.labels(await app.open())).toContain('priority/p1');
});

test('an unanswered question is closed under the adopted label too', async () => {
  const app = await start([], {}, { only: ['triage', 'stale', 'stale-scan'] });
  app.answer({ quality: qualityAnswer('NEEDS_INFO') });
  const issue = await app.open();
  for (let round = 0; round < 3; round++) {
    app.clock.advance(40 * DAY_MS);
    await app.runSchedule('stale');
  }

  expect(issue.state).toBe('closed');
});

test.each([
  ['bug', ['🐛 Bug'], '🐛 Bug'],
  ['bug', ['type: bug'], 'type: bug'],
  ['bug', ['not a bug', 'upstream bug'], 'bug'],
  ['feature', ['enhancement', 'kind/feature'], 'enhancement'],
  ['feature', ['feature flags'], 'enhancement'],
  ['effortSmall', ['size/S'], 'effort/small'],
  ['stale', ['lifecycle/stale'], 'stale'],
  ['needsHuman', ['Needs Human'], 'Needs Human'],
] as const)('for %s among %j it uses %j', (key, existing, name) => {
  expect(adoptLabels(DEFAULT_CONFIG, [...existing]).labels[key]).toBe(name);
});

test('a name that the configuration chose, or turned off, is kept', () => {
  const config = parseConfig('labels:\n  feature: idea\n  bug: false\n');
  expect(adoptLabels(config, ['kind/feature', 'kind/bug']).labels).toMatchObject({
    feature: 'idea',
    bug: '',
  });
});

test('with no allow-list the model can apply no area or priority', async () => {
  const app = await start(['area/cli', 'priority/p1']);
  expect(app.labels(await app.open())).toEqual(['Effort: Small', 'kind/bug']);
});

test('it applies one allowed label of each group, and takes off the needs-triage label', async () => {
  const proposed = ['release/deploy', 'area/security', 'area/new', 'AREA/CLI', 'area/core', 'priority/p1'];
  const app = await start(proposed, ALLOWED);
  const issue = await app.open({ labels: ['status/need-triage'] });

  expect(app.labels(issue)).toEqual(['Effort: Small', 'area/cli', 'kind/bug', 'priority/p1']);
  expect(app.model.requests[0]?.system).toContain('"area/cli": The command line');
  expect(app.model.requests[0]?.system).not.toMatch(/release\/deploy|area\/security/);
});

test("a person's kind, priority and renewed needs-triage stay, and our outdated area goes", async () => {
  const app = await start(['area/cli', 'priority/p1'], ALLOWED);
  const issue = await app.open({ labels: ['priority/p2', 'kind/enhancement', 'status/need-triage'] });
  app.github.addLabel(issue, 'status/need-triage');
  app.answer({ quality: qualityAnswer('OK', { labels: ['area/core', 'priority/p1'] }) });
  await app.edit(issue, 'It is in the core.');

  expect(app.labels(issue)).toEqual([
    'Effort: Small',
    'area/core',
    'kind/enhancement',
    'priority/p2',
    'status/need-triage',
  ]);
});

test('spam gets no area, and keeps its needs-triage label', async () => {
  const app = await start([], ALLOWED);
  app.answer({ quality: qualityAnswer('SPAM', { labels: ['area/cli'] }) });
  expect(app.labels(await app.open({ labels: ['status/need-triage'] }))).toEqual([
    'auto-close',
    'status/need-triage',
  ]);
});

test('with every label off none is written, no closing is announced, and the event still goes out', async () => {
  const labels = Object.fromEntries(Object.keys(DEFAULT_CONFIG.labels).map((key) => [key, false]));
  const app = await start([], { labels });
  await app.open();
  app.answer({ quality: qualityAnswer('SPAM') });
  const spam = await app.open();
  app.answer({ quality: 'No JSON.' });
  const failed = await app.open();

  expect(app.github.writes.filter(({ operation }) => operation.includes('label'))).toEqual([]);
  expect([app.ourComments(spam), await app.state(failed), await app.handOffs()]).toEqual([
    [],
    'NEEDS_HUMAN',
    1,
  ]);
});

test.each([
  ['OK', 'kind/docs'],
  ['FEATURE', 'kind/bug'],
] as const)('the verdict %s adds no second kind where a maintainer set %s', async (quality, label) => {
  const app = await start([]);
  app.answer({ quality: qualityAnswer(quality) });
  const issue = app.github.openIssue({ title: 'The price is wrong', body: 'It shows 12 for 1,200.' });
  app.github.addLabel(issue, label);
  await app.settle();

  expect(app.labels(issue).filter((name) => name.startsWith('kind/'))).toEqual([label]);
});

test("GitHub's default kinds and the repository's own are one group", async () => {
  const repository = { labels: ['bug', 'enhancement', 'kind/bug'] };
  const app = await start(['kind/bug'], { triage: { allowedLabels: ['kind/*'] } }, { repository });
  expect(app.labels(await app.open())).toEqual(['effort/small', 'kind/bug']);

  app.answer({ quality: qualityAnswer('FEATURE') });
  const issue = app.github.openIssue({ title: 'Show prices in euros' });
  app.github.addLabel(issue, 'kind/bug');
  await app.settle();
  expect(app.labels(issue)).toEqual(['kind/bug']);
});

test.each([
  ['a workflow adds while we think goes', 'github-actions[bot]', undefined, false],
  ['a workflow adds just after we finish goes', 'github-actions[bot]', 1000, false],
  ['a workflow adds days later stays', 'github-actions[bot]', 2 * DAY_MS, true],
  ['a maintainer adds stays', 'maintainer', 1000, true],
])('a needs-triage label that %s', async (_what, by, afterMs, stays) => {
  const app = await start([], ALLOWED, { only: ['triage', 'sweep'] });
  const addLabel = () => app.github.addLabel(1, 'status/need-triage', by);
  app.answer({
    quality() {
      if (afterMs === undefined) addLabel();
      return qualityAnswer('OK');
    },
  });
  const issue = await app.open();
  if (afterMs !== undefined) {
    app.clock.advance(afterMs);
    addLabel();
  }
  await app.runSchedule('sweep');

  expect(app.labels(issue).includes('status/need-triage')).toBe(stays);
  expect(app.model.requestsFor('quality')).toHaveLength(1);
});
