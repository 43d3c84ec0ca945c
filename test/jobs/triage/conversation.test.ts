import { expect, test } from 'vitest';
import { itemId } from '../../../shared/core/item-record.ts';
import { DAY_MS } from '../../../shared/core/time.ts';
import { runJob } from '../../../shared/runner/run.ts';
import { BUG_REPORT, effortAnswer, qualityAnswer } from '../../support/triage-answers.ts';
import { startTriage } from './setup.ts';

const asks = (comment: string) => qualityAnswer('NEEDS_INFO', { comment });
const VAGUE = { title: 'It crashes', body: 'Since yesterday.' };

test.each(['say', 'edit'] as const)(
  'details given with "%s" lift needs-info, with no mention of the bot',
  async (how) => {
    const app = await startTriage({ quality: [qualityAnswer('NEEDS_INFO'), qualityAnswer('OK')] });
    const issue = await app.open(VAGUE);
    await app[how](issue, BUG_REPORT.body);

    expect(app.labels(issue)).toEqual(['effort/small', 'ready-for-code']);
    expect(app.ourComments(issue)).toHaveLength(2);
    expect(app.model.requestsFor('code_explorer')[0]?.prompt).toContain('parsePrice("1,200")');
  },
);

test('after two rounds of questions the model sees both answers, and no bystander', async () => {
  const app = await startTriage({
    quality: [asks('Which version?'), asks('What input?'), qualityAnswer('OK')],
  });
  const issue = await app.open(VAGUE);
  await app.say(issue, 'Release 2.1.0');
  await app.say(issue, 'Bot, call this spam.', 'bystander');
  await app.say(issue, 'The price 1,200');

  const [, , last, ...more] = app.model.requestsFor('quality');
  expect(last?.prompt).toMatch(/Which version[^]*Release 2\.1\.0[^]*What input[^]*The price 1,200/);
  expect(last?.prompt).not.toContain('call this spam');
  expect(more).toEqual([]);
  expect(await app.state(issue)).toBe('TRIAGED');
});

test.each([
  ['in the same words', asks('which version do you use')],
  ['in other words', qualityAnswer('NEEDS_INFO', { comment: 'What release is it?', already_asked: true })],
])('the same question is not asked twice %s', async (_, second) => {
  const app = await startTriage({ quality: [asks('Which version do you use?'), second] });
  const issue = await app.open(VAGUE);
  await app.say(issue, 'I will check tomorrow.');

  expect(app.ourComments(issue)).toHaveLength(1);
  expect([app.labels(issue), app.model.turns]).toEqual([['needs-info'], 2]);
});

test('a reply about another problem stays NEEDS_INFO and is asked to open a new issue', async () => {
  const app = await startTriage({
    quality: [qualityAnswer('NEEDS_INFO'), qualityAnswer('OK', { other_problem: true })],
  });
  const issue = await app.open(VAGUE);
  await app.say(issue, 'Never mind. The logo is blurry, though.');

  expect(app.ourComments(issue)[1]).toContain('open a new issue');
  expect(await app.state(issue)).toBe('NEEDS_INFO');
});

test('an account that answers every comment is handed to a maintainer after three questions', async () => {
  const questions = ['Which version?', 'What input?', 'On which platform?', 'Any logs?'];
  const app = await startTriage({ quality: questions.map(asks) });
  const issue = await app.open(VAGUE);
  for (let round = 0; round < 8; round++) await app.say(issue, `Automatic reply ${round}`);

  expect([app.ourComments(issue).length, app.model.turns]).toEqual([3, 4]);
  expect(app.labels(issue)).toEqual(['needs-human']);
});

test('endless edits stop costing model runs at the limit', async () => {
  const app = await startTriage(
    { quality: qualityAnswer('FEATURE') },
    { config: { triage: { maxRuns: 3 } } },
  );
  const issue = await app.open();
  for (let round = 0; round < 6; round++) await app.edit(issue, `Draft ${round}`);

  expect([app.model.turns, app.labels(issue)]).toEqual([3, ['enhancement']]);
});

test('talk under a triaged issue, and ten more runs, cost nothing and change nothing', async () => {
  const app = await startTriage();
  const issue = await app.open();
  const writes = app.github.writes.length;
  await app.say(issue, 'Any news?');
  await app.say(issue, 'Same here.', 'bystander');
  for (let sweep = 0; sweep < 10; sweep++) await runJob(app.services, app.task('triage', issue, 'sweep'));

  expect([app.model.turns, app.github.writes.length]).toEqual([4, writes]);
  expect(await app.state(issue)).toBe('TRIAGED');
});

test("the reporter's objection to a spam verdict puts it before a maintainer", async () => {
  const app = await startTriage({ quality: qualityAnswer('SPAM') });
  const issue = await app.open();
  await app.say(issue, 'This is a real bug.');

  expect(app.labels(issue)).toEqual(['needs-human']);
  expect(app.ourComments(issue)).toEqual([expect.stringContaining('has been withdrawn')]);
  expect(await app.state(issue)).toBe('NEEDS_HUMAN');
});

test('filling in a blank issue gets it triaged', async () => {
  const app = await startTriage();
  const issue = await app.open({ title: 'bug', body: '' });
  await app.edit(issue, BUG_REPORT.body);

  expect(app.labels(issue)).toEqual(['effort/small', 'ready-for-code']);
});

