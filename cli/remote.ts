import { resolve } from 'node:path';
import { findGitDirectory, runGit } from '../shared/code/git.ts';
import type { Terminal } from './terminal.ts';

/** The `owner/name` of a clone's GitHub remote. `upstream` comes first: in a fork, the issues are there. */
export async function repositoryOfRemote(terminal: Terminal, directory = '.'): Promise<string | undefined> {
  const gitDirectory = await findGitDirectory(resolve(terminal.cwd, directory));
  const listing = await runGit(gitDirectory, ['config', '--get-regexp', '^remote\\..*\\.url$'], {
    allowedExitCodes: [0, 1],
  });
  const server = terminal.env['GITHUB_SERVER_URL'] ?? '';
  const hosts = ['github.com', URL.canParse(server) ? new URL(server).hostname : ''];
  const remotes = [
    ...listing.matchAll(
      /^remote\.(\S+)\.url (?:\w+:\/\/)?(?:[^@/\s]+@)?([^:/\s]+)(?::\d+)?[:/]([\w-]+\/[\w.-]+?)(?:\.git)?\/?$/gm,
    ),
  ]
    .map(([, name, host = '', repository]) => ({ name, host, repository }))
    .filter(({ host }) => hosts.includes(host.toLowerCase()));
  const named = (wanted: string) => remotes.find(({ name }) => name === wanted);
  return (named('upstream') ?? named('origin') ?? remotes[0])?.repository;
}
