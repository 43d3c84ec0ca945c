import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { InputError, cannot } from '../shared/core/errors.ts';

/** GitHub looks for `.github` at the top only. Outside a repository, the folder itself is taken. */
export function workTreeRoot(directory: string): string {
  if (!existsSync(directory)) throw new InputError(`There is no folder ${directory}.`);
  for (let folder = directory; folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, '.git'))) return folder;
  }
  return directory;
}

/** Creates its folder too. */
export async function writeTextFile(path: string, text: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true })
    .then(() => writeFile(path, text))
    .catch(cannot(`write ${path}`));
}
