import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { InputError, messageOf, cannot } from '../../shared/core/errors.ts';
import { MINUTE_MS } from '../../shared/core/time.ts';
import { createLog } from '../../shared/runner/log.ts';
import { webhookReceiver } from '../../shared/runner/webhook.ts';
import { adoptOrphans } from '../../shared/runner/worker.ts';
import { openLocalServices, type LocalServices } from '../local.ts';
import type { Terminal } from '../terminal.ts';
import type { CreateAppOptions } from './create-app.ts';
import { webhookServer } from './http.ts';
import { startDueSchedules } from './schedules.ts';
import { withStoredApp } from './stored-app.ts';
import { startWorkers } from './workers.ts';

/** How long running jobs get to finish after a signal. */
const JOB_GRACE_MS = 5000;
/** Service managers kill a process that takes longer to stop. The next start takes over what was left. */
const EXIT_DEADLINE_MS = 8000;

export interface ServeOptions extends CreateAppOptions {
  createApp?: string;
  port?: string;
  host?: string;
}

async function start(terminal: Terminal, options: ServeOptions, services: LocalServices) {
  const env = withStoredApp(terminal);
  const { log, settings } = services;
  const port = options.port ?? (env['PORT'] || '3000');
  const host = options.host ?? (env['HOST'] || '127.0.0.1');
  if (!/^\d{1,5}$/.test(port) || Number(port) > 65_535) throw new InputError(`"${port}" is not a port.`);
  if (!settings.app)
    throw new InputError(
      'serve acts as a GitHub App. Add --create-app URL, or set GITHUB_APP_ID and GITHUB_PRIVATE_KEY.',
    );

  const receive = webhookReceiver(env, services);
  await adoptOrphans(services, services.queue);
  const server = webhookServer(receive, services.queue).listen(Number(port), host);
  await once(server, 'listening').catch(cannot(`listen on ${host}:${port}`));

  const schedule = (isStart: boolean) =>
    startDueSchedules(services, { isStart }).catch((error: unknown) =>
      log.error({ reason: messageOf(error) }, 'schedule failed'),
    );
  await schedule(true);
  const timer = setInterval(() => void schedule(false), MINUTE_MS);
  const workers = startWorkers(services);
  server.on('request', (_request, response) => response.once('finish', () => workers.wake()));

  const url = `http://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
  log.info({ url: `${url}/webhook`, engine: services.model ? 'model' : 'evidence' }, 'listening');
  return {
    url,
    async stop(graceMs = JOB_GRACE_MS) {
      clearInterval(timer);
      server.close();
      await workers.stop(graceMs);
      server.closeAllConnections();
      await services.store.close();
    },
  };
}

export async function startServer(terminal: Terminal, options: ServeOptions = {}) {
  if (options.createApp)
    await (await import('./create-app.ts')).createApp(terminal, options.createApp, options);
  const services = await openLocalServices(terminal, {
    prefer: 'app',
    log: createLog(withStoredApp(terminal), terminal.stdout),
  });
  try {
    return await start(terminal, options, services);
  } catch (error) {
    await services.store.close();
    throw error;
  }
}

export async function serveUntilStopped(terminal: Terminal, options: ServeOptions): Promise<void> {
  const server = await startServer(terminal, options);
  await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  setTimeout(() => process.exit(0), EXIT_DEADLINE_MS).unref();
  await server.stop();
}
