import { randomBytes } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { describeDeploy } from '../../infra/deploy.ts';
import { formatCommand } from '../../infra/gcloud.ts';
import { InputError } from '../../shared/core/errors.ts';
import { startCloud, type Cloud } from '../support/gcloud/cloud.ts';
import { BUCKET, isRead, PROJECT_ID, PROJECT_NUMBER } from '../support/gcloud/index.ts';

const changes = ({ gcloud }: Cloud) => gcloud.calls.filter(({ command }) => !isRead(command));
const versionCounts = ({ gcloud }: Cloud) =>
  [...gcloud.secrets].map(([id, versions]) => [id, versions.length]);
const newSecret = () => randomBytes(16).toString('hex');

describe('a first deploy', () => {
  test("by the project's Owner ends with a running bot that GitHub delivers to, and the install link", async () => {
    const cloud = await startCloud();
    const { gcloud, github, app } = cloud;

    const { installUrl } = await cloud.deploy({ organization: 'acme' });

    expect(installUrl).toBe(`${github.serverUrl}/apps/repokeeper/installations/new`);
    expect(app.created).toMatchObject([
      {
        address: '/organizations/acme/settings/apps/new',
        manifest: {
          public: false,
          hook_attributes: { url: `https://repokeeper-webhook-${PROJECT_NUMBER}.us-central1.run.app` },
        },
      },
    ]);
    expect(gcloud.environmentOf('webhook')).toEqual({
      GITHUB_WEBHOOK_SECRET: app.hook.secret,
      REPOKEEPER_ALLOWED_OWNERS: 'acme',
    });
    expect(gcloud.environmentOf('job')).toEqual({
      GITHUB_APP_ID: String(github.appId),
      GITHUB_PRIVATE_KEY: github.privateKey,
      GITHUB_SERVER_URL: github.serverUrl,
      GOOGLE_GENAI_USE_VERTEXAI: 'true',
      REPOKEEPER_ALLOWED_OWNERS: 'acme',
    });
    expect(app.hook).toMatchObject({ url: gcloud.webhookUrl, content_type: 'json' });
    expect(gcloud.running?.service.alert_email).toBe(gcloud.account);
    expect(cloud.said.join('\n')).toMatch(
      /ok +webhook, queue and job[^]*ok +git[^]*ok +GitHub credentials[^]*ok +model/,
    );
  });

  test('puts no secret on a command line, in an upload, in the bucket or on the screen', async () => {
    const cloud = await startCloud();
    const { gcloud, github } = cloud;
    const chat = (cloud.host.env.REPOKEEPER_CHAT_URL = `https://chat.test/${newSecret()}`);

    await cloud.deploy({ setSecret: ['REPOKEEPER_CHAT_URL'] });

    const stored = [...(gcloud.buckets.get(BUCKET) ?? [])];
    const exposed = JSON.stringify([
      gcloud.calls.map(({ args }) => args),
      gcloud.uploads,
      stored,
      cloud.said,
    ]);
    for (const secret of [github.privateKey.split('\n')[1], github.webhookSecret, gcloud.token, chat]) {
      expect(exposed).not.toContain(secret);
    }
    expect(gcloud.environmentOf('job').REPOKEEPER_CHAT_URL).toBe(chat);
  });

  test('uploads compiled code with no scripts, development packages or command line tool', async () => {
    const cloud = await startCloud();
    await cloud.deploy();

    const upload = cloud.gcloud.uploads.find((files) => 'package.json' in files) ?? {};
    expect(Object.keys(upload).sort()).toEqual([
      '.npmrc',
      'dist/functions/index.js',
      'dist/shared/index.js',
      'package-lock.json',
      'package.json',
    ]);
    expect(JSON.parse(upload['package.json'] ?? '')).toMatchObject({ engines: { node: '24.x' } });
    expect(upload['package.json']).not.toMatch(/"scripts"|vitest/);
    expect(upload['package-lock.json']).toContain('node_modules/yaml');
    expect(upload['package-lock.json']).not.toContain('vitest');
  });

  test('changes only what its dry run showed', async () => {
    const cloud = await startCloud();
    await cloud.deploy();

    const shown = describeDeploy({ project: PROJECT_ID, browser: true, set: [], setSecret: [], unset: [] })
      .flatMap((line) => /^ +\$ (.*)/.exec(line)?.[1] ?? [])
      .map((line) => line.replaceAll('PROJECT_NUMBER', PROJECT_NUMBER));
    const run = changes(cloud)
      // On a first deploy there is no lock to remove.
      .filter(({ command }) => command !== 'storage rm')
      .map(({ args }) => formatCommand(args.slice(0, -1)).replace(/submit \S+/, 'submit UPLOAD_FOLDER'));
    expect(new Set(run)).toEqual(new Set(shown));
  });

  test('says how long Firestore takes, and shows progress each minute', async () => {
    const cloud = await startCloud();
    const log = ['Starting', 'google_firestore_field.override: Still creating...'];
    cloud.gcloud.after = ({ command }) => {
      const [foundation, next] = cloud.gcloud.builds;
      if (command === 'builds submit' && !next) Object.assign(foundation!, { polls: 120, log });
    };

    await cloud.deploy();

    expect(cloud.said).toContainEqual(expect.stringMatching(/Firestore.*about 20 minutes/));
    const progress = cloud.said.filter((line) => line.includes('min so far'));
    expect(progress).toHaveLength(20);
    expect(progress.at(-1)).toBe(`  20 min so far | ${log[1]}`);
  });

  test('waits for a new account, a slow build and a function that is not public yet', async () => {
    const cloud = await startCloud();
    let refusals = 2;
    cloud.gcloud.before = ({ command }) =>
      command === 'projects add-iam-policy-binding' && refusals-- > 0 && 'Service account does not exist.';
    cloud.gcloud.after = ({ command }) => {
      if (command === 'builds submit') Object.assign(cloud.gcloud.builds.at(-1) ?? {}, { polls: 3 });
    };
    cloud.faults.webhookStatuses.push(403, 503);

    await cloud.deploy();

    expect(cloud.app.hook.url).toBe(cloud.gcloud.webhookUrl);
    expect(cloud.gcloud.builds.map(({ polls }) => polls)).toEqual([-1, -1, -1]);
  });
});

