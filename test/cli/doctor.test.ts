import { describe, expect, onTestFinished, test } from 'vitest';
import { startServer } from '../../cli/serve/serve.ts';
import { checkDeployed } from '../../cli/doctor/doctor.ts';
import { destroy } from '../../infra/destroy.ts';
import { CONFIG_PATH } from '../../shared/config/schema.ts';
import type { Check } from '../../shared/core/check.ts';
import type { Environment } from '../../shared/core/ports.ts';
import { fakeTerminal, runCli, scratchFolder } from '../support/cli.ts';
import { startCloud, type Cloud } from '../support/gcloud/cloud.ts';
import { PROJECT_ID } from '../support/gcloud/index.ts';
import { AppSettings } from '../support/github/app-settings.ts';
import { FakeGitHub } from '../support/github/index.ts';
import { reply, startOpenAiServer, type Script } from '../support/model/index.ts';
import { PING_SCRIPT } from '../support/ping-script.ts';

const statuses = (checks: Check[]) => Object.fromEntries(checks.map(({ name, status }) => [name, status]));
const problems = (checks: Check[]) =>
  checks
    .filter(({ status }) => status !== 'ok')
    .map(({ status, name, detail }) => `${status} ${name}: ${detail}`);

describe('on this machine', () => {
  async function setUp(script: Script = PING_SCRIPT) {
    const github = await new FakeGitHub().listen();
    Object.assign(new AppSettings(github).hook, {
      url: 'https://bot.test/webhook',
      secret: github.webhookSecret,
    });
    const model = await startOpenAiServer(script);
    onTestFinished(() => github.close());
    onTestFinished(() => model.close());
    github.createRepository();
    const env = {
      ...github.environment,
      ...model.env,
      GITHUB_WEBHOOK_SECRET: '',
      REPOKEEPER_DATA_DIR: scratchFolder(),
    };
    async function doctor(more: Environment = {}, ...args: string[]) {
      const { stdout, exitCode } = await runCli(['doctor', '--json', ...args], { env: { ...env, ...more } });
      return { exitCode, checks: (JSON.parse(stdout) as { checks: Check[] }).checks };
    }
    return { github, model, env, doctor };
  }

  test("a signed ping goes through a running server's queue and job, and nothing is written to GitHub", async () => {
    const { github, model, env, doctor } = await setUp();
    const secret = { GITHUB_WEBHOOK_SECRET: github.webhookSecret };
    const server = await startServer(fakeTerminal({ env: { ...env, ...secret } }).terminal, { port: '0' });
    onTestFinished(() => server.stop());

    const { exitCode, checks } = await doctor({ ...secret, PORT: new URL(server.url).port });

    expect(problems(checks)).toEqual([]);
    expect(Object.keys(statuses(checks))).toEqual([
      'webhook, queue and job',
      'git',
      'GitHub credentials',
      'model',
      'App repokeeper',
      "the App's webhook",
      'installation on acme',
      'configuration of acme/widgets',
    ]);
    expect({ exitCode, turns: model.turns, writes: github.writes }).toEqual({
      exitCode: 0,
      turns: 3,
      writes: [],
    });

    const wrong = await doctor({ GITHUB_WEBHOOK_SECRET: 'another' }, '--url', `${server.url}/webhook`);
    expect(problems(wrong.checks)).toEqual([expect.stringContaining('holds another webhook secret')]);
  });

  test('says that the shadow switch is on, and which shared file the App sees', async () => {
    const { github, doctor } = await setUp();
    github.createRepository({ name: '.github', files: { 'repokeeper.yml': 'review: { drafts: true }' } });

    const { checks } = await doctor({ REPOKEEPER_SHADOW: 'true' }, 'acme/widgets');

    expect(problems(checks)).toEqual([expect.stringMatching(/^warning shadow mode/)]);
    expect(checks.at(-1)?.detail).toBe('valid, with acme/.github/repokeeper.yml');
  });

  test('names a broken configuration, a near-miss label, an unaccepted permission and an owner who is not served', async () => {
    const { github, doctor } = await setUp();
    github.setFile(CONFIG_PATH, '\nmdoe: shadow\n');
    github.createRepository({
      name: 'gears',
      labels: ['help wanted'],
      files: { [CONFIG_PATH]: 'ignore: {labels: [help-wanted]}' },
    });
    github.install('acme').permissions.pull_requests = 'read';
    github.createRepository({ owner: 'stranger' });

    const { exitCode, checks } = await doctor();

    expect(exitCode).toBe(1);
    expect(problems(checks)).toEqual([
      expect.stringMatching(
        /^failed installation on acme: lacks permission pull_requests: write\. An owner has to accept/,
      ),
      expect.stringMatching(/^failed configuration of acme\/widgets: .*yml:2: .*Did you mean "mode"/),
      expect.stringMatching(/^failed configuration of acme\/gears: .*"help wanted"/),
      expect.stringMatching(/^warning installation on stranger: is not served/),
    ]);
    expect(statuses((await doctor({}, 'acme/Gears', 'acme/absent')).checks)).toMatchObject({
      'configuration of acme/gears': 'failed',
      'acme/absent': 'failed',
    });
  });

  test.each<[string, Script, RegExp]>([
    ['a refused key', { '*': reply.status(401) }, /^failed model/],
    ['a cheap model that is gone', { ...PING_SCRIPT, ping_cheap: reply.status(404) }, /^failed model/],
    [
      'a model that ignores tools',
      { '*': { word: 'guess' } },
      /^warning model: it answered without using the tool/,
    ],
  ])('reports %s and goes on', async (_, script, problem) => {
    const { checks } = await (await setUp(script)).doctor();

    expect(problems(checks)).toEqual([expect.stringMatching(problem)]);
    expect(checks.at(-1)?.name).toBe('configuration of acme/widgets');
  });

  test('fails for the id of another App, a server that is not running, and a token that cannot see the repository', async () => {
    const { github, doctor } = await setUp();
    const token = { GITHUB_APP_ID: '', GITHUB_PRIVATE_KEY: '', GITHUB_TOKEN: github.personalToken };

    expect(statuses((await doctor({ GITHUB_APP_ID: '1' })).checks)).toMatchObject({
      'GitHub credentials': 'failed',
      App: 'failed',
    });
    expect(statuses((await doctor({ GITHUB_WEBHOOK_SECRET: 'any', PORT: '9' })).checks)).toMatchObject({
      'webhook, queue and job': 'failed',
      model: 'ok',
    });
    expect(statuses((await doctor(token, 'acme/widgets', 'acme/absent')).checks)).toMatchObject({
      'configuration of acme/widgets': 'ok',
      'configuration of acme/absent': 'failed',
    });
  });

  test('with nothing set, says what is missing and asks no server', async () => {
    const { exitCode, stdout } = await runCli(['doctor']);

    expect(exitCode).toBe(0);
    expect(stdout).toMatch(
      /^ok +git: version[^]*warning GitHub credentials: none are set[^]*warning model: none is configured/,
    );
  });
});

describe('with --project', () => {
  async function doctor({ host }: Cloud): Promise<Check[]> {
    const checks: Check[] = [];
    for await (const check of checkDeployed(host, PROJECT_ID, [])) checks.push(check);
    return checks;
  }

  test('passes after a deploy, and notices a moved webhook, a stuck queue and a stopped deployment', async () => {
    const cloud = await startCloud();
    cloud.github.createRepository();
    await cloud.deploy();

    const healthy = await doctor(cloud);
    expect({ problems: problems(healthy), count: healthy.length }).toEqual({ problems: [], count: 8 });

    cloud.app.hook.url = 'https://elsewhere.test/';
    cloud.faults.isQueueStuck = true;
    expect(problems(await doctor(cloud))).toEqual([
      expect.stringContaining('no job answered'),
      expect.stringContaining('delivers to https://elsewhere.test/'),
    ]);

    await destroy(cloud.host, { project: PROJECT_ID, yes: true });
    expect(problems(await doctor(cloud))).toEqual([expect.stringContaining('is stopped or unfinished')]);
  });
});
