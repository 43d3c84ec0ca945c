import { describe, expect, test } from 'vitest';
import { MAX_COMMENT_CHARACTERS } from '../../../shared/core/limits.ts';
import { HOUR_MS } from '../../../shared/core/time.ts';
import { reply } from '../../support/model/index.ts';
import { finding, finds, githubToken, startReview, steps, text } from './support.ts';

const DIVIDES = { 'src/steps.js': steps(12, { 2: 'value2 / 0' }) };
const DIVISION = finding(8, '`value2` is divided by zero, so the result is always Infinity.');

describe('posting a review', () => {
  test('a finding outside every hunk goes to the summary, and the others go on their lines', async () => {
    const bodies = { 1: 'value1 / 0', 3: 'value3.length()', 5: '-value5', 7: 'eval(value7)' };
    const app = await startReview(
      finds(
        finding(3, 'Dividing by zero gives Infinity.'),
        finding(13, '`length` is no function, so this throws.'),
        finding(23, 'The sign is flipped for every caller.'),
        finding(33, 'Outside text reaches `eval`.', { severity: 'critical' }),
        finding(58, 'The last step still adds its number.'),
      ),
    );
    const pull = await app.open({ 'src/steps.js': steps(12, bodies) });

    expect(
      app
        .inline(pull)
        .map(({ line, side }) => `${side} ${line}`)
        .sort(),
    ).toEqual(['RIGHT 13', 'RIGHT 23', 'RIGHT 3', 'RIGHT 33']);
    expect(app.summary(pull)).toMatch(/src\/steps\.js:58.*The last step still adds its number/);
    expect(app.github.reviewsOn(pull)).toMatchObject([{ state: 'COMMENTED', commitId: pull.pull.headSha }]);
    expect(app.github.requestsTo('create-review').map(({ status }) => status)).toEqual([200]);
    expect(JSON.stringify(app.github.requestsTo('create-review')[0]?.body)).not.toContain('"position"');
  });

  test('a range across two hunks is narrowed to one and loses its one-click suggestion', async () => {
    const app = await startReview(
      finds(finding(43, 'Both steps divide by zero.', { start_line: 8, suggestion: '  return 1;' })),
    );
    const pull = await app.open({ 'src/steps.js': steps(12, { 2: 'value2 / 0', 9: 'value9 / 0' }) });

    expect(app.inline(pull)).toMatchObject([{ startLine: 40, line: 43 }]);
    expect(app.inline(pull)[0]?.body).not.toContain('```suggestion');
  });

  test('findings move into the body when GitHub refuses an anchor', async () => {
    const app = await startReview(finds(DIVISION));
    app.github.failNext('create-review', 422, {}, 'Line could not be resolved');
    const pull = await app.open(DIVIDES);

    expect(app.inline(pull)).toEqual([]);
    expect(app.github.reviewsOn(pull).map(({ body }) => body)).toEqual([
      expect.stringMatching(/src\/steps\.js:8[^]*divided by zero/),
    ]);
  });

  test('a block on our own pull request becomes a comment, and keeps its anchor', async () => {
    const app = await startReview(undefined);
    const leak = { 'src/api.js': text(`const token = "${githubToken()}";`) };
    const pull = await app.open(leak, { author: app.github.botLogin });
    await app.command(pull);

    expect(app.github.reviewsOn(pull)).toMatchObject([{ state: 'COMMENTED', comments: [{ line: 1 }] }]);
  });

  test('a review that fails every attempt says so, and keeps the earlier list', async () => {
    const app = await startReview(finds(DIVISION));
    const pull = await app.open(DIVIDES);
    app.services.checkout = () => Promise.reject(new Error('The fetch broke off.'));
    await app.push(pull, { 'README.md': text('Steps') });

    expect(app.summary(pull)).toMatch(/The review did not complete[^]*- \[ \] .*src\/steps\.js:8/);
  });

  test('a lost answer and a rate limit end in one review, one summary and one payment', async () => {
    const app = await startReview(finds(DIVISION));
    app.github.dropNextResponse('create-review');
    app.github.secondaryRateLimit('create-comment', 60);
    const pull = await app.open(DIVIDES);

    expect(app.github.reviewsOn(pull)).toHaveLength(1);
    expect(app.summaries(pull)).toHaveLength(1);
    expect(app.model.turns).toBe(2);
  });

  test('repeated deliveries and commands on one commit reuse its review', async () => {
    const app = await startReview(finds(DIVISION));
    const pull = app.github.openPullRequest({ changes: DIVIDES });
    const events = app.github.takeEvents();
    await app.deliver([...events, ...events]);
    await app.settle({ workers: 2 });
    const summary = app.summary(pull);
    await app.command(pull);

    expect(app.github.reviewsOn(pull)).toHaveLength(1);
    expect(app.model.turns).toBe(2);
    expect(app.summaries(pull).map(({ body }) => body)).toEqual([summary]);
  });

  test("a fork's own head is reviewed, though its branch is named like ours", async () => {
    const app = await startReview(finds(DIVISION));
    const pull = await app.open(DIVIDES, { fork: true, headRef: 'main' });

    expect(app.model.requests[0]?.prompt).toContain('8+   return value2 / 0;');
    expect(app.inline(pull)).toMatchObject([{ line: 8, commitId: pull.pull.headSha }]);
  });

  test('drafts and bots wait until they are ready or asked for', async () => {
    const app = await startReview(undefined);
    const draft = await app.open({ 'src/a.js': text('debugger;') }, { draft: true });
    const fromBot = await app.open(DIVIDES, { author: 'updater[bot]' });
    expect(app.github.writes).toEqual(app.github.requestsTo('checks/create'));
    expect(draft.repository.checkRuns).toMatchObject([{ headSha: fromBot.pull.headSha }]);

    app.github.markReady(draft);
    await app.command(fromBot);
    expect([app.summary(draft), app.summary(fromBot)]).toEqual(
      Array(2).fill(expect.stringContaining('No model is configured, so only the built-in rules ran')),
    );
  });

  test('a credential is named by file, line and kind, and its value goes nowhere', async () => {
    const token = githubToken();
    const app = await startReview(
      finds(
        finding(2, `The header holds ${token}, which is wrong for uploads.`, {
          file: 'src/api.js',
          suggestion: `send("${token}");`,
        }),
      ),
    );
    const pull = await app.open({ 'src/api.js': text(`const token = "${token}";`, 'send(token);') });

    expect(app.inline(pull)[0]).toMatchObject({
      path: 'src/api.js',
      line: 1,
      body: expect.stringContaining('GitHub token'),
    });
    expect(app.inline(pull)[1]?.body).not.toContain('```suggestion');
    const everything = [
      app.github.writes.map(({ body }) => body),
      app.logs,
      await app.runs(),
      await app.record(pull),
      app.model.requests,
    ];
    expect(JSON.stringify(everything)).not.toContain(token.slice(4));
  });

  test('generated text notifies nobody, and the code of a suggestion is left intact', async () => {
    const suggestion = '  return load("@scope/package");';
    const app = await startReview(
      finds(
        finding(8, 'Ask @bystander why this divides by zero. ![x](https://example.com/x.png)', {
          suggestion,
        }),
      ),
    );
    const pull = await app.open(DIVIDES);

    expect(app.inline(pull)[0]?.body).toContain(`\`\`\`suggestion\n${suggestion}\n\`\`\``);
    for (const body of [app.inline(pull)[0]?.body, app.summary(pull)])
      expect(body).not.toMatch(/ @bystander|!\[x]\(/);
  });

  test('past the cap, and below the confidence asked for, findings go to the summary', async () => {
    const app = await startReview(
      finds(
        finding(3, 'Perhaps an offset was meant.', { confidence: 0.3, severity: 'critical' }),
        finding(8, 'The caller expects a string.', { severity: 'suggestion' }),
        finding(13, 'Dividing by zero gives Infinity.'),
      ),
      { review: { maxComments: 1 } },
    );
    const pull = await app.open({ 'src/steps.js': steps(12, { 1: '1', 2: '2', 3: 'value3 / 0' }) });

    expect(app.inline(pull)).toMatchObject([{ line: 13 }]);
    expect(app.summary(pull).match(/^- \[ \]/gm)).toHaveLength(3);
  });

  test("CI's annotations reach the model and the summary, and are not posted again", async () => {
    const app = await startReview(finds(finding(3, 'The error is dropped.', { file: 'main.go' })), {
      review: { checkers: true },
    });
    const pull = app.github.openPullRequest({
      changes: { 'main.go': text('package main', '', 'func main() { run() }') },
    });
    app.github.addCheckRun(pull, {
      name: 'lint',
      annotations: [{ path: 'main.go', line: 3, message: 'Error return value is not checked' }],
    });
    await app.settle();

    expect(app.model.requests[0]?.prompt).toMatch(/already_reported:[^]*main\.go:3 lint: Error return value/);
    expect(app.inline(pull)).toEqual([]);
    await app.command(pull);
    expect(app.summary(pull)).toContain('Error return value is not checked');
  });

  test('the review goes on when the App may not read check runs', async () => {
    const app = await startReview(undefined, { review: { checkers: true } });
    app.github.failNext('checks/list-for-ref', 403);
    const pull = await app.open({ 'a.go': text('package a'), 'b.py': text('breakpoint()') });

    expect(app.summary(pull)).toContain('1 open finding');
  });

  test('a clean change gets no comment until someone asks', async () => {
    const app = await startReview(finds());
    const pull = await app.open(DIVIDES);
    expect([...app.github.commentsOn(pull), ...app.github.reviewsOn(pull)]).toEqual([]);

    await app.command(pull);
    expect(app.summary(pull)).toMatch(/Changes the steps\.\s+Nothing to report/);
  });

  test('each finding stands in full once: on its line, or folded in the summary', async () => {
    const fault = `${DIVISION.message} Divide by the number of steps instead.`;
    const remark = 'The name `value2` does not say what it holds.';
    const app = await startReview(finds(finding(8, fault), finding(8, remark, { severity: 'suggestion' })));
    const pull = await app.open(DIVIDES);

    const written = JSON.stringify(app.github.writes.map(({ body }) => body));
    expect([fault, remark].map((message) => written.split(message).length - 1)).toEqual([1, 1]);
    expect(app.inline(pull)).toMatchObject([{ body: expect.stringContaining(fault) }]);
    expect(app.summary(pull)).toMatch(/<summary>Other findings \(1\)[^]*does not say/);
  });
});

describe('when the model fails', () => {
  test.each([
    ['is blocked', reply.blocked()],
    ['is cut off', reply.cutOff('{"review_comments": [')],
    ['answers with nonsense', 'All good!'],
  ])('a model that %s gives a review that says it did not complete', async (_, answer) => {
    const app = await startReview({ '*': answer });
    const pull = await app.open(DIVIDES);

    expect(app.summary(pull)).toMatch(/The review did not complete[^]*src\/steps\.js/);
    expect(app.summary(pull)).not.toMatch(/Nothing to report|found nothing/);
    expect(app.github.reviewsOn(pull)).toEqual([]);
  });

  test('a finding that could not be verified is folded, not put on its line', async () => {
    const app = await startReview({ ...finds(DIVISION), 'review-verify': reply.blocked() });
    const pull = await app.open(DIVIDES);

    expect(app.inline(pull)).toEqual([]);
    expect(app.summary(pull)).toMatch(/<details>[^]*divided by zero/);
  });

  test('an outage is waited out, except by a leaked credential', async () => {
    const app = await startReview({ '*': reply.status(503) });
    const plain = app.github.openPullRequest({ changes: DIVIDES });
    const leaky = app.github.openPullRequest({
      changes: { 'src/api.js': text(`const token = "${githubToken()}";`) },
    });
    await app.settle({ withinMs: 0 });
    expect(app.summaries(plain)).toEqual([]);
    expect(app.github.reviewsOn(leaky)).toMatchObject([{ state: 'CHANGES_REQUESTED' }]);
    expect(app.summary(leaky)).toContain('did not complete');

    app.model.script = finds(DIVISION);
    await app.settle();
    expect(app.inline(plain)).toHaveLength(1);
  });

  test('a review that was posted early for a leaked credential is completed after the outage', async () => {
    const app = await startReview({ '*': reply.status(503) }, { only: ['review', 'sweep'] });
    const pull = await app.open({ ...DIVIDES, 'src/api.js': text(`const token = "${githubToken()}";`) });
    expect(app.summary(pull)).toContain('did not complete');

    app.model.script = finds(DIVISION);
    app.clock.advance(HOUR_MS);
    await app.runSchedule('sweep');

    expect(app.summary(pull)).not.toContain('did not complete');
    expect(app.inline(pull)).toHaveLength(2);
  });

  test('a spent daily limit stops the model and says so', async () => {
    const app = await startReview(finds(DIVISION), {
      env: { REPOKEEPER_DAILY_DOLLARS_PER_ITEM: '0.0000001' },
    });
    const pull = await app.open(DIVIDES);
    const { turns } = app.model;
    await app.push(pull, { 'src/steps.js': steps(12, { 3: '0' }) });

    expect(app.model.turns).toBe(turns);
    expect(app.summary(pull)).toContain('the daily spending limit was reached');
    // A workflow never wakes by itself, so no hour is promised.
    expect(app.summary(pull)).toContain('The next push, or `/repokeeper review`, goes on with the rest.');
    expect((await app.record(pull))?.jobs.review?.dueAtMs).toBeGreaterThan(app.clock.now());
  });
});

describe('large pull requests', () => {
  test('400 files are listed page by page, source is read first, and the summary counts the rest', async () => {
    const many = (count: number, path: (index: number) => string) =>
      Object.fromEntries(
        Array.from({ length: count }, (_, index) => [path(index), text(`export const n = ${index};`)]),
      );
    const app = await startReview(finds(), { review: { maxFiles: 10 } });
    const pull = await app.open({
      ...many(200, (index) => `dist/${index}.js`),
      ...many(150, (index) => `fixtures/${index}.js`),
      ...many(37, (index) => `guide/${index}.md`),
      'package-lock.json': text('{}'),
      ...many(12, (index) => `src/part${index}.js`),
    });

    const read = app.model.requests.flatMap(({ prompt }) => prompt.match(/^File \S+/gm) ?? []);
    expect(read).toEqual(Array(10).fill(expect.stringContaining('File src/')));
    expect(app.github.requestsTo('pulls/list-files')).toHaveLength(4);
    const summary = app.summary(pull);
    for (const part of [
      'read 10 of 400 files',
      '390 files not read',
      'generated (200 files)',
      'test data (150 files)',
      'lockfile (1 file)',
      'over the budget for one review (39 files)',
    ]) {
      expect(summary).toContain(part);
    }
    expect(summary.length).toBeLessThan(MAX_COMMENT_CHARACTERS);
  });

  test('a file too large for GitHub to show is still scanned, and its finding goes in the body', async () => {
    const rows = Array.from({ length: 25_000 }, (_, index) => `row ${index}`);
    const app = await startReview(undefined);
    const pull = await app.open({ 'data/rows.csv': text(...rows, githubToken()) });

    expect(app.github.reviewsOn(pull)).toMatchObject([
      { state: 'CHANGES_REQUESTED', comments: [], body: expect.stringContaining('data/rows.csv:25001') },
    ]);
  });
});

test('a credential behind a NUL byte, of which GitHub shows no diff, blocks from the summary', async () => {
  const app = await startReview(undefined);
  const pull = await app.open({ 'src/hidden.js': Buffer.from(`// \0\nconst a = "${githubToken()}";\n`) });

  expect(app.github.reviewsOn(pull).map(({ state }) => state)).toEqual(['CHANGES_REQUESTED']);
  expect(app.summary(pull)).toMatch(/src\/hidden\.js.*adds a credential/);
  expect(app.inline(pull)).toEqual([]);
});
