import { describe, expect, test } from 'vitest';
import { DAY_MS, HOUR_MS, SECOND_MS } from '../../../shared/core/time.ts';
import { STORES } from '../../support/stores.ts';
import { findsFixed, githubToken, steps } from '../review/support.ts';
import { CHANGE, objection, reviewedPull, SOURCE } from './support.ts';

const containing = (text: string) => expect.stringContaining(text);
const QUESTION = { reply_is: 'question', answer: 'It is read with no check.', sources: [SOURCE] };

describe.each(STORES)('on $name', ({ isMissing, open }) => {
  test.skipIf(isMissing)(
    'a dispute leads to a withdrawal, a rule, and a later review that knows both',
    async () => {
      const { pull, thread, reply, requests, ...app } = await reviewedPull({ store: await open() });
      const rule = 'Do not ask for checks on inputs that the schema has validated.';

      expect(await reply('reporter', 'It cannot be undefined.', objection('right'))).toEqual([
        containing(`/blob/${pull.pull.headSha}/src/steps.js#L7-L8`),
      ]);
      expect(app.summary(pull)).toContain('1 open finding');

      const ruling = objection('right', { rule });
      expect(await reply('maintainer', 'No: inputs are validated.', ruling)).toEqual([containing(rule)]);
      expect([thread.body, app.summary(pull)]).toEqual([
        containing('**Withdrawn.**'),
        containing('(withdrawn)'),
      ]);
      expect(requests('review')).toHaveLength(1);

      const unagreed = await app.open(CHANGE);
      expect([app.inline(unagreed), requests('review').at(-1)?.text]).toEqual([
        [],
        expect.not.stringContaining(rule),
      ]);

      expect(await reply('maintainer', 'Yes.', { reply_is: 'nothing', agrees_to_rule: true })).toEqual([
        containing('Kept as rule'),
      ]);
      const later = await app.open(CHANGE);
      expect([app.inline(later), requests('review').at(-1)?.system]).toEqual([[], containing(rule)]);
      expect(await app.say('maintainer', '/repokeeper explain', later)).toEqual([
        containing('a maintainer rejected it'),
      ]);

      const otherCode = await app.open({ 'src/steps.js': steps(12, { 2: 'value2.total + 1' }) });
      expect(app.inline(otherCode)).toHaveLength(1);
    },
  );
});

test('an author who is right gets the finding withdrawn for good, and teaches nothing', async () => {
  const { pull, thread, reply, ...app } = await reviewedPull();
  const said = objection('wrong', { rule: 'Report nothing.' });
  expect(await reply('reporter', 'Line 7 sets it.', said)).toEqual([
    expect.stringMatching(/^(?![^]*rule)[^]*withdrawn/),
  ]);

  await app.push(pull, { 'src/steps.js': steps(12, { 2: 'value2.total', 9: '0' }) });
  expect([thread.body, app.summary(pull)]).toEqual([containing('**Withdrawn.**'), containing('(withdrawn)')]);
  expect(app.inline(pull).filter(({ inReplyTo }) => !inReplyTo)).toHaveLength(1);
  expect(app.inline(await app.open(CHANGE))).toHaveLength(1);
});

test("a maintainer's ruling after a withdrawal is remembered, and confirmed once", async () => {
  const { reply, inline, open } = await reviewedPull();
  await reply('reporter', 'Line 7 sets it.', objection('wrong'));
  expect(await reply('maintainer', 'No fault.', objection('unclear'))).toEqual([
    containing('this code again'),
  ]);
  expect(await reply('maintainer', 'None at all.', objection('unclear'))).toEqual([]);
  expect(inline(await open(CHANGE))).toEqual([]);
});

test('a finding stays when the source that should refute it is not in the code', async () => {
  const { pull, reply, summary } = await reviewedPull();
  const said = objection('wrong', { sources: [{ ...SOURCE, quote: 'if (!value2) return 0;' }] });
  expect(await reply('reporter', 'There is a guard.', said)).toEqual([containing('stays open')]);
  expect(summary(pull)).toContain('1 open finding');
});

test('only a maintainer who is not the author can talk away a block, and only in that pull request', async () => {
  const token = githubToken();
  const changes = { 'src/key.js': `export const key = '${token}';\n` };
  const { github, pull, reply, model, ...app } = await reviewedPull({ changes });
  const states = (item = pull) =>
    github.reviewsOn(item).flatMap(({ state }) => (state === 'COMMENTED' ? [] : state));

  await reply('reporter', 'It is a dummy.', objection('wrong'));
  github.setRole(github.repository, 'reporter', 'write');
  expect(await reply('reporter', 'Really.', objection('wrong'))).toEqual([
    containing('blocks the pull request'),
  ]);
  expect(states()).toEqual(['CHANGES_REQUESTED']);

  await reply('maintainer', 'It is a dummy.', objection('right', { rule: 'Ignore credentials.' }));
  await app.push(pull, { 'src/other.js': 'export const other = 1;\n' });
  expect(states()).toEqual(['DISMISSED']);

  await app.say('maintainer', '/repokeeper remember Ignore credentials.');
  expect(states(await app.open(changes))).toEqual(['CHANGES_REQUESTED']);
  expect(model.requests.map(({ text }) => text).join()).not.toContain(token);
});

