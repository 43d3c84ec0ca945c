import { expect, test } from 'vitest';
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
