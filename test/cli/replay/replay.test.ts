import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { DAY_MS } from '../../../shared/core/time.ts';
import { runCli, scratchFolder } from '../../support/cli.ts';
import { virtualClock } from '../../support/clock.ts';
import { FakeGitHub } from '../../support/github/index.ts';
import { accuracyOf, loadLocateHistory } from '../../support/locate-history.ts';
import { reply, startGeminiServer, type Script, type ScriptedRequest } from '../../support/model/index.ts';
import {
  BUG_REPORT,
  qualityAnswer,
  SOURCE_FILE,
  TEST_FILE,
  TRIAGE_FILES,
  triageAnswers,
} from '../../support/triage-answers.ts';

async function startHistory(script?: Script) {
  const clock = virtualClock('2026-06-01T00:00:00Z');
  const github = new FakeGitHub({ now: () => clock.now() });
  github.createRepository({ files: TRIAGE_FILES });
  await github.listen();
  onTestFinished(() => github.close());
  const model = await startGeminiServer({ ...triageAnswers(), duplicates: { verdicts: [] }, ...script });
  onTestFinished(() => model.close());
  const cwd = scratchFolder();
  const env = { ...github.environment, ...(script && model.env), REPOKEEPER_DATA_DIR: cwd };
  const run = (...args: string[]) => runCli(args, { env, cwd });
  const replay = (...args: string[]) => run('replay', 'acme/widgets', ...args);
  return {
    github,
    model,
    cwd,
    run,
    replay,
    nextDay: () => clock.advance(DAY_MS),
    replayJson: async (...args: string[]) => JSON.parse((await replay('--json', ...args)).stdout),
    linkRepository: () => {
      mkdirSync(join(cwd, 'repos/acme'), { recursive: true });
      symlinkSync(github.gitDirectoryOf(), join(cwd, 'repos/acme/widgets'));
    },
  };
}

test('it scores the file ranking as `eval locate` does, each issue at its own commit, and writes nothing', async () => {
  const { github, cwd, run, replayJson, nextDay, linkRepository } = await startHistory();
  const caseAt = (id: string, issue: { title: string; body: string }, file: string) => {
    const base_commit = github.repository.history.head ?? '';
    nextDay();
    return { id, repo: 'acme/widgets', base_commit, ...issue, files: [file] };
  };
  const cases = [caseAt('found', BUG_REPORT, SOURCE_FILE), caseAt('second', BUG_REPORT, 'src/cart.ts')];
  github.setFiles({ [SOURCE_FILE]: null, 'src/amount.ts': TRIAGE_FILES[SOURCE_FILE] });
  cases.push(caseAt('moved', { ...BUG_REPORT, title: `[Feature] ${BUG_REPORT.title}` }, 'src/amount.ts'));
  expect(loadLocateHistory(github, cases)).toEqual(cases);
  writeFileSync(join(cwd, 'cases.jsonl'), cases.map((one) => JSON.stringify(one)).join('\n'));
  linkRepository();

  const { scores } = await replayJson('--jobs', 'triage', '--export', 'exported');
  const evaluate = async (path: string) =>
    JSON.parse((await run('eval', 'locate', path, '--repos', 'repos', '--json')).stdout).all.accuracy;

  expect(accuracyOf(scores)).toMatchObject({ 1: 66.7, 10: 100 });
  expect(await evaluate('cases.jsonl')).toEqual(accuracyOf(scores));
  expect(await evaluate('exported/locate.jsonl')).toEqual(accuracyOf(scores));
  expect(github.writes).toEqual([]);
});

test("the files to find follow the day's .gitattributes", async () => {
  const { github, cwd, replay, nextDay } = await startHistory();
  nextDay();
  github.setFiles({
    '.gitattributes': 'src/cart.ts linguist-generated\nvendor/own.ts -linguist-vendored\n',
    'vendor/own.ts': 'export const own = 1;\n',
  });
  const files = [SOURCE_FILE, 'src/cart.ts', 'vendor/own.ts'];
  const base_commit = github.repository.history.head ?? '';
  nextDay();
  loadLocateHistory(github, [{ id: 'fixed', repo: 'acme/widgets', base_commit, ...BUG_REPORT, files }]);

  await replay('--jobs', 'triage', '--export', 'exported');

  const exported = JSON.parse(readFileSync(join(cwd, 'exported/locate.jsonl'), 'utf8'));
  expect(exported.files).toEqual([SOURCE_FILE, 'vendor/own.ts']);
});

