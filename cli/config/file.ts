import { configFrom } from '../../shared/config/load.ts';
import { filesInFolder } from '../../shared/config/local-files.ts';
import type { ConfigFile } from '../../shared/config/parse.ts';
import type { Config } from '../../shared/config/schema.ts';
import { InputError } from '../../shared/core/errors.ts';
import type { Terminal } from '../terminal.ts';

/** A configuration file that the user named. */
export async function namedConfigFile({ cwd }: Terminal, path: string): Promise<ConfigFile> {
  const content = await filesInFolder(cwd)(path);
  if (!content) throw new InputError(`Cannot read ${path}: there is no such file.`);
  return { ...content, path };
}

export async function readNamedConfig(terminal: Terminal, path: string): Promise<Config> {
  return configFrom({ own: await namedConfigFile(terminal, path) });
}
