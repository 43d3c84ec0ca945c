import { onTestFinished } from 'vitest';
import { repositoryClient, openRepository } from '../../shared/github/repository.ts';
import type { App } from '../support/app.ts';
import { runCli, scratchFolder } from '../support/cli.ts';
import { FakeGitHub } from '../support/github/index.ts';
import type { NewRepository } from '../support/github/world.ts';
import { TRIAGE_FILES } from '../support/triage-answers.ts';

export function repositoryOf({ services, github, store }: App) {
  const api = services.github.api(github.installationId);
  return openRepository({ ...repositoryClient(api, 'acme/widgets', github.botLogin), store });
}

/** A stand-in on loopback, and a command line that reaches it with the personal token and keeps its data. */
export async function overLoopback(repository: NewRepository = {}, data = scratchFolder()) {
  const github = await new FakeGitHub().listen();
  onTestFinished(() => github.close());
  github.createRepository({ files: TRIAGE_FILES, ...repository });
  const env = {
    GITHUB_API_URL: github.apiUrl,
    GITHUB_TOKEN: github.personalToken,
    REPOKEEPER_DATA_DIR: data,
  };
  return { github, cli: (args: string[], more = {}) => runCli(args, { env: { ...env, ...more } }) };
}
