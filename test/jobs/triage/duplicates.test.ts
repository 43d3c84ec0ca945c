import { expect, test } from 'vitest';
import { DAY_MS } from '../../../shared/core/time.ts';
import { runJob } from '../../../shared/runner/run.ts';
import type { AppOptions } from '../../support/app.ts';
import { BUG_REPORT, qualityAnswer } from '../../support/triage-answers.ts';
import { verdicts } from '../duplicates/support.ts';
import { sideBySide, startTriage } from './setup.ts';

/** An earlier report that we never saw, and a model that finds the next one the same. */
async function start(options: AppOptions = {}) {
  const only = ['triage', 'duplicates', 'commands', 'sweep'] as const;
  const app = await startTriage({ duplicates: verdicts([1]) }, { only: [...only], ...options });
  const original = app.github.openIssue({ ...BUG_REPORT, author: 'first-reporter' });
  app.github.takeEvents();
  return { ...app, original };
}

test('a duplicate gets one comment, and no exploration, spec or hand-off', async () => {
  const app = await start();
  const issue = await app.open();

  expect(app.ourComments(issue)).toEqual([expect.stringContaining('may already have been reported')]);
  expect([app.labels(issue), await app.handOffs()]).toEqual([[], 0]);
  expect([app.model.turns, app.model.requestsFor('code_explorer')]).toEqual([2, []]);
  expect((await app.record(issue))?.jobs.duplicates?.result).toMatchObject({ duplicates: [{ number: 1 }] });
});

test('an issue that is no duplicate is compared once, beside the first stage', async () => {
  const app = await start();
  app.answer(sideBySide({ quality: qualityAnswer('OK'), duplicates: verdicts([1], 'related') }));
  const issue = await app.open();

  expect(app.labels(issue)).toContain('ready-for-code');
  expect(app.model.requestsFor('duplicates')).toHaveLength(1);
  expect(app.model.serialTurns).toBeLessThanOrEqual(4);
});

test.each([
  ['its author says it is another problem', 'This is not a duplicate.', 'reporter'],
  ['a maintainer asks', '/repokeeper triage', 'maintainer'],
  ['the model reads the reply as a denial', 'Das ist etwas anderes.', 'reporter'],
])('it is explored after all when %s', async (_when, body, author) => {
  const app = await start();
  const issue = await app.open();
  app.answer({
    duplicates: ({ prompt }) =>
      verdicts([1], /author_reply:[^]*etwas anderes/.test(prompt) ? 'related' : 'duplicate'),
  });
  await app.say(issue, body, author);

  expect(app.ourComments(issue)).toEqual([
    expect.stringContaining('already'),
    expect.stringContaining('Fix spec'),
  ]);
  expect(await app.handOffs()).toBe(1);
});

test('an author who agrees gets no second comment', async () => {
  const app = await start();
  const issue = await app.open();
  await app.say(issue, 'Yes, it is the same. Thanks!');

  expect([app.ourComments(issue).length, app.model.requestsFor('code_explorer')]).toEqual([1, []]);
});

test('a repeat of an issue that was turned down gets one comment and no spec', async () => {
  const app = await start();
  app.github.closeItem(app.original, { reason: 'not_planned' });
  const issue = await app.open();

  expect(app.ourComments(issue)).toEqual([expect.stringContaining('closed without a fix')]);
  expect([app.labels(issue), await app.handOffs()]).toEqual([[], 0]);
});

test('an issue that a maintainer labelled a duplicate is explored only on request', async () => {
  const app = await startTriage({}, { only: ['triage', 'commands'] });
  const issue = app.github.openIssue(BUG_REPORT);
  app.github.addLabel(issue, 'duplicate');
  await app.settle();
  expect([app.labels(issue), app.ourComments(issue)]).toEqual([['duplicate'], []]);

  await app.say(issue, '/repokeeper triage', 'maintainer');
  expect(app.ourComments(issue)).toEqual([expect.stringContaining('Fix spec')]);
});

test('a possible regression is explored', async () => {
  const app = await start();
  app.github.closeItem(app.original, { reason: 'completed' });
  const issue = await app.open();

  expect(app.labels(issue)).toContain('ready-for-code');
  expect(app.ourComments(issue).filter((body) => body.includes('possible regression'))).toHaveLength(1);
});

test("a team member's issue is not held as a duplicate", async () => {
  const app = await start({ files: { '.github/TEAM_MEMBERS': 'reporter\n' } });

  expect(app.ourComments(await app.open())).toEqual([expect.stringContaining('Likely cause')]);
});

test.each([
  ['NEEDS_INFO', 'needs-info'],
  ['OK', 'effort/small'],
] as const)('the verdict %s survives a failed comparison', async (quality, label) => {
  const app = await start({ only: ['triage'] });
  app.answer({ quality: qualityAnswer(quality), duplicates: 'No JSON.' });

  // It may yet turn out to be a duplicate, so it is not handed off.
  expect(app.labels(await app.open())).toEqual([label]);
});

test("the closing that triage's notice announced takes place", async () => {
  const app = await start({ config: { duplicates: { closeIssues: true, graceDays: 3 } } });
  const issue = await app.open();
  app.clock.advance(5 * DAY_MS);
  await app.runSchedule('sweep');

  expect([issue.state, app.labels(issue)]).toEqual(['closed', ['duplicate']]);
});

test.each(['a command', '--force'])(
  'a notice that was overruled by %s stays so after an edit',
  async (how) => {
    const app = await start();
    const issue = await app.open();
    if (how === 'a command') await app.say(issue, '/repokeeper triage', 'maintainer');
    else await runJob(app.services, app.task('triage', issue), { force: true });
    await app.edit(issue, `${BUG_REPORT.body} Thanks.`);

    expect(app.labels(issue)).toEqual(['effort/small', 'ready-for-code']);
    expect(app.ourComments(issue)[1]).toContain('Fix spec');
  },
);

test('a command from before the notice overrules nothing', async () => {
  const app = await start();
  const issue = app.github.openIssue(BUG_REPORT);
  app.github.takeEvents();
  await app.say(issue, '/repokeeper triage', 'maintainer');
  await app.edit(issue, `${BUG_REPORT.body} Thanks.`);

  expect(app.ourComments(issue)).toEqual([expect.stringContaining('may already have been reported')]);
});

test('a plan outlasts the notice that came with it', async () => {
  const app = await start();
  app.answer({ quality: qualityAnswer('FEATURE') });
  const issue = app.github.openIssue(BUG_REPORT);
  app.github.takeEvents();
  await app.say(issue, '/repokeeper plan', 'maintainer');
  await app.edit(issue, `${BUG_REPORT.body} Thanks.`);

  expect([app.labels(issue), app.ourComments(issue).length]).toEqual([
    ['effort/small', 'enhancement', 'ready-for-code'],
    2,
  ]);
});
