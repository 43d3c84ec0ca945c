import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { itemId } from '../../../shared/core/item-record.ts';
import type { Item } from '../../support/github/index.ts';
import { BUG_REPORT, TRIAGE_FILES, triageAnswers } from '../../support/triage-answers.ts';
import { finding, finds, findsFixed, githubToken, startReview, steps, text } from './support.ts';

const FAULTY = steps(12, { 2: 'value2 / 0', 9: 'value9 * 2' });
const DIVISION = finding(8, '`value2` is divided by zero, so the result is always Infinity.');
const TEN_LINES = text(...Array.from({ length: 10 }, (_, index) => `// Note ${index}`));
const LEAK = { 'src/api.js': text(`export const token = "${githubToken()}";`) };
const NO_LEAK = { 'src/api.js': text('export const token = process.env.TOKEN;') };
const SUMMARY_FROM_0_1_0 = text(
  '### Review summary',
  '<!-- repokeeper-ledger 1 JY9RT8JAEIT_SjPPK1IKLdybwagkxBgjiYaQcPS2cFqucHstVsJ_N4XHnZ2d2e8MX9XOQMWEHWsDhYLjSdyPk2xiODZpOsi5n5p4MJkk-dCkeZZkw9QUGxDYBW9ZoJZn2Ottng2LLBltRiD4umQo7CvDJQjBsofCWwyCcMPehhYKJ-2ddVsQCnv1i8_vJfBBet8CQmkdQ40JYk23fp89v3yAkFfXMR3lm-Fo0IXuWURvO3Hd6LLmwTqyEhnbWMMm2rTRH_uKIqmisOPIs9Rl6By6POlWopkrrLOh7YFgZeZuxcHXTJCgQy1QqA7scFl1BOyglhjfPR49CJ9Hl72CoL-m0ykIP2398ATCYZHM40W9SOfbBqsO8pcNVJ9QNewby6cuZbrTbstyfezGjtXlHw -->',
  '<!-- repokeeper:review-summary -->',
);

async function reviewed(options?: Parameters<typeof startReview>[1]) {
  const app = await startReview(finds(DIVISION), options);
  return { app, pull: await app.open({ 'src/steps.js': FAULTY }) };
}

