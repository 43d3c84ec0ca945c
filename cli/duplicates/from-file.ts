/** Runs the job on text from a file, against the repository's items on GitHub. It never writes there. */
import { InputError } from '../../shared/core/errors.ts';
import { readListedPull } from '../../shared/github/index-reads.ts';
import { toItem } from '../../shared/github/rest-shapes.ts';
import { finished } from '../../shared/runner/finish.ts';
import { runJob } from '../../shared/runner/run.ts';
import { outputOf } from '../effects.ts';
import { withRepository } from '../installation.ts';
import type { LoadedItem } from '../item-file.ts';
import { repositoryOfRemote } from '../remote.ts';
import { print } from '../output.ts';
import type { Terminal } from '../terminal.ts';

interface FileItem extends Pick<LoadedItem, 'title' | 'body' | 'number' | 'repository'> {
  /** Left out, GitHub is asked if the file names its repository and number. */
  isPullRequest?: boolean;
}

/** An issue that has not been filed comes after all that have. */
const UNFILED = Number.MAX_SAFE_INTEGER;

async function repositoryFor(terminal: Terminal, file: FileItem, directory: string | undefined) {
  const named = directory === undefined ? (file.repository ?? terminal.env['GITHUB_REPOSITORY']) : undefined;
  const repository =
    named ||
    (await repositoryOfRemote(terminal, directory).catch((error: unknown) => {
      if (error instanceof InputError && directory === undefined) return undefined;
      throw error;
    }));
  if (repository) return repository;
  throw new InputError(
    'Cannot tell which repository to search. Set GITHUB_REPOSITORY to owner/name, or run this in a clone with a GitHub remote.',
  );
}

export async function previewFile(terminal: Terminal, file: FileItem, directory: string | undefined) {
  const repository = await repositoryFor(terminal, file, directory);
  const number = file.number || UNFILED;
  return withRepository(terminal, repository, {}, async ({ services, github, task }) => {
    const mayBePull = file.isPullRequest ?? (file.repository !== undefined && number !== UNFILED);
    const pull = mayBePull ? await readListedPull(github, number) : undefined;
    if (file.isPullRequest && !pull) {
      const missing = `${github.fullName} has no pull request #${number}`;
      if (!file.title && !file.body)
        throw new InputError(`${missing}, and the file has no Title: or Description:.`);
      print(terminal.stderr, `${missing}, so only the file's words are compared.`);
    }
    const known = pull ?? toItem({ number, created_at: new Date(services.clock.now()).toISOString() });
    const item = {
      ...known,
      title: file.title || known.title,
      body: file.body || known.body,
      isPullRequest: file.isPullRequest ?? known.isPullRequest,
      commentCount: 0,
    };
    const asOf = { conversation: { item, events: [] } };
    const report = await runJob(services, task('duplicates', number), { force: true, asOf });
    return outputOf(finished(report));
  });
}
