import { execFileSync } from 'node:child_process';
import { onTestFinished } from 'vitest';
import type { Environment } from '../../shared/core/ports.ts';
import { runCli } from '../support/cli.ts';
import { createGitRepository } from '../support/git-repository.ts';
import { FakeGitHub } from '../support/github/index.ts';
import type { NewRepository } from '../support/github/world.ts';

/** A work tree whose remote is a repository on the stand-in. */
export async function cloneOf(
  repository: NewRepository & { files: Record<string, string> },
  settings: Environment = {},
) {
  const github = await new FakeGitHub().listen();
  const { directory: cwd, remove } = createGitRepository(repository.files);
  onTestFinished(() => github.close().finally(remove));
  const { fullName } = github.createRepository(repository);
  execFileSync('git', ['remote', 'add', 'origin', `${github.serverUrl}/${fullName}.git`], { cwd });
  const env = {
    GITHUB_API_URL: github.apiUrl,
    GITHUB_SERVER_URL: github.serverUrl,
    GITHUB_TOKEN: github.personalToken,
    ...settings,
  };
  return {
    github,
    cwd,
    cli: (...args: string[]) => runCli(args, { cwd, env }),
    share: (text: string, isPrivate = false) =>
      github.createRepository({ name: '.github', private: isPrivate, files: { 'repokeeper.yml': text } }),
  };
}
