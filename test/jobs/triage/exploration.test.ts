import { expect, test } from 'vitest';
import { updateDocument } from '../../../shared/core/documents.ts';
import { itemId, ITEMS } from '../../../shared/core/item-record.ts';
import { DAY_MS } from '../../../shared/core/time.ts';
import { reply } from '../../support/model/index.ts';
import {
  effortAnswer,
  specAnswer,
  explorerAnswer,
  qualityAnswer,
  SOURCE_FILE,
  TEST_FILE,
} from '../../support/triage-answers.ts';
import { startTriage } from './setup.ts';

const TEST_LINE = { path: TEST_FILE, line: 4, quote: "test('reads a price'" };

test('the first stage is told what the project is, and how the nearest issues were labelled', async () => {
  const readme =
    '<p><img src="logo.png"></p>\n\n[![CI](ci.svg)](ci)\n\n# Widgets\n\nA [shop](https://x.test) engine.\n';
  const app = await startTriage({ quality: qualityAnswer('FEATURE') }, { files: { 'README.md': readme } });
  await app.open({ labels: ['area/pricing'] });
  await app.open({ title: 'Dark theme', body: 'Tooltips are grey.' });
  await app.open({ title: 'parsePrice and a thousands separator', body: '' });

  const { prompt } = app.model.requestsFor('quality').at(-1)!;
  expect(prompt).toContain('acme/widgets\n# Widgets\nA shop engine.');
  expect(prompt).toMatch(/#1 parsePrice throws.*\[.*area\/pricing/);
  expect(prompt).not.toContain('Dark theme');
});

test.each(['Add C#', 'Add C++', 'Add R', 'Add new test'])(
  'the title %j is judged by the model',
  async (title) => {
    const app = await startTriage({ quality: qualityAnswer('FEATURE') });
    expect(app.labels(await app.open({ title, body: '' }))).toEqual(['enhancement']);
  },
);

test("a template's own words reach neither the rules nor the model", async () => {
  const warning = 'Never report a vulnerability here, such as CVE-2020-12345.';
  const files = { '.github/ISSUE_TEMPLATE/bug.md': `---\nname: Bug\n---\n${warning}\n\n### What broke\n` };
  const app = await startTriage({}, { files });
  const issue = await app.open({ body: `${warning}\r\n\r\n### What broke\r\nA comma in a price.` });

  expect(await app.state(issue)).toBe('TRIAGED');
  expect(app.model.requests[0]?.prompt).toContain('### What broke\nA comma in a price.');
  expect(app.model.requests.map(({ prompt }) => prompt).join()).not.toContain('Never report');
});

test('the spec is written from the cited code and the framework, with nothing to read', async () => {
  const app = await startTriage();
  await app.open();

  const [spec] = app.model.requestsFor('spec_generator');
  expect(spec?.tools).toEqual([]);
  expect(spec?.prompt).toMatch(/Test framework: Vitest[^]*2: {3}const amount = Number\(text\);/);
});

test('the explorer can search the history, and a spec with no citation to go on gets the evidence', async () => {
  const app = await startTriage({ code_explorer: explorerAnswer({ citations: [] }) });
  await app.open();

  expect(app.model.requestsFor('code_explorer')[0]?.tools).toContain('search_history');
  expect(app.model.requestsFor('spec_generator')[0]?.prompt).toContain('const amount = Number(text);');
});

test('stages that 0.1.0 finished before the upgrade are used, and not paid for again', async () => {
  const app = await startTriage({ effort: reply.status(503) });
  const issue = app.github.openIssue({ title: 'parsePrice refuses a comma' });
  await app.settle({ withinMs: 0 });
  const { exploration_notes, primary_source_files, related_files, test_file } = explorerAnswer();
  await updateDocument(app.store, ITEMS, itemId(app.github.repository.id, issue.number), (record) => {
    Object.assign(record!.jobs.triage!.attempt!.stages, {
      quality: qualityAnswer('OK'),
      code_explorer: { exploration_notes, primary_source_files, related_files, test_file },
      spec_generator: {
        issue_id: 'acme/widgets#1',
        ...specAnswer().workable_spec,
        testing_strategy: { ...specAnswer().workable_spec.testing_strategy, framework: 'Vitest' },
      },
    });
    return record;
  });
  app.answer({ effort: effortAnswer() });
  await app.settle();

  expect(app.labels(issue)).toEqual(['effort/small', 'ready-for-code']);
  expect(await app.record(issue)).toMatchObject({ jobs: { triage: { result: { engine: 'model' } } } });
  expect(app.model.requestsFor('code_explorer')).toHaveLength(1);
});

test.each([
  [undefined, 'ready-for-code'],
  ['Cause Found', 'ready-for-code'],
  ['unsure', 'needs-human'],
])('the outcome %j costs no further turn', async (outcome, label) => {
  const app = await startTriage({ code_explorer: { ...explorerAnswer(), outcome } });

  expect(app.labels(await app.open())).toContain(label);
  expect(app.model.requestsFor('code_explorer').map(({ fixedText }) => fixedText)).toEqual([
    expect.stringMatching(/"required":\["exploration_notes","outcome"/),
  ]);
});

test('the reporter reads the finding and the next step; effort and plan are folded', async () => {
  const app = await startTriage({ code_explorer: explorerAnswer({ comment: 'La coma no se quita.' }) });
  const [shown, folded] = app.ourComments(await app.open())[0]!.split('<details>');

  expect(shown).toMatch(/La coma no se quita[^]*src\/price\.ts#L1-L3[^]*ready for someone to work on/);
  expect(shown).not.toContain('Effort');
  expect(folded).toMatch(/Effort: small[^]*Remove thousands separators/);
});

test('a question that the code suggests is asked, never leads to closing, and its answer is explored', async () => {
  const question = explorerAnswer({ outcome: 'needs_info', comment: 'Which locale do you use?' });
  const app = await startTriage({ code_explorer: question }, { only: ['triage', 'stale', 'stale-scan'] });
  const issue = await app.open();
  expect([app.labels(issue), app.ourComments(issue)]).toEqual([
    ['needs-info'],
    [expect.stringContaining('locale')],
  ]);
  for (let round = 0; round < 3; round++) {
    app.clock.advance(40 * DAY_MS);
    await app.runSchedule('stale');
  }
  expect(issue.state).toBe('open');

  app.answer({ code_explorer: explorerAnswer() });
  await app.say(issue, 'German.');

  expect(app.labels(issue)).toEqual(['effort/small', 'ready-for-code']);
});

test.each([
  ['by_design', /may be intended[^]*test\/price\.test\.ts#L4/],
  ['already_fixed', /may be fixed already[^]*test\/price\.test\.ts#L4/],
  ['not_found', /No cause was found[^]*What was examined[^]*src\/cart\.ts/],
] as const)(
  'an exploration that ends %s goes to a maintainer, with no effort or spec',
  async (outcome, text) => {
    const app = await startTriage({ code_explorer: explorerAnswer({ outcome, citations: [TEST_LINE] }) });
    const issue = await app.open();

    expect([app.labels(issue), app.ourComments(issue)]).toEqual([
      ['needs-human'],
      [expect.stringMatching(text)],
    ]);
    expect([app.model.turns, await app.handOffs(), issue.state]).toEqual([2, 0, 'open']);
  },
);

test.each([
  ['a quote that is not in the file', { citations: [{ ...TEST_LINE, quote: 'commas are refused' }] }],
  ['a guess', { citations: [TEST_LINE], confidence: 'low' as const }],
])('nobody is told that a fault is intended on %s', async (_ground, fields) => {
  const answer = explorerAnswer({ outcome: 'by_design', comment: 'It is meant so.', ...fields });
  const app = await startTriage({ code_explorer: answer });
  const [comment] = app.ourComments(await app.open());

  expect(comment).toContain('No cause was found');
  expect(comment).not.toContain('meant so');
});

test('the fixing commit is named only if it is in the history', async () => {
  const app = await startTriage();
  const { head = '' } = app.github.repository.history;
  const fixedIn = (fixed_in: string) => ({
    code_explorer: explorerAnswer({ outcome: 'already_fixed', fixed_in }),
  });

  app.answer(fixedIn(head.slice(0, 8)));
  expect(app.ourComments(await app.open())[0]).toContain(`The change was made in ${head}.`);
  app.answer(fixedIn('abcdef12'));
  expect(app.ourComments(await app.open())[0]).not.toContain('The change was made');
});

type App = Awaited<ReturnType<typeof startTriage>>;
const pullSaying = (body: string) => (app: App) =>
  app.github.openPullRequest({ title: 'Prices', body, changes: { [SOURCE_FILE]: '// New\n' } });

test.each([
  ['is assigned', (app: App) => app.github.assign(1, 'maintainer'), {}, 'assigned to someone'],
  ['has an open fix', pullSaying('Fixes #1'), {}, 'A fix is proposed in #2'],
  ['needs a decision', () => {}, { decision: 'Whether 1,2 is a decimal.' }, 'Whether 1,2 is a decimal'],
  ['rests on a guess', () => {}, { confidence: 'low' as const }, 'only a guess'],
])('an issue that %s gets its spec and no hand-off', async (_why, arrange, fields, text) => {
  const app = await startTriage({ code_explorer: explorerAnswer(fields) });
  const issue = app.github.openIssue({ title: 'parsePrice refuses a comma' });
  arrange(app);
  await app.settle();

  expect(app.ourComments(issue)).toEqual([expect.stringMatching(new RegExp(`${text}[^]*Fix spec`))]);
  expect(app.labels(issue)).not.toContain('ready-for-code');
  expect(await app.handOffs()).toBe(0);
});

test.each([
  ['is not confident', { confidence: 'low' as const }],
  ['quotes only code that is not there', { citations: [{ path: SOURCE_FILE, line: 1, quote: 'madeUp();' }] }],
])('a cause goes to a maintainer, and to no coding agent, when the explorer %s', async (_when, fields) => {
  const app = await startTriage({ code_explorer: explorerAnswer(fields) });
  const issue = await app.open();

  expect([app.labels(issue), await app.handOffs()]).toEqual([['effort/small', 'needs-human'], 0]);
  expect((await app.record(issue))?.jobs.triage).toMatchObject({
    state: 'REFERRED',
    attention: { kind: 'confirm' },
  });
});

test('a pull request that only mentions the issue does not stop the hand-off', async () => {
  const app = await startTriage();
  app.github.openIssue({ title: 'parsePrice refuses a comma' });
  pullSaying('This does not fix #1; it adds logging.')(app);
  await app.settle();

  expect(await app.handOffs()).toBe(1);
});

test('the spec stage sees every cited line, and the spec names a pending decision', async () => {
  const lines = Array.from(
    { length: 300 },
    (_, index) => `const value${index + 1} = compute(first, second, third);`,
  );
  const cited = [50, 120, 190, 260];
  const citations = cited.map((line) => ({
    path: SOURCE_FILE,
    line: line - 28,
    end_line: line + 5,
    quote: lines[line - 1]!,
  }));
  const app = await startTriage(
    { code_explorer: explorerAnswer({ citations, decision: 'Whether to break the API.' }) },
    { files: { [SOURCE_FILE]: lines.join('\n') } },
  );
  const [comment] = app.ourComments(await app.open());

  for (const { quote } of citations)
    expect(app.model.requestsFor('spec_generator')[0]?.prompt).toContain(quote);
  expect(comment).toMatch(/<details>[^]*Whether to break the API/);
});
