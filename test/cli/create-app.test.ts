import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startServer } from '../../cli/serve/serve.ts';
import { appFileOf, withStoredApp } from '../../cli/serve/stored-app.ts';
import { fakeTerminal, runCli, scratchFolder } from '../support/cli.ts';
import { AppSettings } from '../support/github/app-settings.ts';
import { FakeGitHub } from '../support/github/index.ts';
import { BUG_REPORT } from '../support/triage-answers.ts';

const ADDRESS = 'https://a-long-name-for-a-bot.widgets.example/';

async function setUp() {
  const github = await new FakeGitHub().listen();
  onTestFinished(() => github.close());
  github.createRepository();
  const env = {
    GITHUB_API_URL: github.apiUrl,
    BROWSER: 'true',
    PORT: '0',
    REPOKEEPER_DATA_DIR: join(scratchFolder(), 'data'),
  };
  const settings = new AppSettings(github);
  /** Starts the server, and clicks as a person would. */
  async function create(more = {}) {
    const { terminal, written } = fakeTerminal({ env: { ...env, ...more } });
    const starting = startServer(terminal, { createApp: ADDRESS, organization: 'acme' });
    const page = await vi.waitUntil(() => /go to (http\S+)/.exec(written.stderr)?.[1], 20_000);
    await fetch(settings.submitPage(await (await fetch(page)).text()));
    return { server: await starting, terminal, written };
  }
  return { github, settings, env, create };
}

test('one click gives serve its App, which it keeps from other users, logs and hosts, and uses after a restart', async () => {
  const { github, settings, env, create } = await setUp();

  const { server, terminal, written } = await create();
  await server.stop();

  expect(settings.hook.url).toBe(`${ADDRESS}webhook`);
  expect(written.stderr).toContain('/installations/new');
  expect([appFileOf(terminal), env.REPOKEEPER_DATA_DIR].map((path) => statSync(path).mode & 0o777)).toEqual([
    0o600, 0o700,
  ]);
  expect(written.stdout + written.stderr).not.toMatch(new RegExp(`PRIVATE KEY|${github.webhookSecret}`));
  const elsewhere = fakeTerminal({ env: { ...env, GITHUB_API_URL: 'http://127.0.0.1:9' } }).terminal;
  expect(withStoredApp(elsewhere).GITHUB_PRIVATE_KEY).toBeUndefined();

  const again = await startServer(fakeTerminal({ env }).terminal, { createApp: ADDRESS });
  onTestFinished(() => again.stop());
  github.openIssue(BUG_REPORT);
  const delivery = github.signedDelivery(github.takeEvents().at(-1)!);
  expect((await fetch(`${again.url}/webhook`, { method: 'POST', ...delivery })).status).toBe(202);
  expect(await runCli(['doctor', '--url', `${again.url}/webhook`], { env })).toMatchObject({ exitCode: 0 });
  expect(settings.created).toHaveLength(1);
});

test("a webhook secret that the operator has set becomes the new App's", async () => {
  const { settings, create } = await setUp();

  await (await create({ GITHUB_WEBHOOK_SECRET: 'chosen' })).server.stop();

  expect(settings.hook).toMatchObject({ secret: 'chosen', url: `${ADDRESS}webhook` });
});

test('no App is created where its key could not be kept', async () => {
  const { env } = await setUp();
  const REPOKEEPER_DATA_DIR = join(scratchFolder({ file: '' }), 'file', 'data');

  expect(
    await runCli(['serve', '--create-app', ADDRESS], { env: { ...env, REPOKEEPER_DATA_DIR } }),
  ).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/^repokeeper: Cannot keep the App's key/),
  });
});
