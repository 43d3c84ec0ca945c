/** An empty project, a GitHub and an operator's machine. Deployed functions run the real webhook and job code. */
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { deploy, type DeployOptions } from '../../../infra/deploy.ts';
import type { Host } from '../../../infra/host.ts';
import { silentLog, type Queue, type Store } from '../../../shared/core/ports.ts';
import { JOBS } from '../../../shared/jobs/table.ts';
import { handleTask } from '../../../shared/runner/handle.ts';
import { createServices } from '../../../shared/runner/services.ts';
import { webhookReceiver } from '../../../shared/runner/webhook.ts';
import { IN_MEMORY, openDatabase } from '../../../shared/store/database.ts';
import { sqliteStore } from '../../../shared/store/sqlite.ts';
import { scratchFolder } from '../cli.ts';
import { virtualClock } from '../clock.ts';
import { AppSettings } from '../github/app-settings.ts';
import { FakeGitHub } from '../github/index.ts';
import { loopbackServer, type WireAnswer, type WireRequest } from '../github/server.ts';
import { scriptedModel } from '../model/index.ts';
import { PING_SCRIPT } from '../ping-script.ts';
import { FakeGcloud, PROJECT_ID } from './index.ts';
import { projectPermissions } from './roles.ts';

const json = (status: number, body: unknown): WireAnswer => ({
  status,
  headers: {},
  body: JSON.stringify(body),
});

/** Compiling takes seconds, and is left to the slow suite. */
function standInForDist(): string {
  const dist = scratchFolder();
  for (const folder of ['functions', 'shared', 'cli']) {
    mkdirSync(join(dist, folder));
    writeFileSync(join(dist, folder, 'index.js'), '');
  }
  const lock = {
    lockfileVersion: 3,
    packages: { '': {}, 'node_modules/yaml': {}, 'node_modules/vitest': { dev: true } },
  };
  writeFileSync(join(dist, 'lockfile.json'), JSON.stringify(lock));
  return dist;
}

export async function startCloud(options: { store?: Store } = {}) {
  const clock = virtualClock(new Date().toISOString());
  const gcloud = new FakeGcloud();
  const github = await new FakeGitHub().listen();
  const app = new AppSettings(github);
  const model = scriptedModel({ ...PING_SCRIPT });
  const store = options.store ?? sqliteStore(await openDatabase(IN_MEMORY));
  const said: string[] = [];
  const typed: string[] = [];
  const faults = { webhookStatuses: [] as number[], isQueueStuck: false };
  const dist = standInForDist();

  const queue: Queue = {
    async enqueue(task) {
      if (faults.isQueueStuck) return;
      const env = { GOOGLE_CLOUD_PROJECT: PROJECT_ID, ...gcloud.environmentOf('job') };
      if (!JSON.stringify(env).includes(github.serverUrl))
        throw new Error('The job was not pointed at the stand-in.');
      const services = createServices({
        env,
        store,
        queue,
        jobs: JOBS,
        log: silentLog,
        cacheDirectory: dist,
        prefer: 'app',
        clock,
      });
      await handleTask({ ...services, model: services.model && model }, task);
    },
  };

  async function answer({ url, headers, body }: WireRequest): Promise<WireAnswer> {
    if (url.pathname === '/gcloud') {
      const { args, input } = JSON.parse(body.toString()) as { args: string[]; input: string };
      return json(200, await gcloud.run(args, input));
    }
    if (url.pathname === '/browser') {
      host.openBrowser((JSON.parse(body.toString()) as { args: [string] }).args[0]);
      return json(200, { exitCode: 0, stdout: '', stderr: '' });
    }
    if (url.pathname === `/v1/projects/${PROJECT_ID}:testIamPermissions`) {
      if (headers.authorization !== `Bearer ${gcloud.token}`) return json(401, {});
      const { permissions } = JSON.parse(body.toString()) as { permissions: string[] };
      return json(200, {
        permissions: permissions.filter((name) => projectPermissions(gcloud.roles).includes(name)),
      });
    }
    const fault = faults.webhookStatuses.shift();
    if (fault || !gcloud.running) return json(fault ?? 404, {});
    const receive = webhookReceiver(gcloud.environmentOf('webhook'), {
      jobs: JOBS,
      queue,
      log: silentLog,
      clock,
    });
    const { status, message } = await receive({ headers, body: Buffer.from(body) });
    return json(status, message);
  }
  const server = loopbackServer(answer).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = (gcloud.webhookUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  onTestFinished(async () => {
    server.close().closeAllConnections();
    await Promise.all([github.close(), store.close()]);
  });

  const host: Host = {
    env: { CLOUDSDK_API_ENDPOINT_OVERRIDES_CLOUDRESOURCEMANAGER: `${url}/` },
    clock,
    say: (line) => void said.push(line),
    ask: async () => typed.shift(),
    openBrowser: (address) =>
      void fetch(address).then(async (page) => fetch(app.submitPage(await page.text()))),
    runGcloud: gcloud.run,
    withCompiledCode: (use) => use(dist),
    openFirestore: async () => ({ ...store, close: async () => {} }),
  };

  return {
    clock,
    gcloud,
    github,
    app,
    model,
    store,
    host,
    said,
    typed,
    faults,
    dist,
    deploy: ({ set = [], ...more }: Partial<DeployOptions> = {}) =>
      deploy(host, {
        project: PROJECT_ID,
        browser: true,
        setSecret: [],
        unset: [],
        ...more,
        set: [`GITHUB_SERVER_URL=${github.serverUrl}`, ...set],
      }),
    /** For the command line: a PATH that holds only a `gcloud` and a browser, which hand their calls to this process. */
    environment() {
      const bin = scratchFolder();
      for (const name of ['gcloud', 'browser']) {
        const script = `#!/bin/sh\nexec "${process.execPath}" "${import.meta.dirname}/program.mjs" "${url}/${name}" "$@"\n`;
        writeFileSync(join(bin, name), script, { mode: 0o755 });
      }
      return { ...host.env, PATH: bin, BROWSER: 'browser' };
    },
  };
}

export type Cloud = Awaited<ReturnType<typeof startCloud>>;