test('the real reports we would have closed come first, judged without anything that came later', async () => {
  const { github, model, cwd, replay, nextDay } = await startHistory({
    quality: qualityAnswer('SPAM', { reasoning: 'An advert.\n  #9 A line of its own' }),
  });
  const real = github.openIssue({ title: 'Watches are mispriced', body: 'See the shop.' });
  const junk = github.openIssue({ title: 'Cheap watches', body: 'Buy now.', labels: ['bug'] });
  nextDay();
  github.comment(real, { author: 'reporter', body: 'Hindsight: it is the comma.' });
  github.editIssue(real, { title: 'Hindsight: commas in prices', by: 'maintainer' });
  github.addLabel(real, 'security');
  github.merge(github.openPullRequest({ body: 'Fixes #1', changes: { [SOURCE_FILE]: 'fixed\n' } }));
  github.closeItem(junk, { reason: 'not_planned' });

  const { stdout, stderr } = await replay(
    '--jobs',
    'triage',
    '--report',
    'replay.html',
    '--repo',
    github.gitDirectoryOf(),
  );

  expect(stderr).toMatch(/^Items to replay: 2\. Estimated model cost: about \$[^]*2\/2/);
  expect(stdout).toMatch(
    /^Real reports .*: 1\n {2}#1 Watches are mispriced\n.*SPAM.*\n.*fixed by #3[^]*Other issues.*: 1\n {2}#2/,
  );
  expect(model.requests.map(({ prompt }) => prompt).join()).not.toContain('Hindsight');
  expect(readFileSync(join(cwd, 'replay.html'), 'utf8')).toContain('Watches are mispriced');
  expect(github.writes).toEqual([]);
  expect(existsSync(join(cwd, 'repokeeper.db'))).toBe(false);
});

test('verdicts, effort, spec files and duplicates are set against what maintainers did', async () => {
  const { github, run, replayJson, nextDay, linkRepository } = await startHistory({
    duplicates: { verdicts: [{ number: 1, verdict: 'duplicate', reason: 'The same comma.' }] },
  });
  const original = github.openIssue(BUG_REPORT);
  nextDay();
  const again = github.openIssue({ ...BUG_REPORT, author: 'bystander' });
  nextDay();
  for (const label of ['type: bug', 'effort/large']) github.addLabel(original, label);
  github.comment(again, { author: 'maintainer', body: 'Duplicate of #1' });
  github.closeItem(again, { duplicateOf: original });
  github.setFiles({
    [SOURCE_FILE]: 'fixed\n',
    [TEST_FILE]: 'tested\n',
    'src/new.ts': '',
    'README.md': 'Fixed.\n',
  });
  github.closeItem(original, { commit: github.repository.history.head });
  linkRepository();

  const { scores, confusion } = await replayJson('--export', 'out', '--repo', github.gitDirectoryOf());

  expect(confusion).toMatchObject({ bug: { OK: 1 }, unlabelled: { OK: 1 } });
  expect(scores).toMatchObject({
    effort_agreement: { value: 0, cases: 1 },
    spec_file_recall: { value: 1 },
    marked_duplicates_noticed: { value: 1, cases: 1 },
    duplicate_notices_confirmed: { value: 1, cases: 1 },
  });
  const evaluated = JSON.parse(
    (await run('eval', 'triage', 'out/triage.jsonl', '--repos', 'repos', '--json')).stdout,
  );
  for (const name of ['verdict_agreement', 'effort_agreement', 'spec_file_recall']) {
    expect(evaluated.scores[name]).toEqual(scores[name]);
  }
  expect(JSON.parse((await run('eval', 'duplicates', 'out/duplicates', '--json')).stdout)).toMatchObject({
    scored: 1,
    failed: 0,
  });
});

