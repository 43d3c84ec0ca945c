/** What `init` and `config check` learn about a work tree, from its files and from its repository on GitHub. */
import { CODEOWNERS_PATHS } from '../../shared/code/codeowners.ts';
import type { CodeownersFile } from '../../shared/config/audit.ts';
import { findConfigFile } from '../../shared/config/load.ts';
import { filesInFolder } from '../../shared/config/local-files.ts';
import type { ConfigFile } from '../../shared/config/parse.ts';
import { messageOf } from '../../shared/core/errors.ts';
import type { Repository } from '../../shared/github/repository.ts';
import { withRepository } from '../installation.ts';
import { repositoryOfRemote } from '../remote.ts';
import type { Terminal } from '../terminal.ts';

/** GitHub's own limit. */
const MAX_CODEOWNERS_BYTES = 3_000_000;

export async function readCodeowners(root: string): Promise<CodeownersFile | undefined> {
  for (const path of CODEOWNERS_PATHS) {
    const content = await filesInFolder(root, MAX_CODEOWNERS_BYTES)(path);
    if (content && 'text' in content) return { path, text: content.text };
  }
  return undefined;
}

export type Asked<Answer> = { answer: Answer; failure?: never } | { answer?: never; failure: string };

export const NO_REMOTE = 'The folder has no GitHub remote.';

/** GitHub being out of reach stops neither command. With no token, a public repository can still be read. */
export async function askGitHub<Answer>(
  terminal: Terminal,
  root: string,
  ask: (github: Repository, shared: ConfigFile | undefined) => Promise<Answer>,
): Promise<Asked<Answer>> {
  const fullName = await repositoryOfRemote(terminal, root).catch(() => undefined);
  if (!fullName) return { failure: NO_REMOTE };
  const { findSharedFile, SHARED_REPOSITORY } = await import('../../shared/github/config-files.ts');
  try {
    return await withRepository(terminal, fullName, {}, async ({ github }) => {
      // In a clone of the shared repository, the file that matters is the one being edited.
      const shared =
        github.address.repo === SHARED_REPOSITORY
          ? await findConfigFile(filesInFolder(root), '')
          : (await findSharedFile(github)).file;
      return { answer: await ask(github, shared) };
    });
  } catch (error) {
    return { failure: messageOf(error) };
  }
}