describe('preflight', () => {
  test.each<[string, (cloud: Cloud) => unknown, object, RegExp]>([
    ['no login', ({ gcloud }) => (gcloud.account = undefined), {}, /gcloud auth login/],
    [
      'an expired login',
      ({ gcloud }) => (gcloud.isLoginExpired = true),
      {},
      /no longer works. Run: gcloud auth login/,
    ],
    [
      'an unknown project',
      () => {},
      { project: 'someone-elses' },
      /does not exist, or .* cannot see it.*projects create/,
    ],
    ['a project name', () => {}, { project: 'My Project' }, /not a project id/],
    ['a flag for a project', () => {}, { project: '--impersonate-service-account' }, /not a project id/],
    [
      'a region with no Cloud Tasks',
      () => {},
      { region: 'europe-west4' },
      /not offered in europe-west4.*europe-west3[^]*services enable cloudtasks/,
    ],
    ['a zone', () => {}, { region: 'europe-west1-b' }, /is a zone. Use --region europe-west1\./],
    [
      'a budget that is no number',
      () => {},
      { set: ['REPOKEEPER_DAILY_DOLLARS=$5'] },
      /must be a plain number/,
    ],
    [
      'an unknown setting',
      () => {},
      { set: ['REPOKEEPER_MODLE=x'] },
      /REPOKEEPER_MODLE is not a setting[^]*REPOKEEPER_MODEL,/,
    ],
    ['a misspelt switch', () => {}, { set: ['REPOKEEPER_SHADOW=ture'] }, /must be true or false/],
    ['a setting with no value', () => {}, { set: ['REPOKEEPER_MODEL'] }, /--set REPOKEEPER_MODEL=VALUE/],
    [
      'a secret that is not in the environment',
      () => {},
      { setSecret: ['GEMINI_API_KEY'] },
      /GEMINI_API_KEY is not set/,
    ],
    [
      'events with nothing to sign them',
      ({ host }) => (host.env.REPOKEEPER_EVENT_URL = 'https://ci.test'),
      { setSecret: ['REPOKEEPER_EVENT_URL'] },
      /needs REPOKEEPER_EVENT_SECRET/,
    ],
  ])('names the fix for %s and changes nothing', async (_, arrange, options, advice) => {
    const cloud = await startCloud();
    arrange(cloud);

    const error: unknown = await cloud.deploy(options).catch((thrown: unknown) => thrown);

    expect(error).toBeInstanceOf(InputError);
    expect(String(error)).toMatch(advice);
    expect(changes(cloud)).toEqual([]);
  });

  test('reports missing billing and permissions together', async () => {
    const cloud = await startCloud();
    cloud.gcloud.isBilled = false;
    cloud.gcloud.roles = ['roles/editor'];

    await expect(cloud.deploy()).rejects.toThrow(
      /billing projects link widgets-bot[^]*lacks resourcemanager.projects.setIamPolicy[^]*--role=roles\/resourcemanager.projectIamAdmin/,
    );
    expect(changes(cloud)).toEqual([]);
  });

  test('names roles that are enough for someone who is not an Owner', async () => {
    const cloud = await startCloud();
    cloud.gcloud.roles = ['roles/viewer'];
    const advice = await cloud.deploy().catch(String);
    cloud.gcloud.roles.push(...(JSON.stringify(advice).match(/roles\/[\w.]+/g) ?? []));

    await cloud.deploy();

    expect(cloud.gcloud.roles).not.toContain('roles/owner');
    expect(cloud.app.hook.url).toBe(cloud.gcloud.webhookUrl);
  });

  test('refuses a region that lacks a service before anything is created there', async () => {
    const cloud = await startCloud();
    cloud.gcloud.regions.run.push('asia-east2');

    await expect(cloud.deploy({ region: 'asia-east2' })).rejects.toThrow(
      'asia-east2 has no Cloud Tasks, Cloud Scheduler, Firestore. Pass --region with one of: europe-west1, us-central1.',
    );
    expect(changes(cloud).map(({ command }) => command)).toEqual(['services enable']);
  });

  test('accepts a region newer than the release, once Google lists it', async () => {
    const cloud = await startCloud();
    cloud.gcloud.apis.add('cloudtasks.googleapis.com');
    await expect(cloud.deploy({ region: 'africa-south1' })).rejects.toThrow(/us-central1, europe-west1\.$/);
    cloud.gcloud.regions.other.push('africa-south1');

    await cloud.deploy({ region: 'africa-south1' });

    expect(cloud.gcloud.running?.region).toBe('africa-south1');
  });

  test.each(['set', 'setSecret'])(
    'refuses a secret value given to %s without repeating it',
    async (option) => {
      const cloud = await startCloud();
      const value = newSecret();

      const error: unknown = await cloud
        .deploy({ [option]: [`GEMINI_API_KEY=${value}`] })
        .catch((thrown: unknown) => thrown);

      expect(String(error)).toContain('--set-secret GEMINI_API_KEY');
      expect(String(error)).not.toContain(value);
    },
  );
});

