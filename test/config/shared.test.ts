import { describe, expect, test } from 'vitest';
import { configFrom } from '../../shared/config/load.ts';
import { readSettings } from '../../shared/config/settings.ts';
import { MINUTE_MS } from '../../shared/core/time.ts';
import { readConfig } from '../../shared/github/config.ts';
import { connect } from '../../shared/runner/connect.ts';
import { cloneOf } from '../cli/clone.ts';
import { startApp, type App, type AppOptions } from '../support/app.ts';

const SHADOW = 'mode: shadow\n';

function share({ github }: App, text: string, { path = 'repokeeper.yml', isPrivate = false } = {}) {
  return github.createRepository({ name: '.github', private: isPrivate, files: { [path]: text } });
}

const start = (options?: AppOptions) => startApp({ only: ['triage'], ...options });

/** Opens an empty issue, which in live mode gets a comment, and gives what was posted on it. */
async function commentsOnNewIssue(app: App): Promise<string[]> {
  app.clock.advance(MINUTE_MS);
  const issue = app.github.openIssue({ title: 'bug', repository: app.github.findRepository('acme/widgets') });
  await app.settle();
  return app.github.commentsOn(issue).map(({ body }) => body);
}

const POSTED = [expect.not.stringContaining('paused')];

test("a repository's own value replaces the shared one, option by option", () => {
  const shared = 'ignore: { authors: [a], labels: [x] }\nreview: { drafts: true, maxComments: 5 }';
  const own = 'ignore: { labels: [y] }\nreview:\n  maxComments: 10\n  drafts:';

  expect(configFrom({ shared: { path: 's', text: shared }, own: { path: 'o', text: own } })).toMatchObject({
    ignore: { authors: ['a'], labels: ['y'] },
    review: { drafts: true, maxComments: 10, enabled: true },
  });
});

describe("the owner's shared file", () => {
  test.each(['repokeeper.yml', 'repokeeper.yaml', '.github/repokeeper.yml'])(
    'at %s keeps a repository in shadow mode until its own file says live',
    async (path) => {
      const app = await start();
      share(app, SHADOW, { path }).installed = false;

      expect(await commentsOnNewIssue(app)).toEqual([]);
      expect(await app.runs()).toMatchObject([{ shadow: true }]);
      app.configure({ mode: 'live' });
      expect(await commentsOnNewIssue(app)).toEqual(POSTED);
    },
  );

  test('pauses the repository while it is broken, and says why', async () => {
    const app = await start({ config: { mode: 'live' } });
    const shared = share(app, '\nmode: shadwo');

    expect(await commentsOnNewIssue(app)).toEqual([
      expect.stringMatching(/paused[^]*acme\/\.github\/repokeeper\.yml:2: .*"shadow"/),
    ]);
    app.github.setFile('repokeeper.yml', '', shared);
    expect(await commentsOnNewIssue(app)).toEqual(POSTED);
  });

  test('is quoted in no comment, record or log if it is private', async () => {
    const app = await start({ repository: { private: false } });
    share(app, 'nightjar: 1\nmode: nightjar', { isPrivate: true });

    const comments = await commentsOnNewIssue(app);

    expect(comments).toEqual([expect.stringMatching(/paused[^]*repokeeper\.yml:2: This file is private/)]);
    expect(JSON.stringify([comments, await app.record(1), app.logs])).not.toContain('nightjar');
  });

  test('pauses the repository when the App is taken off it, but not when it is removed', async () => {
    const app = await start();
    const shared = share(app, SHADOW, { isPrivate: true });
    await commentsOnNewIssue(app);

    shared.installed = false;
    expect(await commentsOnNewIssue(app)).toEqual([expect.stringMatching(/paused[^]*Install the App on it/)]);
    shared.installed = true;
    app.github.setFile('repokeeper.yml', null, shared);
    expect(await commentsOnNewIssue(app)).toEqual(POSTED);
  });

  test.each([403, 503])('is not taken to be missing when GitHub answers %i', async (status) => {
    const app = await start();
    share(app, SHADOW);
    app.github.onRequest = ({ path }) =>
      path.startsWith('/repos/acme/.github/') ? { status, body: { message: 'No.' } } : undefined;

    expect(await commentsOnNewIssue(app)).toEqual([]);
    expect(await app.runs()).toEqual([]);
  });

  test('is not followed to a new owner', async () => {
    const app = await start();
    app.github.renameRepository(share(app, 'triage: { enabled: false }'), 'stranger/.github');

    expect(await commentsOnNewIssue(app)).toEqual(POSTED);
  });
});

describe('shadow mode', () => {
  test.each<[string, AppOptions]>([
    [
      "the operator's switch outranks a live file",
      { env: { REPOKEEPER_SHADOW: 'True' }, config: 'mode: live' },
    ],
    ['the switch holds back the report of a broken file', { env: { REPOKEEPER_SHADOW: '1' }, config: '[' }],
    ['a file that asks for it is not reported for another mistake', { config: `${SHADOW}ignroe: {}` }],
  ])('%s', async (_, options) => {
    const app = await start(options);
    await commentsOnNewIssue(app);

    expect(app.github.writes).toEqual([]);
    expect(await app.record(1)).toBeDefined();
  });

  test.each([
    ['triage', 'acme/widgets#1'],
    ['sweep', 'acme/widgets'],
    ['stale', 'acme/widgets'],
  ])('the switch holds back `%s --apply`', async (command, target) => {
    const { github, cli } = await cloneOf({ files: { 'README.md': '' } }, { REPOKEEPER_SHADOW: 'true' });
    github.openIssue({ title: 'bug' });

    const { exitCode, stdout, stderr } = await cli(command, target, '--apply');

    expect([exitCode, stdout + stderr, github.writes]).toEqual([
      0,
      expect.stringContaining('shadow mode'),
      [],
    ]);
  });

  test('a switch that is neither on nor off is refused', () => {
    expect(() => readSettings({ REPOKEEPER_SHADOW: 'ture' })).toThrow(
      'REPOKEEPER_SHADOW: must be true or false',
    );
  });
});

test.each<[string, Record<string, string>, string | undefined, number]>([
  ['no .github folder', { 'README.md': '' }, undefined, 61],
  ['no file', { '.github/CODEOWNERS': '' }, undefined, 1],
  ['its own file', { '.github/repokeeper.yml': SHADOW }, undefined, 1],
  ['a shared file', { '.github/CODEOWNERS': '' }, SHADOW, 0],
])(
  'a minute of sixty jobs in a repository with %s spends few requests',
  async (_, files, shared, counted) => {
    const app = await start({ files });
    if (shared) share(app, shared);
    const { github } = await connect(app.services, 'acme/widgets');
    await readConfig(app.services, github);
    app.github.requests.length = 0;

    for (let job = 0; job < 60; job++) {
      app.clock.advance(1000);
      await readConfig(app.services, github);
    }

    expect(app.github.requests.filter(({ status }) => status !== 304)).toHaveLength(counted);
  },
);
