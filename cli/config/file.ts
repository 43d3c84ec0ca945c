import { configFrom } from '../../shared/config/load.ts';
import { filesInFolder } from '../../shared/config/local-files.ts';
import type { ConfigFile } from '../../shared/config/parse.ts';
import type { Config } from '../../shared/config/schema.ts';
import { InputError } from '../../shared/core/errors.ts';
import type { Terminal, Flags } from '../terminal.ts';

/** A configuration file that the user named. */
export async function namedConfigFile({ cwd }: Terminal, path: string): Promise<ConfigFile> {
  const content = await filesInFolder(cwd)(path);
  if (!content) throw new InputError(`Cannot read ${path}: there is no such file.`);
  return { ...content, path };
}

/** That of `--config`, if it was given. */
export async function readNamedConfig(terminal: Terminal, { config }: Flags): Promise<Config | undefined> {
  return config ? configFrom({ own: await namedConfigFile(terminal, config) }) : undefined;
}
