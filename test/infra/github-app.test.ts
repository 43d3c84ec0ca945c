import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { compareWithManifest } from '../../infra/app-grants.ts';
import { APP_MANIFEST } from '../../infra/manifest-flow.ts';
import { JOBS } from '../../shared/jobs/table.ts';
import { routedEvents } from '../../shared/runner/route.ts';
import { startCloud } from '../support/gcloud/cloud.ts';
import { FakeGitHub } from '../support/github/index.ts';

test('the manifest asks for the events that are routed, and the permissions that every other test runs with', () => {
  expect(APP_MANIFEST.default_events.toSorted()).toEqual(
    [...new Set(routedEvents(JOBS).map((name) => name.split('.')[0]!))].toSorted(),
  );
  expect(APP_MANIFEST.default_permissions).toEqual(new FakeGitHub().appPermissions);
});

test('an existing App is used with no browser and gets a new webhook secret', async () => {
  const cloud = await startCloud();
  const { github, app, gcloud } = cloud;

  await cloud.deploy({ appId: String(github.appId), privateKey: github.privateKey });

  expect(app.created).toEqual([]);
  expect(app.hook.secret).toMatch(/^[\da-f]{64}$/);
  expect(gcloud.environmentOf('webhook').GITHUB_WEBHOOK_SECRET).toBe(app.hook.secret);
});

test('a wrong key never replaces the working one', async () => {
  const cloud = await startCloud();
  await cloud.deploy();
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });

  await expect(
    cloud.deploy({ privateKey: privateKey.export({ type: 'pkcs1', format: 'pem' }).toString() }),
  ).rejects.toThrow(/App's id and key/);

  expect(cloud.gcloud.secrets.get('repokeeper-github-private-key')).toHaveLength(1);
});

test('an existing App that lacks a permission or an event is told which', async () => {
  const cloud = await startCloud();
  const { github } = cloud;
  github.appPermissions.issues = 'read';
  github.appEvents = github.appEvents.filter((event) => event !== 'pull_request');

  await expect(cloud.deploy({ appId: String(github.appId), privateKey: github.privateKey })).rejects.toThrow(
    /lacks permission issues: write, event pull_request\. Add that/,
  );
});

test('an App that lacks only what a merge queue needs is warned, not refused', () => {
  const permissions = { ...APP_MANIFEST.default_permissions, merge_queues: undefined };
  const events = APP_MANIFEST.default_events.filter((event) => event !== 'merge_group');

  expect(compareWithManifest({ permissions, events }, 'Add that.')).toEqual({
    status: 'warning',
    detail: 'lacks permission merge_queues: read, event merge_group. Add that.',
  });
});

test('with no browser here, the address that another browser ends on is pasted back', async () => {
  const cloud = await startCloud();
  const answers = [
    () => 'what?',
    () => 'http://127.0.0.1:65535/created?code=planted&state=guessed',
    () => cloud.app.submitPage(atob(/base64,(\S+)/.exec(cloud.said.join('\n'))?.[1] ?? '')),
  ];
  cloud.host.ask = async () => answers.shift()?.();

  await cloud.deploy({ browser: false });

  expect(cloud.github.requestsTo('apps/create-from-manifest').map(({ status }) => status)).toEqual([201]);
  expect(cloud.app.created).toMatchObject([{ address: '/settings/apps/new' }]);
});

test('with no browser and no terminal, the flags for an existing App are named', async () => {
  const cloud = await startCloud();

  await expect(cloud.deploy({ browser: false })).rejects.toThrow(/--private-key-file FILE and --app-id/);
});

test('the local page takes no code that comes without its state', async () => {
  const cloud = await startCloud();
  const openBrowser = cloud.host.openBrowser.bind(cloud.host);
  const statuses: number[] = [];
  async function meddle(url: string) {
    for (const path of ['/', '/created?code=planted', '/created?code=planted&state=guessed']) {
      statuses.push((await fetch(new URL(path, url))).status);
    }
    openBrowser(url);
  }
  cloud.host.openBrowser = (url) => void meddle(url);

  await cloud.deploy();

  expect(statuses).toEqual([404, 404, 404]);
  expect(cloud.github.requestsTo('apps/create-from-manifest')).toHaveLength(1);
});

test('when GitHub fails to hand over the key, the way to keep the App is given', async () => {
  const cloud = await startCloud();
  cloud.github.failNext('apps/create-from-manifest', 502);

  await expect(cloud.deploy()).rejects.toThrow(/The App exists[^]*--private-key-file FILE and --app-id ID/);
});

test('when pointing the webhook fails, the next run does it', async () => {
  const cloud = await startCloud();
  cloud.github.failNext('apps/update-webhook-config-for-app', 502);

  await expect(cloud.deploy()).rejects.toThrow(/"Point the App's webhook at the function" failed/);
  await cloud.deploy();

  expect(cloud.app.hook.url).toBe(cloud.gcloud.webhookUrl);
});
