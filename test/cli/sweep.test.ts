import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../support/cli.ts';
import { startGeminiServer, type ScriptedRequest } from '../support/model/index.ts';
import { BUG_REPORT, qualityAnswer, TRIAGE_FILES, triageAnswers } from '../support/triage-answers.ts';
import { listeningGitHub } from './listening.ts';

async function backlog() {
  const scene = await listeningGitHub();
  const { github, daysAgo } = scene;
  github.setFile('.github/repokeeper.yml', 'duplicates: {enabled: false}');
  const wish = () =>
    github.openIssue({
      title: 'Feature request: a dark theme',
      body: 'It would help at night.',
      labels: ['enhancement'],
    });
  const old = daysAgo(100, () => [wish(), wish(), wish()]);
  daysAgo(99, () => github.comment(old[0]!, { author: 'maintainer', body: '/repokeeper explain' }));
  wish();
  return scene;
}

const numbersIn = ({ stdout }: { stdout: string }) =>
  (JSON.parse(stdout) as { number: number }[]).map(({ number }) => number);

test('sweep lists what was missed since the installation, with reasons, and writes nothing', async () => {
  const { github, cli } = await backlog();
  const { stdout } = await cli(['sweep', 'acme/widgets', '--json']);
  expect(JSON.parse(stdout)).toEqual([{ number: 4, job: 'triage', reason: 'not triaged' }]);
  expect(github.writes).toEqual([]);
});

test("with a person's token, a reply reopens what we closed and not what they closed by hand", async () => {
  const { github, cli, daysAgo } = await listeningGitHub();
  const issues = ['Closed.\n\n<!-- repokeeper:closing/a/2027-01-01 -->', 'We will not do this.'].map(
    (body) => {
      const issue = daysAgo(40, () => github.openIssue({ title: 'A wish', labels: ['stale'] }));
      daysAgo(3, () =>
        github.closeItem(github.comment(issue, { author: 'maintainer', body }).item, {
          reason: 'not_planned',
        }),
      );
      daysAgo(2, () => github.comment(issue, { body: 'I still need it.' }));
      return issue;
    },
  );
  await cli(['sweep', 'acme/widgets', '--apply'], { GITHUB_TOKEN: github.personalToken });
  expect(issues.map(({ state }) => state)).toEqual(['open', 'closed']);
});

test('--since estimates the cost of a backlog before any model is called', async () => {
  const { cli } = await backlog();
  const model = { GEMINI_API_KEY: 'unused', GOOGLE_GEMINI_BASE_URL: 'http://127.0.0.1:9' };
  const { stderr, exitCode } = await cli(
    ['sweep', 'acme/widgets', '--since', '2020-01-01', '--limit', '3'],
    model,
  );
  expect(stderr).toMatch(/3 jobs of 4;.*about \$0\.[1-9]/);
  expect(exitCode).toBe(0);
});

test('--apply works through a backlog under the limit, oldest first, and fires no old command', async () => {
  const { github, cli } = await backlog();
  const apply = () =>
    cli(['sweep', 'acme/widgets', '--since', '2020-01-01', '--limit', '2', '--apply', '--json']);
  const first = await apply();
  expect(first.stderr).toMatch(/No model cost[^]*2\/2/);
  expect([numbersIn(first), numbersIn(await apply())]).toEqual([
    [1, 2],
    [3, 4],
  ]);
  expect(github.commentsOn(1)[0]?.reactions).toEqual([]);
});

const BACKLOG = ['sweep', 'acme/widgets', '--since', '2020-01-01', '--json'];

test('a backlog can be filtered and reversed, and leaves alone what a maintainer has answered', async () => {
  const { github, cli, daysAgo } = await backlog();
  daysAgo(50, () => github.comment(2, { author: 'maintainer', body: 'Good idea.' }));
  github.addLabel(3, 'later');
  github.openIssue({ title: 'No labels' });
  const list = async (...options: string[]) => numbersIn(await cli([...BACKLOG, ...options]));

  expect(await list('--newest-first')).toEqual([5, 4, 3, 1]);
  expect(await list('--label', 'Enhancement', '--without-label', 'later')).toEqual([1, 4]);
  expect(await list('--unlabelled')).toEqual([5]);
  expect(await list('--jobs', 'review')).toEqual([]);
  github.addLabel(2, 'security');
  expect(await list('--label', 'security')).toEqual([2]);
});