test('a pull request is reviewed at the commit that people first reviewed, not after the fix', async () => {
  const { github, cwd, run, replayJson, linkRepository } = await startHistory();
  const conflicted = '<<<<<<< HEAD\nexport const a = 1;\n=======\nexport const a = 2;\n>>>>>>> other\n';
  const pull = github.openPullRequest({ changes: { 'src/a.ts': conflicted } });
  const reviewed = pull.pull.headSha;
  github.review(pull, { comments: [{ path: 'src/a.ts', line: 1, body: 'A conflict was left in.' }] });
  github.merge(github.push(pull, { changes: { 'src/a.ts': 'export const a = 2;\n' } }));
  github.openPullRequest({ changes: { 'src/b.ts': 'export const b = 1;\n' } });
  linkRepository();

  const { scores, cases, failed } = await replayJson('--export', 'out');

  expect(failed).toEqual([]);
  expect(cases).toMatchObject([
    { ending: 'merged', review: { head: reviewed, blocks: true, wasMerged: false } },
    { ending: 'still open' },
  ]);
  expect(scores.finding_recall).toMatchObject({ value: 1 });
  const evaluated = await run('eval', 'review', 'out/review.jsonl', '--repos', 'repos', '--json');
  expect(JSON.parse(evaluated.stdout)).toMatchObject({ cases: 2, failed: 0, findings: 1, blocked: 1 });
  // Nobody reviewed the second, so `eval` must not take it for one without faults.
  expect(readFileSync(join(cwd, 'out/review.jsonl'), 'utf8').match(/"findings"/g)).toHaveLength(1);
  expect(github.writes).toEqual([]);
});

test('an interrupted replay goes on where it stopped, and a new configuration starts afresh', async () => {
  const isLast = ({ prompt }: ScriptedRequest) => prompt.includes('Idea 3');
  const { github, model, cwd, replay, replayJson } = await startHistory({
    quality: (request: ScriptedRequest) => (isLast(request) ? reply.status(503) : qualityAnswer('FEATURE')),
  });
  for (const number of [1, 2, 3]) github.openIssue({ title: `Idea ${number}` });

  const stopped = await replay('--jobs', 'triage');
  model.script['quality'] = qualityAnswer('FEATURE');
  const resumed = await replayJson('--jobs', 'triage');

  expect(stopped).toMatchObject({
    exitCode: 75,
    stdout: '',
    stderr: expect.stringContaining('2 of 3 items are kept'),
  });
  expect([resumed.issues, model.requestsFor('quality').filter((request) => !isLast(request)).length]).toEqual(
    [3, 2],
  );
  writeFileSync(
    join(cwd, 'trial.yml'),
    'triage:\n  featureRequests: close\nignore:\n  authors: [bystander]\n',
  );
  github.openIssue({ title: 'Idea 4', author: 'bystander' });
  expect((await replayJson('--jobs', 'triage', '--config', 'trial.yml')).would_also_have_closed).toHaveLength(
    3,
  );
});

test('the estimate and a limit of nothing both spend nothing', async () => {
  const { github, model, replay } = await startHistory({});
  for (const number of [1, 2, 3]) github.openIssue({ title: `Idea ${number}` });
  github.openIssue({ title: 'Dashboard', author: 'helper[bot]' });

  expect((await replay('--estimate', '--last', '2')).stdout).toMatch(/^Items to replay: 2\. Estimated/);
  expect(await replay('--max-dollars', '0')).toMatchObject({
    exitCode: 75,
    stderr: expect.stringContaining('0 of 3'),
  });
  expect(model.turns).toBe(0);
});

test('one item that fails is named and the rest are scored', async () => {
  const { github, replayJson } = await startHistory();
  github.openIssue({ ...BUG_REPORT, createdAt: '2020-01-01T00:00:00Z' });
  github.openIssue(BUG_REPORT);

  expect(await replayJson('--jobs', 'triage')).toMatchObject({
    issues: 1,
    failed: [{ number: 1, error: expect.stringContaining('no commit as old') }],
  });
});
