import { cp, mkdir, readdir, writeFile } from 'node:fs/promises';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { checkoutAt, type Checkout } from '../../shared/code/checkout.ts';
import { findWorkTree, GitError, runGit } from '../../shared/code/git.ts';
import { ifError, InputError } from '../../shared/core/errors.ts';
import { inScratchFolder } from '../../shared/core/scratch.ts';

/** The settings that decide what counts as changed or ignored. None of them names a program. */
const SETTINGS = '^core\\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|excludesfile)$';
const IDENTITY = { 'user.name': 'Repokeeper', 'user.email': 'repokeeper@localhost' };

interface Snapshot {
  workTree: Checkout;
  /** The commit before it, which holds what is staged. */
  staged: string | undefined;
}

async function commitWorkTree(workTree: string, head: Checkout, scratch: string): Promise<Snapshot> {
  const { gitDirectory, signal } = head;
  const ask = async (...args: string[]) =>
    (await runGit(gitDirectory, args, { signal, useUserConfig: true, allowedExitCodes: [1] })).trim();
  const common = resolve(gitDirectory, await ask('rev-parse', '--git-common-dir'));
  const settings = [...(await ask('config', '--get-regexp', SETTINGS)).matchAll(/^(\S+) (.*)$/gm)];
  const format = head.commit.length === 64 ? 'sha256' : 'sha1';
  await runGit(scratch, ['init', '--quiet', '--template=', `--object-format=${format}`], { signal });
  await mkdir(join(scratch, 'objects/info'), { recursive: true });
  await writeFile(join(scratch, 'objects/info/alternates'), `${join(common, 'objects')}\n`);

  // The index knows what is staged, what a sparse checkout leaves out, and which files need no reading.
  const indexes = (await readdir(gitDirectory)).filter((name) => /^(index$|sharedindex\.)/.test(name));
  for (const name of [...indexes, 'info/exclude', 'shallow']) {
    const source = join(indexes.includes(name) ? gitDirectory : common, name);
    if (existsSync(source)) await cp(source, join(scratch, name), { preserveTimestamps: true });
  }
  const options = {
    signal,
    config: { ...Object.fromEntries(settings.map(([, key = '', value = '']) => [key, value])), ...IDENTITY },
    variables: { GIT_WORK_TREE: workTree, GIT_INDEX_FILE: join(scratch, 'index') },
  };
  const git = async (...args: string[]) => (await runGit(scratch, args, options)).trim();
  const commitIndex = async (subject: string, parent = head.commit) =>
    git('commit-tree', '-p', parent, '-m', subject, await git('write-tree', '--missing-ok'));
  // A commit of its own shows a credential that is still staged, though gone from the file. Conflicts allow none.
  const staged = await commitIndex('Staged changes').catch(ifError(GitError, undefined));
  // Only a nested repository is listed as a folder. Its files are not ours, and `add` refuses one with no commit.
  const untracked = await runGit(scratch, ['ls-files', '--others', '--exclude-standard', '-z'], options);
  const nested = untracked.split('\0').filter((path) => path.endsWith('/'));
  await git('add', '--all', '--', ...nested.map((path) => `:(exclude,literal)${path}`));
  const commit = await commitIndex('Unstaged changes', staged);
  return { workTree: checkoutAt({ gitDirectory: scratch, commit, signal }), staged };
}

/**
 * Gives `use` the work tree as a commit on top of `head`, untracked files included. It is made in a temporary
 * repository, so the user's index and objects are not written and their filters are not run.
 */
export async function withUncommitted<Result>(
  directory: string,
  head: Checkout,
  use: (snapshot: Snapshot) => Promise<Result>,
): Promise<Result> {
  return inScratchFolder(async (scratch) => {
    const snapshot = await findWorkTree(directory, head.signal)
      .then((workTree) => commitWorkTree(workTree, head, scratch))
      .catch((error: unknown) => {
        if (!(error instanceof GitError)) throw error;
        throw new InputError(`--uncommitted cannot read a work tree at ${directory}: ${error.stderr}`);
      });
    return use(snapshot);
  });
}