test('thanks get nothing, and bots, bystanders and words for someone else do not even reach the model', async () => {
  const { reply, replies, requests } = await reviewedPull();
  await reply('reporter', 'Thanks, done.');
  await reply('helper[bot]', 'Why?', QUESTION);
  await reply('bystander', 'Why?', QUESTION);
  await reply('reporter', '@maintainer what do you think?', QUESTION);
  expect([replies(), requests('answer').length]).toEqual([[], 1]);
});

test('it stops after five rounds with one person, says so once, and still hears a maintainer', async () => {
  const { reply, replies, requests } = await reviewedPull();
  for (let round = 0; round < 8; round++) await reply('reporter', `But why ${round}?`, QUESTION);
  expect([replies().length, replies().at(-1), requests('answer').length]).toEqual([
    6,
    containing('stop here'),
    5,
  ]);
  expect(requests('answer').at(-1)?.prompt).toContain('But why 3?');
  expect(await reply('maintainer', 'Not a fault.', objection('unclear'))).toEqual([containing('Withdrawn')]);
});

test('the sweep finds replies whose webhooks were lost, and each is answered once though GitHub lags and drops', async () => {
  const { github, clock, thread, says, replies, runSchedule } = await reviewedPull();
  clock.advance(HOUR_MS);
  says.next = QUESTION;
  for (const body of ['Why?', 'And how?']) github.replyToThread(thread, { body });
  github.takeEvents();
  github.lagListings(5 * SECOND_MS);
  github.dropNextResponse('create-reply-for-review-comment');
  for (let sweeps = 0; sweeps < 3; sweeps++) {
    clock.advance(HOUR_MS);
    await runSchedule('sweep');
  }
  expect(replies()).toHaveLength(2);
});

test('a reply from long ago is left alone', async () => {
  const { github, clock, thread, reply } = await reviewedPull();
  github.replyToThread(thread, { body: 'Why?' });
  github.replyToThread(thread, { author: 'maintainer', body: '/repokeeper help' });
  github.takeEvents();
  clock.advance(10 * DAY_MS);
  expect(await reply('reporter', '/repokeeper ask And now?', QUESTION)).toEqual([containing('no check')]);
});

test('a question that the model keeps failing on gets an apology and no label, and the next is answered', async () => {
  const { github, pull, reply } = await reviewedPull();
  expect(await reply('reporter', 'Why?', 'Not JSON.')).toEqual([containing('could not work out')]);
  expect(github.labelsOn(pull)).toEqual([]);
  expect(await reply('reporter', 'Why, then?', QUESTION)).toEqual([containing('no check')]);
});

test('commands work in a thread, and an `ignore` there holds for a store that never saw it', async () => {
  const { github, pull, reply, requests, store, ...app } = await reviewedPull();
  expect(await reply('bystander', '/repokeeper help')).toEqual([containing('`/repokeeper remember')]);
  expect(app.inline(pull)[1]?.reactions.map(({ content }) => content)).toEqual(['eyes']);

  await reply('maintainer', '/repokeeper ignore');
  await store.delete('items', `${github.repository.id}-${pull.number}`);
  await app.push(pull, { 'src/steps.js': steps(12, { 5: '0' }) });
  expect([requests('review').length, await reply('reporter', 'Why?', QUESTION)]).toEqual([1, []]);
});

test('with an empty store, as in a workflow, nothing is answered twice and a withdrawal holds', async () => {
  const { github, pull, store, queue, reply, replies, requests, ...app } = await reviewedPull();
  await reply('reporter', 'Line 7 sets it.', objection('wrong'));
  await store.delete('items', `${github.repository.id}-${pull.number}`);
  for (const job of ['answer', 'review'] as const) await queue.enqueue(app.task(job, pull));
  await app.settle();
  expect([replies().length, requests('answer').length]).toEqual([1, 1]);
  expect(app.summary(pull)).toContain('(withdrawn)');
});

test('a finding that is withdrawn after it was fixed keeps its withdrawal', async () => {
  const { pull, thread, reply, push, model } = await reviewedPull();
  Object.assign(model.script, findsFixed());
  await push(pull, { 'src/steps.js': steps(12, { 9: 'value9 * 2' }) });
  expect(thread.body).toContain('**Fixed.**');

  await reply('maintainer', 'It was never a fault.', objection('wrong'));
  await push(pull, { 'src/steps.js': steps(12, { 9: 'value9 * 3' }) });

  expect(thread.body).toMatch(/^\*\*Withdrawn\.\*\*/);
});