describe('a later push', () => {
  test('that shifts flagged code repeats nothing, even reworded and with an empty store', async () => {
    const { app, pull } = await reviewed();
    await app.store.delete('items', itemId(pull.repository.id, pull.number));
    app.model.script = finds(finding(18, 'This quotient can never be finite.', { severity: 'critical' }));
    await app.push(pull, { 'src/steps.js': TEN_LINES + FAULTY });

    expect(app.github.reviewsOn(pull)).toHaveLength(1);
    expect(app.summaries(pull)).toHaveLength(1);
    expect(app.summary(pull)).toMatch(/- \[ \] .*src\/steps\.js:18/);
  });

  test('repeats nothing that release 0.1.0 posted, and keeps its list', async () => {
    const app = await startReview(finds({ ...DIVISION, line: 18, severity: 'critical' }));
    const pull = app.github.openPullRequest({ changes: { 'src/steps.js': FAULTY } });
    app.github.comment(pull, { author: app.github.botLogin, body: SUMMARY_FROM_0_1_0 });
    await app.settle();
    expect(app.model.turns).toBe(0);
    await app.push(pull, { 'src/steps.js': TEN_LINES + FAULTY });

    expect(app.github.reviewsOn(pull)).toEqual([]);
    expect(app.summaries(pull)).toMatchObject([
      { body: expect.stringMatching(/1 open finding[^]*steps\.js:18/) },
    ]);
  });

  test('repeats nothing while GitHub does not yet list the first review', async () => {
    const app = await startReview(finds(DIVISION));
    app.github.lagListings(3_600_000);
    const pull = await app.open({ 'src/steps.js': FAULTY });
    await app.push(pull, { 'README.md': text('Steps') });

    expect([app.inline(pull).length, app.summaries(pull).length]).toEqual([1, 1]);
  });

  test.each(['resolving the thread', 'ticking the box'])(
    'keeps a finding closed that a person closed by %s',
    async (way) => {
      const { app, pull } = await reviewed();
      const [[thread], [summary]] = [app.inline(pull), app.summaries(pull)];
      if (!thread || !summary) throw new Error('Nothing was posted.');
      if (way === 'resolving the thread') app.github.resolveThread(thread);
      else app.github.editComment(summary, summary.body.replace('- [ ]', '- [x]'), 'maintainer');
      app.model.script = finds({ ...DIVISION, line: 18, severity: 'critical' });
      await app.push(pull, { 'src/steps.js': TEN_LINES + FAULTY });

      expect(app.inline(pull)).toHaveLength(1);
      expect(app.summary(pull)).toMatch(/- \[x\] .*\(resolved\)/);
    },
  );

  test('that amends by force has its changed code reviewed', async () => {
    const { app, pull } = await reviewed();
    app.model.script = finds(finding(43, 'Outside text reaches `eval`.'));
    await app.push(
      pull,
      { 'src/steps.js': steps(12, { 2: 'value2 / 0', 9: 'eval(value9)' }) },
      { force: true },
    );

    expect(app.inline(pull).map(({ line }) => line)).toEqual([8, 43]);
  });

  test('that only merges the base branch costs no turn, and blames the author for none of it', async () => {
    const { app, pull } = await reviewed();
    const { history } = app.github.setFiles(LEAK);
    const parents = [pull.pull.headSha, history.resolve('main') ?? ''];
    const merge = history.commit({
      parents,
      changes: LEAK,
      message: 'Merge',
      author: 'contributor',
      atMs: app.clock.now(),
    });
    app.github.push(pull, merge.sha);
    await app.settle();

    expect(app.model.turns).toBe(2);
    expect(app.github.reviewsOn(pull)).toHaveLength(1);
    expect(app.summary(pull)).toContain(merge.sha.slice(0, 7));
    expect(app.summary(pull)).not.toContain('api.js');
  });

  test('that renames the file carries its findings along', async () => {
    const { app, pull } = await reviewed();
    await app.push(pull, { 'src/steps.js': null, 'lib/stages.js': FAULTY });

    expect(app.model.turns).toBe(2);
    expect(app.summary(pull)).toMatch(/- \[ \] .*lib\/stages\.js:8/);
  });

  test('that fixes everything ticks the list in place, and draws no remarks on code that was passed', async () => {
    const { app, pull } = await reviewed();
    app.model.script = findsFixed(finding(43, 'Name the factor 2.', { severity: 'suggestion' }));
    await app.push(pull, { 'src/steps.js': steps(12, { 2: 'value2 / 2', 9: 'value9 * 2' }) });

    expect(app.model.requests.at(-1)?.prompt).toMatch(/changed_since_last_review:\n.*\nsrc\/steps\.js: 8\n/);
    expect(app.github.reviewsOn(pull)).toHaveLength(1);
    expect(app.github.commentsOn(pull)).toHaveLength(1);
    expect(app.summary(pull)).toMatch(/Every finding has been fixed[^]*- \[x\]/);
    expect((await app.record(pull))?.jobs.review?.result).toMatchObject({
      fixed: 1,
      dropped: [{ reason: 'an earlier review passed that code' }],
    });
  });

  test('that mends a fault on another line is ticked on the word of the model', async () => {
    const { app, pull } = await reviewed();
    app.model.script = {
      '*': ({ prompt }: { prompt: string }) => ({
        review_comments: [],
        summary: '',
        fixed: /^id (\w+):/m.exec(prompt)?.slice(1),
      }),
    };
    await app.push(pull, {
      'src/steps.js': FAULTY.replace('  const value2', '  if (input2) return 0;\n  const value2'),
    });

    expect(app.summary(pull)).toMatch(/- \[x\] .*\(fixed\)/);
  });

  test('that fixes one of two like lines ticks its finding, and reopens it when the fix is undone', async () => {
    const twins = (second: string) => ({ 'src/steps.js': steps(12, { 2: second, 9: 'null' }) });
    const app = await startReview(finds(finding(8, 'Callers get null.')));
    const pull = await app.open(twins('null'));
    app.model.script = findsFixed();
    await app.push(pull, twins('0'));
    expect(app.summary(pull)).toMatch(/- \[x\] .*\(fixed\)/);
    expect(app.inline(pull)[0]?.body).toMatch(/^✅ \*\*Fixed[^]*Callers get null/);

    app.model.script = finds(finding(8, 'Callers get null.'));
    await app.push(pull, twins('null'));
    expect(app.summary(pull)).toMatch(/- \[ \] .*src\/steps\.js:8/);
    expect(app.inline(pull)).toMatchObject([{ body: expect.stringMatching(/^\*\*Warning/) }]);
  });

  test('that edits the line and keeps the fault leaves the finding open and unrepeated', async () => {
    const { app, pull } = await reviewed();
    await app.push(pull, { 'src/steps.js': steps(12, { 2: '(value2 + 1) / 0', 9: 'value9 * 2' }) });

    expect(app.inline(pull)).toHaveLength(1);
    expect(app.summary(pull)).toContain('1 open finding');
  });

  test('that adds a stray print above a flagged one neither ticks that finding nor repeats it', async () => {
    const app = await startReview(undefined);
    const pull = await app.open({ 'src/a.js': text('console.log(user);') });
    await app.push(pull, { 'src/a.js': text('console.log(order);', 'console.log(user);') });

    expect(app.inline(pull)).toHaveLength(1);
    expect(app.summary(pull)).toContain('1 open finding');
    expect(app.summary(pull)).not.toContain('[x]');
  });

  test('is reviewed once when three come in quick succession', async () => {
    const { app, pull } = await reviewed();
    app.model.script = finds();
    for (const factor of [3, 4, 5])
      app.github.push(pull, { changes: { 'src/steps.js': FAULTY.replace('* 2', `* ${factor}`) } });
    await app.settle();

    expect(app.model.turns).toBe(3);
    expect(app.model.requests.at(-1)?.prompt).toContain('value9 * 5');
  });

  test('sends the chat its list, and again only when a fault comes or goes', async () => {
    const received: unknown[] = [];
    const server = createServer(
      (request, response) => void json(request).then((body) => received.push(body) && response.end()),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const app = await startReview(finds(DIVISION), {
      env: { REPOKEEPER_CHAT_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}` },
    });
    const pull = await app.open({ 'src/steps.js': FAULTY }, { title: 'Hello <!channel>' });
    app.model.script = finds();
    await app.push(pull, { 'src/a.js': text('console.log(user);') });
    app.model.script = findsFixed();
    await app.push(pull, { 'src/steps.js': steps(12, { 2: 'value2 / 2' }) });

    expect(received).toMatchObject([
      {
        text: expect.stringMatching(/Hello &lt;!channel&gt;[^]*☐ Warning: src\/steps\.js:8/),
        findings: [{ status: 'open' }],
      },
      { text: expect.stringContaining('☑'), findings: [{ status: 'open' }, { status: 'fixed' }] },
    ]);
  });

  test('in live mode posts what shadow mode only planned', async () => {
    const { app, pull } = await reviewed({ config: { mode: 'shadow', review: { checkers: false } } });
    expect(app.github.writes).toEqual([]);
    app.configure({ review: { checkers: false } });
    await app.push(pull, { 'README.md': text('Steps') });

    expect(app.inline(pull)).toHaveLength(1);
  });
});

describe('blocking', () => {
  const states = (app: Awaited<ReturnType<typeof startReview>>, pull: number) =>
    app.github.reviewsOn(pull).map(({ state }) => state);

  test('is lifted by the push that fixes the cause, and comes back with the cause', async () => {
    const app = await startReview(undefined);
    const pull = await app.open(LEAK);
    await app.push(pull, { 'src/api.js': TEN_LINES + LEAK['src/api.js'] });
    expect(states(app, pull.number)).toEqual(['CHANGES_REQUESTED']);

    app.github.convertToDraft(pull);
    await app.push(pull, NO_LEAK);
    expect(states(app, pull.number)).toEqual(['DISMISSED']);

    app.github.markReady(pull);
    await app.push(pull, LEAK);
    expect(states(app, pull.number)).toEqual(['DISMISSED', 'CHANGES_REQUESTED']);
  });

  test('is not lifted by resolving its thread, and not renewed once a maintainer has dismissed it', async () => {
    const app = await startReview(undefined);
    const pull = await app.open(LEAK);
    for (const thread of app.inline(pull)) app.github.resolveThread(thread, 'contributor');
    await app.push(pull, { 'a.md': text('a') });
    expect(states(app, pull.number)).toEqual(['CHANGES_REQUESTED']);

    for (const review of app.github.reviewsOn(pull)) app.github.dismissReview(review, 'It is public.');
    await app.push(pull, { 'b.md': text('b') });
    expect(states(app, pull.number)).toEqual(['DISMISSED']);
  });

  test('that we may not dismiss is edited, once, to say that it can go', async () => {
    const app = await startReview(undefined);
    const pull = await app.open(LEAK);
    app.github.failNext('dismiss-review', 403);
    await app.push(pull, NO_LEAK);
    await app.push(pull, { 'a.md': text('a') });

    expect(app.github.reviewsOn(pull)[0]?.body.match(/a maintainer has to dismiss/g)).toHaveLength(1);
  });

  test("never follows from a model's finding, or with blocking turned off", async () => {
    const app = await startReview(finds({ ...DIVISION, severity: 'critical' }));
    const judged = await app.open({ 'src/steps.js': FAULTY });
    app.configure({ review: { blocking: false, checkers: false } });
    const leaky = await app.open(LEAK);

    expect([...states(app, judged.number), ...states(app, leaky.number)]).toEqual(['COMMENTED', 'COMMENTED']);
  });

  test('for a removed export is placed on the removed line', async () => {
    const files = { 'src/steps.js': steps(2), 'src/main.js': text("import { step2 } from './steps.js';") };
    const app = await startReview(undefined, { files });
    const pull = await app.open({ 'src/steps.js': steps(1) });

    expect(app.inline(pull)).toMatchObject([
      { side: 'LEFT', line: 6, body: expect.stringContaining('src/main.js:1') },
    ]);
  });
});

describe('the check run', () => {
  const conclusions = ({ repository }: Item) => repository.checkRuns.map(({ conclusion }) => conclusion);

  test("fails for a blocking rule, passes with the fix, and is never failed by the model's findings", async () => {
    const app = await startReview(finds({ ...DIVISION, severity: 'critical' }));
    app.github.dropNextResponse('checks/create');
    const pull = await app.open({ ...LEAK, 'src/steps.js': FAULTY });
    await app.push(pull, NO_LEAK);

    expect(pull.repository.checkRuns).toMatchObject([
      { name: 'Repokeeper review', conclusion: 'failure' },
      { name: 'Repokeeper review', conclusion: 'success', headSha: pull.pull.headSha },
    ]);
  });

  test('passes once a maintainer has dismissed the block, until there is a new cause', async () => {
    const app = await startReview(undefined);
    const pull = await app.open(LEAK);
    for (const review of app.github.reviewsOn(pull)) app.github.dismissReview(review, 'It is public.');
    await app.command(pull);
    await app.push(pull, { 'src/more.js': text(`const other = "${githubToken('other')}";`) });

    expect(conclusions(pull)).toEqual(['success', 'failure']);
  });

  test('is neutral when the model failed, and fails when the rules could not run', async () => {
    const app = await startReview({ '*': 'All good!' });
    const pull = await app.open({ 'src/steps.js': FAULTY });
    app.services.checkout = () => Promise.reject(new Error('The fetch broke off.'));
    await app.push(pull, { 'README.md': text('Steps') });

    expect(conclusions(pull)).toEqual(['neutral', 'failure']);
  });

  const BOT = { author: 'updater[bot]' };

  test("is all that a bot's pull request gets, and it comes from the rules", async () => {
    const app = await startReview(finds(DIVISION));
    const pull = await app.open({ ...LEAK, 'src/steps.js': FAULTY }, BOT);
    await app.push(pull, NO_LEAK);

    expect(conclusions(pull)).toEqual(['failure', 'success']);
    expect(pull.repository.checkRuns[0]?.ours?.output?.summary).toMatch(/src\/api\.js:1.*adds a credential/);
    expect(app.github.writes).toEqual(app.github.requestsTo('checks/create'));
    expect(app.model.turns).toBe(0);
  });

  test("leaves all findings to the review that is asked for on a bot's pull request, and then stays", async () => {
    const app = await startReview(finds(DIVISION));
    const pull = await app.open({ 'src/a.js': text('debugger;'), 'src/steps.js': FAULTY }, BOT);
    await app.command(pull);
    app.github.markReady(pull);
    await app.settle();

    expect(app.inline(pull)).toHaveLength(2);
    expect(pull.repository.checkRuns).toMatchObject([
      { ours: { output: { summary: expect.stringContaining('The model read 2') } } },
    ]);
  });

  test("can be passed on a bot's pull request by dismissing the block, and a fix lifts that block", async () => {
    const app = await startReview(undefined);
    const [accepted, mended] = [
      await app.open(LEAK, BOT),
      await app.open(LEAK, { ...BOT, message: 'Other' }),
    ];
    for (const pull of [accepted, mended]) await app.command(pull);
    for (const review of app.github.reviewsOn(accepted)) app.github.dismissReview(review, 'It is public.');
    await app.push(accepted, { 'a.md': text('a') });
    await app.push(mended, NO_LEAK);

    expect(conclusions(mended)).toEqual(['failure', 'failure', 'success', 'success']);
    expect(app.github.reviewsOn(mended)).toMatchObject([{ state: 'DISMISSED' }]);
  });

  test("fails on a bot's pull request when the rules could not run, and nothing else is written", async () => {
    const app = await startReview(undefined);
    app.services.checkout = () => Promise.reject(new Error('The fetch broke off.'));
    const pull = await app.open(NO_LEAK, BOT);

    expect(conclusions(pull)).toEqual(['failure']);
    expect(app.github.writes).toEqual(app.github.requestsTo('checks/create'));
  });

  test.each([
    ['in shadow mode', { mode: 'shadow' }],
    ['when it is ignored', { ignore: { authors: [BOT.author] } }],
  ])("is not set on a bot's pull request %s", async (_when, config) => {
    const app = await startReview(undefined, { config });
    await app.open(NO_LEAK, BOT);

    expect(app.github.writes).toEqual([]);
  });

  test('is left out where the App may not write it, and the review is the same', async () => {
    const app = await startReview(undefined);
    app.github.failNext('checks/create', 403, {}, 'Resource not accessible by integration');
    const pull = await app.open(LEAK);

    expect(conclusions(pull)).toEqual([]);
    expect(app.github.reviewsOn(pull)).toMatchObject([{ state: 'CHANGES_REQUESTED' }]);
    expect((await app.record(pull))?.jobs.review?.state).toBe('REVIEWED');
  });
});

test('a finding whose line was edited is not called fixed until the model has read it', async () => {
  const { app, pull } = await reviewed();
  Object.assign(app.model.script, { '*': 'No JSON.' });
  await app.push(pull, { 'src/steps.js': FAULTY.replace('value2 / 0', '(value2 / 0)') });

  expect(app.summary(pull)).toContain('1 open finding');
  expect(app.inline(pull).map(({ body }) => body)).toEqual([expect.not.stringContaining('Fixed')]);
});

test('the steps of an issue that is linked later are judged, also when only our comment holds them', async () => {
  const answer = { review_comments: [], summary: 'Adds a note.', spec_steps: [{ step: 1, done: false }] };
  const app = await startReview(
    { ...triageAnswers(), '*': answer },
    { files: TRIAGE_FILES, only: ['triage', 'review', 'commands'] },
  );
  const issue = app.github.openIssue(BUG_REPORT);
  await app.settle();
  await app.store.delete('items', itemId(issue.repository.id, issue.number));
  const pull = await app.open({ 'src/note.ts': text('export const note = 1;') });
  app.github.editIssue(pull, { body: `Fixes #${issue.number}` });
  await app.command(pull);

  expect(app.summary(pull)).toContain('1. **Not done**: Remove thousands separators');
});
