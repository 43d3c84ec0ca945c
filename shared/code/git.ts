import { spawn } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { devNull } from 'node:os';
import { InputError } from '../core/errors.ts';
import { readAtMost } from '../core/streams.ts';

export interface GitOptions {
  input?: string | undefined;
  signal?: AbortSignal | undefined;
  /** Exit codes that are answers rather than faults, such as 1 from `git grep`. */
  allowedExitCodes?: readonly number[];
  /** Settings for this one run. They travel in the environment, so a token is never on a command line. */
  config?: Readonly<Record<string, string>>;
  /** Only a fetch may reach another repository. */
  allowNetwork?: boolean;
  /** Reads the user's own settings too, which say whose repositories they trust. */
  useUserConfig?: boolean;
  /** Environment variables, which outrank ours. */
  variables?: Readonly<Record<string, string>>;
}

export class GitError extends Error {
  readonly stderr: string;

  constructor(command: string, exitCode: number | null, stderr: string) {
    super(`git ${command} failed: ${stderr || `exit code ${exitCode}`}`);
    this.name = 'GitError';
    this.stderr = stderr;
  }
}

export class GitOutputTooLargeError extends InputError {}

const DEFAULT_MAX_BYTES = 64 * 1024 * 1024;
const MAX_STDERR_CHARACTERS = 2000;

// These outrank the repository's own settings, several of which name programs to run.
const SAFE_CONFIG = {
  'core.hooksPath': devNull,
  'core.fsmonitor': 'false',
  'core.attributesFile': devNull,
  'core.askPass': '',
  'core.quotePath': 'false',
  'credential.helper': '',
  'log.showSignature': 'false',
  'color.ui': 'false',
  'gc.auto': '0',
  'maintenance.auto': 'false',
  // Mapped pack pages count against a container's memory.
  'core.packedGitLimit': '128m',
  'core.packedGitWindowSize': '16m',
};

// Diff drivers have names of the repository's choosing, so no setting can turn them all off.
const NO_DRIVERS = ['--no-ext-diff', '--no-textconv'];
const SAFE_FLAGS: Record<string, string[]> = {
  diff: NO_DRIVERS,
  'diff-tree': NO_DRIVERS,
  log: NO_DRIVERS,
  show: NO_DRIVERS,
  blame: ['--no-textconv'],
  grep: ['--no-textconv', '--no-recurse-submodules', '--no-color', '--no-column'],
};

const INHERITED_VARIABLE =
  /^(PATH|PATHEXT|HOME|USERPROFILE|XDG_CONFIG_HOME|SYSTEMROOT|TMPDIR|TE?MP|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|GIT_SSL_CA(INFO|PATH)|GIT_EXEC_PATH)$/i;

function environmentFor(options: GitOptions): NodeJS.ProcessEnv {
  const settings = Object.entries({ ...SAFE_CONFIG, ...options.config });
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED_VARIABLE.test(name))),
    ...(options.useUserConfig ? {} : { GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: '1' }),
    LC_ALL: 'C',
    GIT_TERMINAL_PROMPT: '0',
    GIT_OPTIONAL_LOCKS: '0',
    // Git takes .gitattributes from the index, so the branch checked out could hide its own files from a diff.
    GIT_INDEX_FILE: 'no-index',
    GIT_NO_REPLACE_OBJECTS: '1',
    // A partial clone would otherwise fetch what it lacks, through programs that its settings name.
    GIT_NO_LAZY_FETCH: '1',
    GIT_ALLOW_PROTOCOL: options.allowNetwork ? 'https:http:file' : 'none',
    ...options.variables,
    GIT_CONFIG_COUNT: String(settings.length),
    ...Object.fromEntries(
      settings.flatMap(([key, value], index) => [
        [`GIT_CONFIG_KEY_${index}`, key],
        [`GIT_CONFIG_VALUE_${index}`, value],
      ]),
    ),
  };
}

async function* spawnGit(
  directory: string,
  globalArgs: readonly string[],
  [command = '', ...args]: readonly string[],
  options: GitOptions,
): AsyncGenerator<Buffer> {
  const { signal } = options;
  signal?.throwIfAborted();
  const child = spawn(
    'git',
    ['--no-pager', ...globalArgs, command, ...(SAFE_FLAGS[command] ?? []), ...args],
    {
      cwd: directory,
      env: environmentFor(options),
      windowsHide: true,
    },
  );
  const ended = new Promise<number | null | Error>((resolve) =>
    child.on('error', resolve).on('close', resolve),
  );
  // Closing the pipes matters: a transport helper can hold them open after git itself has gone.
  const stop = () => {
    child.kill();
    child.stdout.destroy();
    child.stderr.destroy();
  };
  let stderr = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    stderr = (stderr + text).slice(-MAX_STDERR_CHARACTERS);
  });
  // Git may exit before it has read its input; the exit code tells why.
  child.stdin.on('error', () => {}).end(options.input);
  signal?.addEventListener('abort', stop);
  try {
    yield* child.stdout as AsyncIterable<Buffer>;
    const outcome = await ended;
    if (outcome instanceof Error) {
      throw 'code' in outcome && outcome.code === 'ENOENT' && existsSync(directory)
        ? new InputError('git is not installed, or is not on PATH.')
        : outcome;
    }
    if (outcome !== 0 && !options.allowedExitCodes?.includes(outcome ?? -1)) {
      throw new GitError(command, outcome, stderr.trim());
    }
  } catch (error) {
    signal?.throwIfAborted();
    throw error;
  } finally {
    signal?.removeEventListener('abort', stop);
    stop();
    await ended;
  }
}

/** Runs git on one repository and yields its output as it comes. Leaving the loop ends the process. */
export function streamGit(
  gitDirectory: string,
  args: readonly string[],
  options: GitOptions = {},
): AsyncGenerator<Buffer> {
  return spawnGit(gitDirectory, ['--bare'], args, options);
}

async function collect(chunks: AsyncIterable<Buffer>, command = '', maxBytes = DEFAULT_MAX_BYTES) {
  const output = await readAtMost(chunks, maxBytes);
  if (!output) throw new GitOutputTooLargeError(`git ${command} printed more than ${maxBytes} bytes.`);
  return output.toString();
}

/** Runs git on one repository, executing nothing that the repository holds or configures. */
export async function runGit(
  gitDirectory: string,
  args: readonly string[],
  options: GitOptions & { maxBytes?: number } = {},
): Promise<string> {
  return collect(streamGit(gitDirectory, args, options), args[0], options.maxBytes);
}

async function revParse(directory: string, flag: string, signal?: AbortSignal): Promise<string> {
  const chunks = spawnGit(directory, [], ['rev-parse', flag], { signal, useUserConfig: true });
  return (await collect(chunks, 'rev-parse')).replace(/\n$/, '');
}

/** The git directory of a bare repository, or of a work tree or any folder in one. */
export async function findGitDirectory(directory: string, signal?: AbortSignal): Promise<string> {
  if (!existsSync(directory)) throw new InputError(`The repository ${directory} does not exist.`);
  if (!statSync(directory).isDirectory())
    throw new InputError(`${directory} is a file, not a git repository.`);
  return revParse(directory, '--absolute-git-dir', signal).catch((error: unknown) => {
    if (!(error instanceof GitError)) throw error;
    throw new InputError(
      error.stderr.includes('not a git repository')
        ? `${directory} is not a git repository: expected a work tree or a bare repository.`
        : `git cannot open ${directory}: ${error.stderr}`,
    );
  });
}

export function findWorkTree(directory: string, signal?: AbortSignal): Promise<string> {
  return revParse(directory, '--show-toplevel', signal);
}
