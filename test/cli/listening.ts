import { onTestFinished } from 'vitest';
import { DAY_MS } from '../../shared/core/time.ts';
import { runCli, scratchFolder } from '../support/cli.ts';
import { FakeGitHub } from '../support/github/index.ts';

/** A stand-in on loopback whose past the test can write, and a command line that signs in to it as the App. */
export async function listeningGitHub() {
  let offsetMs = 0;
  const github = await new FakeGitHub({ now: () => Date.now() - offsetMs }).listen();
  onTestFinished(() => github.close());
  const env = { ...github.environment, REPOKEEPER_DATA_DIR: scratchFolder() };
  return {
    github,
    cli: (args: string[], more = {}) => runCli(args, { env: { ...env, ...more } }),
    daysAgo: <Value>(days: number, act: () => Value): Value => {
      offsetMs = days * DAY_MS;
      const value = act();
      offsetMs = 0;
      return value;
    },
  };
}
