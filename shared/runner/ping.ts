/** Checks made where jobs run, for `doctor` and the smoke test of a deploy. */
import { randomBytes } from 'node:crypto';
import * as v from 'valibot';
import { runGit } from '../code/git.ts';
import { failed, ok, runCheck, warning, type Check, type Finding } from '../core/check.ts';
import { readDocument, updateDocument, stateCollection } from '../core/documents.ts';
import { JOB_ABORT_SECONDS } from '../core/limits.ts';
import type { Store } from '../core/ports.ts';
import { maskSecrets } from '../text/secrets.ts';
import type { PingTask } from '../core/task.ts';
import { SECOND_MS } from '../core/time.ts';
import { readModelRefusal } from '../model/paused.ts';
import { ProviderBusyError } from '../model/provider-errors.ts';
import type { Services } from './services.ts';

type Runtime = Pick<Services, 'github' | 'settings' | 'model' | 'log' | 'clock' | 'store'>;

export interface PingAnswer {
  id: string;
  atMs: number;
  checks: Check[];
}

/** One document holds the last few answers, so pings leave nothing behind to clean up. */
const PINGS = stateCollection<PingAnswer[]>('pings', (answers) => ({ atMs: answers.at(-1)?.atMs ?? 0 }));
const PINGS_ID = 'pings';
const ANSWERS_KEPT = 10;

/** The first release that reads settings from the environment, which is how a token reaches it. */
const OLDEST_GIT = '2.31';

const stage = (name: string) => ({
  skill: new URL(`skills/${name}/SKILL.md`, import.meta.url),
  schema: v.object({ word: v.string() }),
});

async function checkGit(): Promise<Finding> {
  const version = /\d+\.\d+\S*/.exec(await runGit('.', ['version']))?.[0] ?? '';
  const isOld = version.localeCompare(OLDEST_GIT, 'en', { numeric: true }) < 0;
  return isOld ? failed(`version ${version} is older than ${OLDEST_GIT}`) : ok(`version ${version}`);
}

async function checkCredentials({ github, settings }: Runtime): Promise<Finding> {
  if (!settings.app && !settings.token) {
    return warning(
      'none are set, so only public repositories can be read. Set GITHUB_TOKEN, or GITHUB_APP_ID and GITHUB_PRIVATE_KEY',
    );
  }
  // The identity is remembered, and a key may have been revoked since.
  await github.app?.request('GET /app');
  return ok(`acting as ${(await github.identity()).botLogin}`);
}

async function checkModel({ model: source, log, clock, store }: Runtime): Promise<Finding> {
  if (!source) return warning('none is configured, so results rest on evidence alone');
  const model = source.open({ signal: AbortSignal.timeout(JOB_ABORT_SECONDS * SECOND_MS), log, clock });
  const word = randomBytes(4).toString('hex');
  const tool = {
    name: 'read_word',
    description: 'Gives the word.',
    parameters: v.object({}),
    run: async () => word,
  };
  const facts = `Your word is ${word}.`;
  try {
    await model.run(stage('ping_cheap'), { untrusted: {}, facts });
    const answer = await model.run(stage('ping_strong'), { untrusted: {}, facts: 'Begin.', tools: [tool] });
    // A test prompt is small, so it can pass where real work does not.
    const refusal = await readModelRefusal(store, clock.now());
    if (refusal) return warning(`it answered, but it refused work that is still put off. ${refusal.message}`);
    if (!answer.word.includes(word))
      return warning('it answered without using the tool, so it may not be able to explore code');
    return ok(`both tiers answered, for $${model.usage().dollars.toFixed(4)}`);
  } catch (error) {
    if (error instanceof ProviderBusyError)
      return warning(`it is busy, so it was not checked. ${error.message}`);
    throw error;
  } finally {
    await model.close();
  }
}

/** `doctor` also runs these in its own process, when there is no server to ask. */
export async function checkRuntime(services: Runtime): Promise<Check[]> {
  const checks = await Promise.all([
    runCheck('git', checkGit),
    runCheck('GitHub credentials', () => checkCredentials(services)),
    runCheck('model', () => checkModel(services)),
  ]);
  return checks.map((check) => ({ ...check, detail: maskSecrets(check.detail) }));
}

export async function readPingAnswer(store: Store, id: string): Promise<PingAnswer | undefined> {
  return (await readDocument(store, PINGS, PINGS_ID))?.find((answer) => answer.id === id);
}

export async function runPing(services: Services, { id }: PingTask): Promise<void> {
  // A task can arrive twice, and the model is paid once.
  if (await readPingAnswer(services.store, id)) return;
  const answer = { id, checks: await checkRuntime(services), atMs: services.clock.now() };
  await updateDocument(services.store, PINGS, PINGS_ID, (answers = []) =>
    [...answers, answer].slice(-ANSWERS_KEPT),
  );
  services.log.info({ checks: answer.checks }, 'ping answered');
}
