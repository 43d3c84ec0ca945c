import { dirname, join, relative, resolve } from 'node:path';
import { configFrom, findConfigFile, type ConfigFile } from '../../shared/config/load.ts';
import { filesInFolder } from '../../shared/config/local-files.ts';
import { ConfigError } from '../../shared/config/parse.ts';
import { CONFIG_PATH, type Config } from '../../shared/config/schema.ts';
import { ok, warning, type Finding } from '../../shared/core/check.ts';
import { InputError, messageOf } from '../../shared/core/errors.ts';
import { EXIT } from '../failure.ts';
import { print, printJson } from '../output.ts';
import type { Terminal } from '../terminal.ts';
import { namedConfigFile } from './file.ts';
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
    import('../../shared/runner/connect.ts'),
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

async function workTreeFile({ cwd }: Terminal, repo = '.'): Promise<ConfigFile> {
  const root = workTreeRoot(resolve(cwd, repo));
  const found = await findConfigFile(filesInFolder(root));
  if (found) return { ...found, path: relative(cwd, join(root, found.path)) };
  throw new InputError(
    `There is no ${join(root, CONFIG_PATH)}, so the defaults apply. \`repokeeper init\` writes one.`,
  );
}

export async function checkConfig(
  terminal: Terminal,
  given: string | undefined,
  options: ConfigCheckOptions,
) {
  const found = await (given ? namedConfigFile(terminal, given) : workTreeFile(terminal, options.repo));
  const file = found.path;
  let config: Config;
  try {
    config = configFrom(found);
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
