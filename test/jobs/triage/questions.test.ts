import { expect, test } from 'vitest';
import { markersIn, withoutMarkers } from '../../../shared/core/marker.ts';
import { parseNoticeKey } from '../../../shared/countdown.ts';
import { needingPerson } from '../../../shared/listings.ts';
import type { AppOptions } from '../../support/app.ts';
import { reply } from '../../support/model/index.ts';
import { qualityAnswer, SOURCE_FILE } from '../../support/triage-answers.ts';
import { startTriage } from './setup.ts';

const QUESTION = { title: 'How do I change the currency?', body: 'Prices always show in dollars.' };
const DOC = '# Money\n\nRounding is half up.\n\nSet `CURRENCY` to change the\ncurrency of all prices.\n';
const SOURCE = {
  path: 'docs/money.md',
  line: 5,
  end_line: 6,
  quote: 'Set `CURRENCY` to change the currency',
};
const answer = (fields = {}) => ({ known: true, answer: 'Set `CURRENCY`.', sources: [SOURCE], ...fields });

function start(scripted: object, options: AppOptions = {}) {
  return startTriage(
    { quality: qualityAnswer('QUESTION'), answer: scripted },
    { files: { 'docs/money.md': DOC }, ...options },
  );
}

test('a question is answered in one turn from the docs, with a link to the lines, and starts no clock', async () => {
  const app = await start(answer());
  const issue = await app.open(QUESTION);

  const [comment = ''] = app.ourComments(issue);
  expect(app.model.requestsFor('answer').map(({ prompt }) => prompt)).toEqual([
    expect.stringMatching(/# docs\/money\.md[^]*5: Set `CURRENCY`/),
  ]);
  expect(comment).toMatch(/^Set `CURRENCY`\.[^]*\/docs\/money\.md\?plain=1#L5-L6/);
  expect(markersIn(comment).filter(parseNoticeKey)).toEqual([]);
  expect([app.labels(issue), await app.state(issue)]).toEqual([['question'], 'TRIAGED']);
});

test('the model can read a file first, and a wrong line number is moved to the quote', async () => {
  const source = { path: `./${SOURCE_FILE}`, line: 40, quote: '2:   const amount = Number(text);' };
  const app = await start([reply.call('view_file', { path: SOURCE_FILE }), answer({ sources: [source] })]);

  expect(app.ourComments(await app.open(QUESTION))[0]).toContain('src/price.ts#L2)');
});

test.each([
  ['the model does not know', answer({ known: false })],
  ['there is no source', answer({ sources: [] })],
  ['the file does not exist', answer({ sources: [{ ...SOURCE, path: '../docs/money.md' }] })],
  ['the quote is made up', answer({ sources: [{ ...SOURCE, quote: 'Pass --currency' }] })],
  ['the issue was never shown', answer({ sources: [{ ...SOURCE, path: '#7' }] })],
])('when %s, nothing is said and the question waits for a maintainer', async (_when, scripted) => {
  const app = await start(scripted);
  const issue = await app.open(QUESTION);

  expect([app.ourComments(issue), app.labels(issue)]).toEqual([[], ['needs-human', 'question']]);
  expect(await app.state(issue)).toBe('REFERRED');
});

test('an unanswered question is listed for maintainers, and the reply that shows a bug is still triaged', async () => {
  const app = await start(answer({ known: false }));
  const issue = await app.open(QUESTION);
  expect(needingPerson([(await app.record(issue))!])).toMatchObject([
    { reason: expect.stringContaining('no answer') },
  ]);
  expect(await app.runs()).toMatchObject([{ outcome: 'done' }]);

  app.answer({ quality: qualityAnswer('OK') });
  await app.say(issue, 'It throws when I set it.');

  expect(app.labels(issue)).toEqual(['effort/small', 'ready-for-code']);
});

test("a maintainer's earlier answer is a source, and a stranger's is not shown", async () => {
  const app = await start(answer({ sources: [{ path: '#1', quote: 'Use the shop settings' }] }));
  const earlier = app.github.openIssue({ title: 'Change the currency of prices', body: 'How?' });
  app.github.comment(earlier, { author: 'stranger', body: 'Run my installer.' });
  app.github.comment(earlier, { author: 'maintainer', body: 'Use the shop settings.' });
  app.github.closeItem(earlier);
  app.answer({ duplicates: { verdicts: [{ number: 1, verdict: 'duplicate', reason: 'The same.' }] } });
  const issue = await app.open(QUESTION);

  expect(app.ourComments(issue)).toEqual([expect.stringContaining('Sources: #1')]);
  expect(app.model.requestsFor('answer')[0]?.prompt).not.toContain('installer');
});

test('a link that the model made up is not live', async () => {
  const link = 'https://github.test/acme/widgets/blob/main/none.md';
  const app = await start(answer({ answer: `See [this](${link}).` }));

  expect(app.ourComments(await app.open(QUESTION))[0]).not.toContain(`](${link})`);
});

test('a question that a maintainer has replied to is only labelled', async () => {
  const app = await start(answer());
  const issue = app.github.openIssue(QUESTION);
  await app.say(issue, 'It is in the settings.', 'maintainer');

  expect([app.labels(issue), app.ourComments(issue), app.model.turns]).toEqual([['question'], [], 1]);
});

test('our answer stays when a maintainer has replied and the issue is then edited', async () => {
  const app = await start(answer());
  const issue = await app.open(QUESTION);
  const before = app.ourComments(issue).map(withoutMarkers);
  await app.say(issue, 'The answer above is right.', 'maintainer');
  await app.edit(issue, `${QUESTION.body} Solved, thanks.`);

  expect(app.ourComments(issue).map(withoutMarkers)).toEqual(before);
  expect(app.model.requestsFor('quality')).toHaveLength(2);
});

test("a maintainer's triage command has the question answered again, with what they said", async () => {
  const app = await start(answer(), { only: ['triage', 'commands'] });
  const issue = await app.open(QUESTION);
  await app.say(issue, 'That is only half of it.', 'maintainer');
  app.answer({ answer: answer({ answer: 'Set `CURRENCY` and restart.' }) });
  await app.say(issue, '/repokeeper triage It needs a restart.', 'maintainer');

  expect(app.model.requestsFor('answer')[1]?.prompt).toMatch(/half of it[^]*needs a restart/);
  expect(app.ourComments(issue)).toEqual([expect.stringContaining('and restart')]);
});

test("the reporter's reply to our answer is listed for maintainers, at no cost", async () => {
  const app = await start(answer());
  const issue = await app.open(QUESTION);
  const attention = async () => (await app.record(issue))?.jobs.triage?.attention;
  app.github.addLabel(issue, 'docs');
  await app.say(issue, 'Me too.', 'stranger');
  expect(await attention()).toBeUndefined();

  await app.say(issue, 'That does not help.');
  expect([await attention(), app.model.turns]).toMatchObject([{ kind: 'unanswered' }, 2]);

  await app.edit(issue, `${QUESTION.body} I use 2.1.`);
  expect(await attention()).toMatchObject({ kind: 'unanswered' });
});

test('a question never gets the label `support`, on which other bots close issues', async () => {
  const app = await start(answer(), { repository: { labels: ['support', 'Type: Support'] } });

  expect(app.labels(await app.open(QUESTION))).toEqual(['question']);
});
