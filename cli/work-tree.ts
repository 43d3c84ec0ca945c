import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { InputError } from '../shared/core/errors.ts';

/** GitHub looks for `.github` at the top only. Outside a repository, the folder itself is taken. */
export function workTreeRoot(directory: string): string {
  if (!existsSync(directory)) throw new InputError(`There is no folder ${directory}.`);
  for (let folder = directory; folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, '.git'))) return folder;
  }
  return directory;
}
