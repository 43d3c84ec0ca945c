import { existsSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { ConfigError, parseConfig } from '../../shared/config/parse.ts';
import { CONFIG_PATH, type Config } from '../../shared/config/schema.ts';
import { ok, warning, type Finding } from '../../shared/core/check.ts';
import { InputError, messageOf } from '../../shared/core/errors.ts';
import { EXIT } from '../failure.ts';
import { print, printJson } from '../output.ts';
import { MEGABYTE, readTextFile } from '../read-file.ts';
import type { Terminal } from '../terminal.ts';
import { examineLabels, namesLabels } from './repository-config.ts';
import { workTreeRoot } from '../work-tree.ts';

export interface ConfigCheckOptions {
  repo?: string;
  offline?: boolean;
  json?: boolean;
}

/** GitHub being out of reach does not make a file invalid. */
async function compareLabels(terminal: Terminal, config: Config, directory: string): Promise<Finding> {
  const [{ repositoryOfRemote }, { withLocalServices }, { connect }] = await Promise.all([
    import('../local-checkout.ts'),
    import('../local.ts'),
    import('../connect.ts'),
  ]);
  try {
    const fullName = await repositoryOfRemote(terminal, directory).catch(() => undefined);
    if (!fullName)
      return warning('Its labels were not compared with GitHub: the folder has no GitHub remote.');
    return await withLocalServices(terminal, async (services) =>
      examineLabels((await connect(services, fullName)).github, config),
    );
  } catch (error) {
    return warning(`Its labels were not compared with GitHub. ${messageOf(error)}`);
  }
}

function defaultFile(terminal: Terminal, repo = '.'): string {
  const path = join(workTreeRoot(resolve(terminal.cwd, repo)), CONFIG_PATH);
  if (existsSync(path)) return relative(terminal.cwd, path);
  const otherSpelling = path.replace(/yml$/, 'yaml');
  if (existsSync(otherSpelling))
    throw new InputError(`${otherSpelling} is never read. Rename it to ${CONFIG_PATH}.`);
  throw new InputError(`There is no ${path}, so the defaults apply. \`repokeeper init\` writes one.`);
}

export async function checkConfig(
  terminal: Terminal,
  given: string | undefined,
  options: ConfigCheckOptions,
) {
  const file = given ?? defaultFile(terminal, options.repo);
  let config: Config;
  try {
    config = parseConfig(await readTextFile(terminal, file, MEGABYTE), file);
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    if (options.json) printJson(terminal, { file, valid: false, problems: error.problems, warnings: [] });
    // Bare `file:line:` lines, which editors and CI logs turn into links.
    else print(terminal.stderr, error.message);
    terminal.exitCode = EXIT.badInput;
    return;
  }

  const directory = resolve(terminal.cwd, options.repo ?? dirname(file));
  const { status, detail } =
    !options.offline && namesLabels(config) ? await compareLabels(terminal, config, directory) : ok('');
  const notes = status === 'ok' ? [] : detail.split('\n');
  const valid = status !== 'failed';
  if (!valid) terminal.exitCode = EXIT.badInput;
  if (options.json) {
    const problems = valid ? [] : notes.map((message) => ({ message }));
    return printJson(terminal, { file, valid, problems, warnings: valid ? notes : [] });
  }
  for (const note of notes) print(terminal.stderr, `${file}: ${note}`);
  if (valid) print(terminal.stdout, `${file} is valid.`);
}
