/** Makes one configuration from a repository's own file and its owner's shared one, wherever they are read. */
import * as v from 'valibot';
import { parseFile, type ConfigFile, type FileContent, type ParsedFile, type Setting } from './parse.ts';
import { ConfigError } from './problems.ts';
import { ConfigSchema, DEFAULT_CONFIG, type Config } from './schema.ts';

/** Undefined only when nothing is at the path. A read that fails must throw. */
export type FileSource = (path: string) => Promise<FileContent | undefined>;

export interface ConfigFiles {
  own?: ConfigFile;
  shared?: ConfigFile;
}

/** The first that exists is read. */
export const CONFIG_NAMES = ['repokeeper.yml', 'repokeeper.yaml'] as const;

export const NOT_A_FILE = { unreadable: 'It is not a file, nor a link to a file in the repository.' };

/** `folder` ends with a slash, or is empty for the top. */
export async function findConfigFile(read: FileSource, folder = '.github/'): Promise<ConfigFile | undefined> {
  for (const path of CONFIG_NAMES.map((name) => folder + name)) {
    const content = await read(path);
    if (content) return { ...content, path };
  }
  return undefined;
}

/** The repository's own value of an option replaces the shared one. Lists are not joined. */
export function parseFiles({ own, shared }: ConfigFiles): ParsedFile {
  const files = (shared?.path === own?.path ? [own] : [shared, own]).flatMap((file) =>
    file ? parseFile(file) : [],
  );
  const byKey = new Map(files.flatMap(({ settings }) => settings.map((one) => [one.key, one] as const)));
  return { settings: [...byKey.values()], problems: files.flatMap(({ problems }) => problems) };
}

export function nested(settings: Pick<Setting, 'key' | 'value'>[]): object {
  const top: Record<string, unknown> = {};
  for (const { key, value } of settings) {
    const names = key.split('.');
    const section = names.slice(0, -1).reduce((above, name) => (above[name] ??= {}) as typeof top, top);
    section[names.at(-1)!] = value;
  }
  return top;
}

/** Most tasks in a row are for one repository, and parsing its files costs more than the rest of a quiet run. */
let lastParsed: { files: string; config: Config } | undefined;

/** The defaults apply only where nothing is set: they might do what a broken file was written to forbid. */
export function configFrom(files: ConfigFiles): Config {
  if (!files.own && !files.shared) return DEFAULT_CONFIG;
  const serialized = JSON.stringify(files);
  if (lastParsed?.files === serialized) return lastParsed.config;
  const { settings, problems } = parseFiles(files);
  if (problems.length > 0) {
    // A message quotes the file, and reaches comments and workflow logs that anyone can read.
    const secret = files.shared?.isPrivate ? files.shared.path : undefined;
    const message = 'This file is private. `repokeeper config check` says what is wrong with it.';
    throw new ConfigError(
      problems.map((problem) => (problem.file === secret ? { ...problem, message } : problem)),
      settings.some(({ key, value }) => key === 'mode' && value === 'shadow'),
    );
  }
  const config: Config = v.parse(ConfigSchema, nested(settings));
  if (settings.some(({ key, file }) => key === 'rules' && file === files.shared?.path))
    config.hasSharedRules = true;
  lastParsed = { files: serialized, config };
  return config;
}

/** From a folder or a commit, with no shared file. */
export async function loadConfig(read: FileSource): Promise<Config> {
  return configFrom({ own: await findConfigFile(read) });
}

/** The operator's switch outranks every file. */
export function withShadowSwitch(config: Config, isShadow: boolean): Config {
  return isShadow ? { ...config, mode: 'shadow' } : config;
}
