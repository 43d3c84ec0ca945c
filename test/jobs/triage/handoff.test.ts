import { expect, test } from 'vitest';
import {
  BUG_REPORT,
  explorerAnswer,
  qualityAnswer,
  SOURCE_FILE,
  specAnswer,
} from '../../support/triage-answers.ts';
import { startTriage } from './setup.ts';

test('the event and the folded spec hold the reproduction, lines, related files, test command and conventions', async () => {
  const files = {
    'AGENTS.md': 'Be brief.',
    'web/AGENTS.md': 'No styles.',
    '.github/CONTRIBUTING.md': 'Sign off.',
  };
  const app = await startTriage({}, { files });
  const issue = await app.open();

  const event = (await app.runs())[0]?.plan?.effects.find((effect) => effect.type === 'dispatch');
  expect(event?.payload['handoff']).toEqual({
    reproduction: ['Call parsePrice("1,200").'],
    locations: [
      { path: 'src/price.ts', line: 1, end_line: 3, url: expect.stringMatching(/price\.ts#L1-L3$/) },
    ],
    related_files: ['src/cart.ts'],
    test_command: 'npx vitest run test/price.test.ts',
    conventions: ['AGENTS.md', '.github/CONTRIBUTING.md'],
  });
  expect(app.ourComments(issue)[0]).toMatch(
    /<details>[^]*Call parsePrice[^]*npx vitest run[^]*cart\.ts[^]*AGENTS\.md/,
  );
});

test("a maintainer's plan command gives a feature a spec, which an edit renews; nobody else's does", async () => {
  const app = await startTriage({ quality: qualityAnswer('FEATURE') }, { only: ['triage', 'commands'] });
  const issue = await app.open({ title: 'Accept separators in parsePrice' });
  await app.say(issue, '/repokeeper plan');
  await app.edit(issue, 'Commas, at least.');
  expect(app.model.requestsFor('code_explorer')).toEqual([]);

  await app.say(issue, '/repokeeper plan', 'maintainer');
  await app.edit(issue, 'Commas and spaces.');

  expect(app.labels(issue)).toEqual(['effort/small', 'enhancement', 'ready-for-code']);
  expect(app.ourComments(issue).filter((body) => /^\*\*Plan\.[^]*Fix spec/.test(body))).toHaveLength(1);
  expect(app.model.requestsFor('spec_generator').map(({ prompt }) => prompt)).toEqual([
    expect.stringContaining('This is a feature'),
    expect.stringContaining('Commas and spaces.'),
  ]);
});

test('a plan may name a file that does not exist yet', async () => {
  const spec = specAnswer({ files: [SOURCE_FILE, 'src/currency.ts'] });
  const script = { quality: qualityAnswer('FEATURE'), spec_generator: spec };
  const app = await startTriage(script, { only: ['triage', 'commands'] });
  const issue = await app.open();
  await app.say(issue, '/repokeeper plan', 'maintainer');

  expect(app.ourComments(issue).join()).toContain('1. Create `src/currency.ts`.');
  expect((await app.record(issue))?.jobs.triage?.result).toMatchObject({
    workable_spec: { implementation_plan: { files_to_modify: [SOURCE_FILE] } },
  });
});

test('a plan outlasts a later triage command, and an edit that meets an empty store', async () => {
  const app = await startTriage({ quality: qualityAnswer('FEATURE') }, { only: ['triage', 'commands'] });
  const issue = await app.open();
  const shown = () => [app.labels(issue), app.ourComments(issue)];
  const planned = [['effort/small', 'enhancement', 'ready-for-code'], [expect.stringMatching(/^\*\*Plan\./)]];
  await app.say(issue, '/repokeeper plan', 'maintainer');
  await app.say(issue, '/repokeeper triage', 'maintainer');
  expect(shown()).toEqual(planned);

  await app.forget(issue);
  await app.edit(issue, 'Commas and spaces.');
  expect(shown()).toEqual(planned);
});

test.each(['/repokeeper plan behind an option', '/repokeeper plan\n\nPut it behind an option.'])(
  'what a maintainer writes with the command reaches the plan: %j',
  async (body) => {
    const app = await startTriage({ quality: qualityAnswer('FEATURE') }, { only: ['triage', 'commands'] });
    const issue = await app.open();
    await app.say(issue, '/repokeeper plan with my installer', 'stranger');
    await app.say(issue, body, 'maintainer');

    const [spec] = app.model.requestsFor('spec_generator');
    expect(spec?.prompt).toMatch(/from_maintainer:[^]*behind an option/);
    expect(spec?.prompt).not.toMatch(/installer|\/repokeeper/);
  },
);

test('an edit starts the coding agent again only for a fix in other files; a command always does', async () => {
  const app = await startTriage({}, { only: ['triage', 'commands'] });
  const issue = await app.open();
  app.answer({ spec_generator: specAnswer({ steps: ['Drop the commas first.'] }) });
  await app.edit(issue, `${BUG_REPORT.body} Thanks.`);
  expect([await app.handOffs(), app.ourComments(issue)]).toEqual([
    1,
    [expect.stringContaining('Drop the commas')],
  ]);

  app.answer({ spec_generator: specAnswer({ files: ['src/cart.ts'] }) });
  await app.edit(issue, 'It is the cart after all.');
  expect(await app.handOffs()).toBe(2);

  await app.say(issue, '/repokeeper triage', 'maintainer');
  expect(await app.handOffs()).toBe(3);

  await app.forget(issue);
  await app.edit(issue, 'It is the cart, I am sure.');
  expect([await app.handOffs(), app.labels(issue)]).toEqual([3, ['effort/small', 'ready-for-code']]);
});

test('a hand-off that was cut short after the label is made by the next run', async () => {
  const app = await startTriage();
  app.github.failNext(
    'create-comment',
    403,
    { 'retry-after': '120' },
    'You have exceeded a secondary rate limit',
  );
  const issue = app.github.openIssue(BUG_REPORT);
  await app.deliver();
  await app.drainQueue();
  expect([app.labels(issue), app.ourComments(issue)]).toEqual([['effort/small', 'ready-for-code'], []]);
  await app.edit(issue, `${BUG_REPORT.body} Node 24.`);

  const finished = (await app.runs()).filter(({ outcome }) => outcome === 'done');
  expect(
    finished.flatMap(({ plan }) => plan?.effects.filter(({ type }) => type === 'dispatch')),
  ).toHaveLength(1);
});

test('a fix is handed off once, also with doubts in between, and with no label and no store', async () => {
  const app = await startTriage({}, { config: { labels: { readyForCode: false } } });
  const issue = await app.open();
  app.answer({ code_explorer: explorerAnswer({ confidence: 'low' }) });
  await app.edit(issue, 'Or is it the locale?');
  app.answer({ code_explorer: explorerAnswer() });
  await app.edit(issue, 'No, it is the comma.');
  await app.forget(issue);
  await app.edit(issue, 'It is the comma.');

  expect([app.model.requestsFor('spec_generator').length, await app.handOffs()]).toEqual([4, 1]);
});

test("a maintainer's later duplicate label outweighs their plan", async () => {
  const app = await startTriage({ quality: qualityAnswer('FEATURE') }, { only: ['triage', 'commands'] });
  const issue = await app.open();
  await app.say(issue, '/repokeeper plan', 'maintainer');
  app.github.addLabel(issue, 'duplicate');
  await app.edit(issue, 'Commas and spaces.');

  expect(app.labels(issue)).toEqual(['duplicate', 'enhancement']);
});
