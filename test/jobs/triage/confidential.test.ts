import { expect, test } from 'vitest';
import { hasSecurityLabel } from '../../../shared/core/subject.ts';
import { DAY_MS } from '../../../shared/core/time.ts';
import { explorerAnswer, qualityAnswer } from '../../support/triage-answers.ts';
import { startTriage } from './setup.ts';

type App = Awaited<ReturnType<typeof startTriage>>;

test.each([
  ['is open', () => {}, ['needs-human', 'security']],
  ['was closed', (app: App) => app.github.closeItem(1), ['security']],
  ['is no longer triaged', (app: App) => app.configure({ triage: { enabled: false } }), ['security']],
])('a security label on an issue that %s withdraws the analysis at once', async (_state, arrange, labels) => {
  const app = await startTriage({}, { only: ['triage', 'commands'] });
  const issue = await app.open();
  await app.say(issue, '/repokeeper explain', 'maintainer');
  expect(app.ourComments(issue)).toHaveLength(2);
  arrange(app);
  const { turns } = app.model;

  app.github.addLabel(issue, 'security');
  await app.settle();
  expect([app.labels(issue), app.ourComments(issue)]).toEqual([labels, []]);

  await app.say(issue, '/repokeeper explain', 'maintainer');
  await app.say(issue, '/repokeeper triage', 'maintainer');
  expect(app.ourComments(issue).join()).not.toMatch(/price/i);
  expect(app.model.turns).toBe(turns);
});

test('a security label also withdraws the analysis of an issue that waits for a maintainer', async () => {
  const app = await startTriage({ code_explorer: explorerAnswer({ outcome: 'not_found' }) });
  const issue = await app.open();
  expect(app.ourComments(issue)).toHaveLength(1);
  app.github.addLabel(issue, 'type: security');
  await app.settle();

  expect(app.ourComments(issue)).toEqual([]);
});

test('a security label withdraws the analysis although the issue is locked at the same time', async () => {
  const app = await startTriage();
  const issue = await app.open();
  app.github.addLabel(issue, 'security');
  app.github.lock(issue);
  await app.settle();

  expect([app.labels(issue), app.ourComments(issue)]).toEqual([['security'], []]);
});

test('a security label is known however the project spells it', () => {
  const marks = ['type-security', '🔒 Security', 'security: high', 'Security issue', 'has_CVE'];
  const others = ['not-a-security-issue', 'non-security', 'insecurity', 'bug'];
  expect([...marks, ...others].filter((label) => hasSecurityLabel([label]))).toEqual(marks);
});

test('a security label counts although our own account set it, and on a blank issue', async () => {
  const app = await startTriage();
  const issues = [
    app.github.openIssue({ title: 'A comma in a price' }),
    app.github.openIssue({ title: '[Bug]:' }),
  ];
  for (const issue of issues) app.github.addLabel(issue, 'security', app.github.botLogin);
  await app.settle();

  expect(issues.map(app.labels)).toEqual(issues.map(() => ['needs-human', 'security']));
  expect([issues.flatMap(app.ourComments), app.model.turns]).toEqual([[], 0]);
});

test('the chat hears of a vulnerability once, without its title, whether the model or a person found it', async () => {
  const app = await startTriage();
  const labelled = await app.open();
  app.github.addLabel(labelled, 'security');
  app.answer({ quality: qualityAnswer('OK', { vulnerability: true }) });
  const found = await app.open();
  for (const issue of [labelled, found]) await app.edit(issue, 'More on the price.');

  const effects = (await app.runs()).flatMap(({ plan }) => plan?.effects ?? []);
  const messages = effects.flatMap((one) =>
    one.type === 'dispatch' && one.channel === 'chat' ? [one.payload] : [],
  );
  expect(messages.map(({ number }) => number)).toEqual(expect.arrayContaining([1, 2]));
  expect(messages).toHaveLength(2);
  expect(JSON.stringify(messages)).not.toMatch(/price|https?:/i);
});

test('once a mistaken security label is off, a command brings the analysis back', async () => {
  const app = await startTriage({}, { only: ['triage', 'commands'] });
  const issue = await app.open({ labels: ['security'] });
  app.github.removeLabel(issue, 'security');
  await app.settle();
  expect(app.ourComments(issue)).toEqual([]);

  await app.say(issue, '/repokeeper triage', 'maintainer');

  expect(app.labels(issue)).toEqual(['effort/small', 'ready-for-code']);
});

test.each([
  'Heap buffer overflow in parsePrice',
  '[Security] parsePrice',
  'Podatność w parsePrice',
  'parsePrice reads past its input',
])('with no model, %j gets no public list of files', async (title) => {
  const app = await startTriage({}, { model: undefined, only: ['triage', 'commands'] });
  const issue = await app.open({ title });
  expect(app.ourComments(issue)).toEqual([]);

  await app.say(issue, '/repokeeper explain', 'maintainer');
  expect(app.ourComments(issue).join()).not.toContain('price.ts');
});

test.each([
  'CVE-2027-12345 in parsePrice',
  '[Security] parsePrice',
  '[Bug]: [Security] parsePrice',
  'Security issue - parsePrice',
])('no model overrules %j', async (title) => {
  const app = await startTriage({ quality: qualityAnswer('NEEDS_INFO', { vulnerability: false }) });
  const issue = await app.open({ title });

  expect([app.labels(issue), app.ourComments(issue)]).toEqual([['needs-human'], []]);
});

test.each(['SPAM', 'NEEDS_INFO'] as const)(
  'a report of an attack that the model calls %s is never closed',
  async (quality) => {
    const app = await startTriage(
      { quality: qualityAnswer(quality) },
      { only: ['triage', 'stale', 'stale-scan'] },
    );
    const issue = await app.open({ title: 'Use-after-free in the cart', body: '' });
    for (let round = 0; round < 3; round++) {
      app.clock.advance(40 * DAY_MS);
      await app.runSchedule('stale');
    }

    expect(issue.state).toBe('open');
  },
);

test.each([
  ['has a security label', { labels: ['security'] }],
  ['only waits for a maintainer', { labels: ['needs-human'] }],
  ['speaks of an attack', { body: 'An attacker can set any price with a thousands separator.' }],
])('with an empty store, an earlier issue that %s reaches no prompt and no comment', async (_how, fields) => {
  const duplicates = { verdicts: [{ number: 1, verdict: 'duplicate', reason: 'The same.' }] };
  const app = await startTriage({ duplicates }, { only: ['triage', 'duplicates'] });
  app.github.openIssue({ title: 'parsePrice and a thousands separator: free goods', ...fields });
  app.github.takeEvents();
  const issue = await app.open();

  expect(app.ourComments(issue)).toEqual([expect.stringContaining('Likely cause')]);
  expect(app.model.requests.map(({ prompt }) => prompt).join()).not.toContain('free goods');
});
