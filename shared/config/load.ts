/** Finds a repository's configuration, wherever its files are: on GitHub, in a commit or in a folder. */
import { ConfigError, parseConfig } from './parse.ts';
import { CONFIG_PATH, DEFAULT_CONFIG, type Config } from './schema.ts';

/** The first that exists is read. */
const CONFIG_PATHS = [CONFIG_PATH, CONFIG_PATH.replace(/yml$/, 'yaml')];

/** What is at a path: a file's text, or why it has none. */
export type FileContent = { text: string } | { unreadable: string };

/** Undefined only when nothing is at the path. A read that fails must throw. */
export type FileSource = (path: string) => Promise<FileContent | undefined>;

export type ConfigFile = FileContent & { path: string };

export const NOT_A_FILE = { unreadable: 'It is not a file, nor a link to a file in the repository.' };

export async function findConfigFile(read: FileSource): Promise<ConfigFile | undefined> {
  for (const path of CONFIG_PATHS) {
    const content = await read(path);
    if (content) return { ...content, path };
  }
  return undefined;
}

/** Most tasks in a row are for one repository, and parsing its file costs more than the rest of a quiet run. */
let lastParsed: { text: string; config: Config } | undefined;

export function configFrom(file: ConfigFile): Config {
  if ('unreadable' in file) throw new ConfigError(file.path, [{ line: 1, message: file.unreadable }]);
  const { text, path } = file;
  if (lastParsed?.text !== text) lastParsed = { text, config: parseConfig(text, path) };
  return lastParsed.config;
}

/** The defaults apply only when there is no file: they might do what an unreadable one was written to forbid. */
export async function loadConfig(read: FileSource): Promise<Config> {
  const file = await findConfigFile(read);
  return file ? configFrom(file) : DEFAULT_CONFIG;
}