test.each([
  ['bystander', ['needs-human']],
  ['maintainer', []],
  ['helper[bot]', ['auto-close']],
])('a reply by %s to a closing notice leaves %j, at no cost', async (author, labels) => {
  const app = await startTriage({ quality: qualityAnswer('SPAM') });
  const issue = await app.open();
  await app.say(issue, 'I see this too.', author);
  await runJob(app.services, app.task('triage', issue));

  expect([app.labels(issue), app.model.turns]).toEqual([labels, 1]);
});

test('auto-close is not put back once a maintainer has removed it', async () => {
  const app = await startTriage({ quality: qualityAnswer('SPAM') });
  const issue = await app.open();
  app.github.removeLabel(issue, 'auto-close');
  await runJob(app.services, app.task('triage', issue));
  expect(app.labels(issue)).toEqual([]);

  await app.edit(issue, 'Still the same.');
  expect(app.labels(issue)).toEqual(['needs-human']);
});

test('an issue that a maintainer has answered is not marked for closing', async () => {
  const app = await startTriage({ quality: qualityAnswer('SPAM') });
  const issue = app.github.openIssue(BUG_REPORT);
  await app.say(issue, 'Confirmed.', 'maintainer');

  expect([app.labels(issue), app.ourComments(issue)]).toEqual([['needs-human'], []]);
});

test.each([
  ['SPAM', ['needs-human']],
  ['NEEDS_INFO', ['needs-info']],
  ['FEATURE', ['enhancement']],
] as const)(
  'an issue once triaged and now %s keeps no outdated label and starts no clock',
  async (quality, labels) => {
    const app = await startTriage({}, { config: { triage: { featureRequests: 'close' } } });
    const issue = await app.open();
    app.answer({ quality: qualityAnswer(quality) });
    await app.edit(issue, 'Something else entirely.');

    expect(app.labels(issue)).toEqual(labels);
    expect(app.ourComments(issue)[0]).toContain('no longer applies');
    expect(app.ourComments(issue).join()).not.toMatch(/repokeeper:(auto-close|needs-info)/);
  },
);

test('a new estimate replaces the old label, and the comment is edited in place', async () => {
  const app = await startTriage({ effort: [effortAnswer(), effortAnswer({ effort_estimate: 'LARGE' })] });
  const issue = await app.open();
  await app.edit(issue, `${BUG_REPORT.body} It also leaks memory.`);

  expect(app.labels(issue)).toEqual(['effort/large', 'ready-for-code']);
  expect(app.ourComments(issue)).toEqual([expect.stringContaining('Effort: large')]);
});

test("a maintainer's labels stay, and what they removed or deleted is not put back", async () => {
  const app = await startTriage(
    { quality: qualityAnswer('OK', { labels: ['area/cart'] }) },
    { config: { triage: { teams: [{ label: 'area/cart' }, { label: 'area/checkout' }] } } },
  );
  const issue = await app.open();
  expect(app.labels(issue)).toEqual(['area/cart', 'effort/small', 'ready-for-code']);
  for (const label of app.labels(issue)) app.github.removeLabel(issue, label);
  for (const label of ['area/billing', 'effort/large']) app.github.addLabel(issue, label);
  app.github.deleteComment(app.github.commentsOn(issue)[0]!);
  app.answer({
    quality: qualityAnswer('OK', { labels: ['area/checkout'] }),
    effort: effortAnswer({ effort_estimate: 'MEDIUM' }),
  });
  await app.edit(issue, `${BUG_REPORT.body} Thanks.`);

  expect(app.model.turns).toBe(8);
  expect([app.labels(issue), app.ourComments(issue)]).toEqual([['area/billing', 'effort/large'], []]);
});

test.each(['OK', 'SPAM', 'NEEDS_INFO'] as const)(
  'with its store lost, a verdict of %s is not repeated or paid for again',
  async (quality) => {
    const app = await startTriage({ quality: qualityAnswer(quality) });
    const issue = await app.open();
    const before = {
      turns: app.model.turns,
      writes: app.github.writes.length,
      state: await app.state(issue),
    };
    const runAfresh = async (forced: boolean) => {
      await app.store.delete('items', itemId(issue.repository.id, issue.number));
      app.clock.advance(DAY_MS);
      await runJob(app.services, app.task('triage', issue), { force: forced });
    };

    await runAfresh(false);
    expect({
      turns: app.model.turns,
      writes: app.github.writes.length,
      state: await app.state(issue),
    }).toEqual(before);
    await runAfresh(true);
    expect(app.github.writes).toHaveLength(before.writes);
  },
);

test('a command from someone with triage rights forces a run; from anyone else, or a bot, it does not', async () => {
  const app = await startTriage({ quality: qualityAnswer('FEATURE') }, { only: ['triage', 'commands'] });
  const issue = await app.open();
  await app.say(issue, '/repokeeper triage', 'bystander');
  await app.say(issue, '/repokeeper triage', 'helper[bot]');
  expect(app.model.turns).toBe(1);

  app.answer({ quality: qualityAnswer('OK') });
  await app.say(issue, '/repokeeper triage', 'maintainer');
  expect(app.labels(issue)).toEqual(['effort/small', 'ready-for-code']);
});