describe('a second deploy', () => {
  test('keeps the App, the secrets, the queues, the region and the settings', async () => {
    const cloud = await startCloud();
    cloud.host.env.GEMINI_API_KEY = newSecret();
    await cloud.deploy({
      region: 'europe-west1',
      alertEmail: 'alerts@example.com',
      set: ['REPOKEEPER_DAILY_DOLLARS=5'],
      setSecret: ['GEMINI_API_KEY'],
    });
    const before = { running: cloud.gcloud.running, versions: versionCounts(cloud) };
    delete cloud.host.env.GEMINI_API_KEY;
    cloud.gcloud.calls.length = 0;

    await cloud.deploy();

    expect({ running: cloud.gcloud.running, versions: versionCounts(cloud) }).toEqual(before);
    expect(cloud.gcloud.running?.region).toBe('europe-west1');
    expect(cloud.gcloud.environmentOf('job')).toMatchObject({ REPOKEEPER_DAILY_DOLLARS: '5' });
    expect(cloud.gcloud.environmentOf('job')).not.toHaveProperty('GOOGLE_GENAI_USE_VERTEXAI');
    expect(cloud.app.created).toHaveLength(1);
    expect(changes(cloud).filter(({ command }) => /create|secrets|projects/.test(command))).toEqual([]);
  });

  test('goes back to Vertex when the key is unset', async () => {
    const cloud = await startCloud();
    cloud.host.env.GEMINI_API_KEY = newSecret();
    await cloud.deploy({ setSecret: ['GEMINI_API_KEY'] });

    await cloud.deploy({ unset: ['GEMINI_API_KEY'] });

    expect(cloud.gcloud.environmentOf('job')).toMatchObject({ GOOGLE_GENAI_USE_VERTEXAI: 'true' });
    expect(cloud.gcloud.environmentOf('job')).not.toHaveProperty('GEMINI_API_KEY');
  });

  test('refuses to move the region, or to read the record of a newer release', async () => {
    const cloud = await startCloud();
    await cloud.deploy();

    await expect(cloud.deploy({ region: 'europe-west1' })).rejects.toThrow(
      /is in us-central1, and Firestore cannot move/,
    );
    cloud.gcloud.buckets.get(BUCKET)?.set('deployment.json', '{"formatVersion": 2}');
    await expect(cloud.deploy()).rejects.toThrow(/newer release/);
  });

  test('does not start afresh when the record cannot be read', async () => {
    const cloud = await startCloud();
    await cloud.deploy({ set: ['REPOKEEPER_DAILY_DOLLARS=5'] });
    cloud.gcloud.before = ({ command }) => command === 'storage cat' && 'HTTPError 503';

    await expect(cloud.deploy()).rejects.toThrow(/503/);
    expect(cloud.gcloud.buckets.get(BUCKET)?.get('deployment.json')).toContain('REPOKEEPER_DAILY_DOLLARS');
  });

  test("accepts GitHub's secret at every moment of a rotation, and then only the new one", async () => {
    const cloud = await startCloud();
    const { gcloud, app } = cloud;
    await cloud.deploy();
    const old = app.hook.secret;
    const refusedAt: string[] = [];
    gcloud.after = ({ command }) => {
      const accepted = Object.values(gcloud.environmentOf('webhook'));
      if (!accepted.includes(app.hook.secret ?? '')) refusedAt.push(command);
    };

    await cloud.deploy({ rotateWebhookSecret: true });

    expect(refusedAt).toEqual([]);
    expect(Object.values(gcloud.environmentOf('webhook'))).not.toContain(old);
  });
});