test('a backlog leaves alone an answered issue that the store already knows', async () => {
  const { github, cli, daysAgo } = await listeningGitHub();
  const issues = daysAgo(100, () => [github.openIssue({ title: 'One' }), github.openIssue({ title: 'Two' })]);
  github.setFile('.github/repokeeper.yml', 'mode: shadow');
  await cli([...BACKLOG, '--apply']);
  github.setFile('.github/repokeeper.yml', 'mode: live');
  github.comment(issues[0]!, { author: 'maintainer', body: 'I can reproduce it.' });

  expect(numbersIn(await cli(BACKLOG))).toEqual([2]);
});

test('--label-only sets kinds in one turn each, and neither it nor a later sweep comments or starts a clock', async () => {
  const { github, cli, daysAgo } = await listeningGitHub();
  github.ensureLabel(github.repository, { name: 'kind/bug' });
  const verdicts = ['OK', 'FEATURE', 'QUESTION', 'NEEDS_INFO', 'SPAM'] as const;
  const issues = daysAgo(100, () =>
    verdicts.map((verdict) => github.openIssue({ title: `Export`, body: `is-${verdict}` })),
  );
  const model = await startGeminiServer({
    quality: ({ prompt }: ScriptedRequest) =>
      qualityAnswer(verdicts.find((one) => prompt.includes(`is-${one}`))!),
  });
  onTestFinished(() => model.close());

  expect((await cli([...BACKLOG, '--label-only', '--apply'], model.env)).exitCode).toBe(0);
  await cli([...BACKLOG, '--apply'], model.env);

  expect(issues.map((issue) => github.labelsOn(issue))).toEqual([
    ['kind/bug'],
    ['enhancement'],
    ['question'],
    [],
    [],
  ]);
  expect([issues.flatMap((issue) => github.commentsOn(issue)), model.turns]).toEqual([[], 5]);
});

test('a backlog counts a reply that follows a command as an answer, and a command alone as none', async () => {
  const { github, cli, daysAgo } = await listeningGitHub();
  for (const body of ['/kind bug\r\n\r\nI can reproduce it.', '/kind bug\r\n/area cli\r\n']) {
    const issue = daysAgo(100, () => github.openIssue({ title: 'One' }));
    github.comment(issue, { author: 'maintainer', body });
  }

  expect(numbersIn(await cli(BACKLOG))).toEqual([2]);
});

test('--label-only costs less, and from an empty store leaves our analysis of an edited issue alone', async () => {
  const { github, cli, daysAgo } = await listeningGitHub();
  for (const [path, text] of Object.entries(TRIAGE_FILES)) github.setFile(path, text);
  const model = await startGeminiServer(triageAnswers());
  onTestFinished(() => model.close());
  const issue = daysAgo(100, () => github.openIssue(BUG_REPORT));
  const dollars = async (...flags: string[]) =>
    Number(/about \$([\d.]+)/.exec((await cli([...BACKLOG, ...flags], model.env)).stderr)?.[1]);
  expect(await dollars('--label-only')).toBeLessThan(await dollars());

  await cli(['triage', 'acme/widgets#1', '--apply'], model.env);
  github.editIssue(issue, { title: 'parsePrice refuses 1,200' });
  const writes = github.writes.length;
  const env = { ...model.env, REPOKEEPER_DATA_DIR: scratchFolder() };
  expect(numbersIn(await cli([...BACKLOG, '--label-only', '--apply'], env))).toEqual([]);
  expect(github.writes).toHaveLength(writes);
  expect(numbersIn(await cli(BACKLOG, env))).toEqual([1]);
});
