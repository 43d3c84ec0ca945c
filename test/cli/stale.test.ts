import { describe, expect, test } from 'vitest';
import { abandonedPull, ourComments, warnedPull } from '../jobs/stale/scenes.ts';
import { runCli, scratchFolder } from '../support/cli.ts';
import { listeningGitHub } from './listening.ts';

const actionsIn = ({ stdout }: { stdout: string }) =>
  (JSON.parse(stdout) as { action: string }[]).map(({ action }) => action);

describe('stale --from', () => {
  const unanswered = (number: number, fields = {}) => ({
    issue: { number, created_at: '2026-01-01T00:00:00Z', ...fields },
    timeline: [],
  });
  const run = (items: unknown, config = '', ...args: string[]) => {
    const cwd = scratchFolder({
      'items.json': typeof items === 'string' ? items : JSON.stringify(items),
      'config.yml': config,
    });
    return runCli(
      ['stale', '--from', 'items.json', '--config', 'config.yml', '--now', '2027-04-07', ...args],
      { cwd },
    );
  };

  test("takes a bot's marker for ours, and a person's for nothing", async () => {
    const { github, pull } = await warnedPull();
    const text = JSON.stringify({ issue: github.issueJson(pull), timeline: github.timelineJson(pull) });
    const renamed = text.replaceAll('repokeeper[bot]', 'chores[bot]');
    const forged = text.replaceAll('repokeeper[bot]', 'bystander').replaceAll('"Bot"', '"User"');
    expect(actionsIn(await run(`\uFEFF[\r\n${renamed},\r\n${forged}]`, '', '--json'))).toEqual([
      'close',
      'none',
    ]);
  });

  test('reads a hand-written file with few fields, and closes nothing that was answered', async () => {
    const [user, created_at] = [{ login: 'reporter' }, '2027-03-05T00:00:00Z'];
    const warned = (fields: object, ...later: object[]) => ({
      issue: unanswered(1, { user, pull_request: {}, labels: ['Stale'], ...fields }).issue,
      timeline: [
        { event: 'reviewed', user: { login: 'maintainer' }, author_association: 'member' },
        {
          event: 'commented',
          actor: { login: 'repokeeper[bot]' },
          body: '<!-- repokeeper:stale/first/2027-03-08 -->',
          created_at: '2027-03-01T00:00:00Z',
        },
        ...later,
      ],
    });
    const items = [
      warned({}),
      warned({ state: 'CLOSED' }),
      warned({ assignee: { login: 'maintainer' } }),
      warned({}, { event: 'commented', user }),
      warned({}, { event: 'line-commented', actor: user, created_at, comments: [{ body: 'Done.' }] }),
    ];
    expect(actionsIn(await run(items, '', '--json'))).toEqual([
      'close',
      'none',
      'unmark',
      'unmark',
      'unmark',
    ]);
  });

  test('never shows more warnings than the cap, and says that more are due', async () => {
    const items = Array.from({ length: 3000 }, (_, index) => unanswered(index + 1));
    const result = await run(items, 'stale: {waitingOnMaintainers: close}', '--json');
    expect(actionsIn(result).filter((action) => action === 'warn')).toHaveLength(30);
    expect(result.stderr).toContain('2970 more are due');
  });

  test('lists what waits on maintainers, with titles as plain text', async () => {
    const { stdout } = await run([unanswered(7, { title: 'Crash\u001b[2J\non start' })]);
    expect(stdout).toContain(
      '#7  waiting-on-maintainers  never answered by a maintainer (2026-01-01)  Crash on start',
    );
  });

  test.each([
    ['[{', '', 'not valid JSON'],
    [[{ issue: { number: 1 }, timeline: [] }], '', '0.issue.created_at is missing'],
    [
      [unanswered(1, { labels: ['help wanted'] })],
      'stale: {exempt: {labels: [help-wanted]}}',
      'label is "help wanted"',
    ],
    [[unanswered(1, { created_at: '01/02/2026' })], '', '0.issue.created_at: Expected an ISO date'],
    [[{ ...unanswered(1), timeline: [{ event: 'Commented' }] }], '', '0.timeline.0: "Commented" is not how'],
    [[], 'stale: {maxAction: 3}', 'Did you mean "stale.maxActions"'],
  ])('refuses %j with %j, and names the cause', async (items, config, cause) => {
    expect(await run(items, config)).toMatchObject({
      exitCode: 2,
      stdout: '',
      stderr: expect.stringContaining(cause),
    });
  });

  test('cannot be applied, and neither can another day', async () => {
    expect((await run([], '', '--apply')).exitCode).toBe(2);
    expect((await runCli(['stale', 'acme/widgets', '--now', '2030-01-01', '--apply'])).stderr).toContain(
      'cannot be used with',
    );
  });
});

test('stale is dry without --apply, warns once with it, and undo takes the warning back for good', async () => {
  const { github, cli, daysAgo } = await listeningGitHub();
  const pull = daysAgo(40, () => abandonedPull({ github }));
  daysAgo(40, () => github.openIssue({ title: 'Unanswered' }));
  const stale = (...args: string[]) => cli(['stale', 'acme/widgets', '--json', ...args]);
  expect(actionsIn(await stale())).toEqual(['warn', 'waiting-on-maintainers']);
  expect(github.writes).toEqual([]);

  expect([actionsIn(await stale('--apply'))[0], actionsIn(await stale('--apply'))[0]]).toEqual([
    'warn',
    'none',
  ]);
  expect([github.labelsOn(pull), ourComments({ github }, pull).length]).toEqual([['stale'], 1]);

  expect((await cli(['undo', '--since', '2020-01-01', '--apply'])).exitCode).toBe(0);
  await stale('--apply');
  expect([github.labelsOn(pull), ourComments({ github }, pull)]).toEqual([[], []]);
});

test("a person's token does not warn in the App's name", async () => {
  const { github, cli, daysAgo } = await listeningGitHub();
  daysAgo(40, () => abandonedPull({ github }));
  const env = { GITHUB_TOKEN: github.personalToken, REPOKEEPER_BOT_LOGIN: github.botLogin };
  const { exitCode, stderr } = await cli(['stale', 'acme/widgets', '--apply'], env);
  expect([exitCode, stderr, github.writes]).toEqual([2, expect.stringContaining('writes as maintainer'), []]);
});
