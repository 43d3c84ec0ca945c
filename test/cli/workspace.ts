import { onTestFinished } from 'vitest';
import { openLocalData } from '../../cli/local-data.ts';
import { handleTask } from '../../shared/runner/handle.ts';
import { startApp, type AppOptions } from '../support/app.ts';
import { fakeTerminal, runCli, scratchFolder } from '../support/cli.ts';
import { TRIAGE_FILES } from '../support/triage-answers.ts';

/** A data folder, and the command line pointed at it. */
export async function openDataFolder() {
  const env = { REPOKEEPER_DATA_DIR: scratchFolder() };
  const local = await openLocalData(fakeTerminal({ env }).terminal);
  onTestFinished(() => local.store.close());
  const cli = (...args: string[]) => runCli(args, { env });
  return {
    ...local,
    folder: env.REPOKEEPER_DATA_DIR,
    cli,
    json: async (...args: string[]) => JSON.parse((await cli(...args, '--json')).stdout),
  };
}

/** The app writes to the store that the commands read. They use the real clock, so its own starts a little earlier. */
export async function startWorkspace(options: AppOptions = {}) {
  const local = await openDataFolder();
  const start = new Date(Date.now() - 5000).toISOString();
  const app = await startApp({
    files: TRIAGE_FILES,
    only: ['triage'],
    store: local.store,
    start,
    ...options,
  });
  /** What `serve` would do with the tasks that a command left. */
  async function serve() {
    for (let taken = local.queue.take('events'); taken; taken = local.queue.take('events')) {
      await handleTask(app.services, taken.task);
      local.queue.finish(taken.id);
    }
  }
  return { ...local, app, github: app.github, serve };
}
