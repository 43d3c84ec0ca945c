import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { stringify } from 'yaml';
import { findConfigFile } from '../shared/config/load.ts';
import { filesInFolder } from '../shared/config/local-files.ts';
import { CONFIG_PATH } from '../shared/config/schema.ts';
import { InputError, messageOf } from '../shared/core/errors.ts';
import { print } from './output.ts';
import type { Terminal } from './terminal.ts';
import { configJsonSchemaText, configOptions, type ConfigOption } from './config/options.ts';
import { workTreeRoot } from './work-tree.ts';

const SCHEMA_FILE = 'repokeeper.schema.json';

const HEADING = [
  '# Repokeeper reads this file from the default branch. Every option is shown with its default.',
  '# To change one, remove the # in front of its name. Then run `repokeeper config check`.',
];

/** Options stay commented out, so that a file nobody has edited follows the defaults of later releases. */
function linesFor({ name, description, fallback, options, entryOptions }: ConfigOption): string[] {
  const keys = entryOptions.map((option) => option.name).join(', ');
  const about = `# ${description}${keys && ` Each has: ${keys}.`}`;
  if (options.length > 0) return [about, `${name}:`, ...options.flatMap(linesFor).map((line) => `  ${line}`)];
  const value =
    fallback === undefined
      ? ''
      : stringify(fallback, {
          collectionStyle: 'flow',
          lineWidth: 0,
          blockQuote: false,
          doubleQuotedAsJSON: true,
        });
  return [about, `#${name}: ${value}`.trimEnd()];
}

export function configTemplate({ withSchema = false } = {}): string {
  const editorHint = withSchema ? [`# yaml-language-server: $schema=./${SCHEMA_FILE}`] : [];
  const blocks = [[...editorHint, ...HEADING], ...configOptions().map(linesFor)];
  return `${blocks.map((lines) => lines.join('\n')).join('\n\n')}\n`;
}

export async function init(
  terminal: Terminal,
  options: { repo?: string; schema?: boolean; force?: boolean },
) {
  const root = workTreeRoot(resolve(terminal.cwd, options.repo ?? '.'));
  // A new .yml would hide an existing .yaml.
  const path = join(root, (await findConfigFile(filesInFolder(root)))?.path ?? CONFIG_PATH);
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, configTemplate({ withSchema: options.schema }), {
      flag: options.force ? 'w' : 'wx',
    });
    if (options.schema) await writeFile(join(dirname(path), SCHEMA_FILE), configJsonSchemaText());
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (code === 'EEXIST' && syscall === 'open')
      throw new InputError(`${path} exists already. Pass --force to replace it.`);
    throw new InputError(`Cannot write ${path}: ${messageOf(error)}.`);
  }
  print(terminal.stdout, `Wrote ${path}. It takes effect once it is on the default branch.`);
}
