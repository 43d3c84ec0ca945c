import { removeFetched } from '../shared/code/fetch.ts';
import { InputError } from '../shared/core/errors.ts';
import { purgeStore, repositoriesNamed } from '../shared/purge.ts';
import { cacheDirectory } from './data-directory.ts';
import { withInstallation } from './installation.ts';
import { print, printJson } from './output.ts';
import type { Terminal, Flags } from './terminal.ts';

export function purge(terminal: Terminal, repository: string, options: Flags): Promise<void> {
  const { apply = false, json } = options;
  return withInstallation(terminal, options, async ({ store, local }) => {
    const ids = await repositoriesNamed(store, repository);
    if (ids.length === 0) throw new InputError(`The store holds nothing on ${repository}.`);
    const found = [];
    for (const repositoryId of ids) {
      if (apply) local?.queue.dropTasksOf(repositoryId);
      if (apply) await removeFetched(cacheDirectory(terminal), String(repositoryId));
      found.push({ repositoryId, ...(await purgeStore(store, repositoryId, { apply })) });
    }
    if (apply) local?.store.compact();
    if (json) return printJson(terminal, { deleted: apply, repositories: found });
    const lines = found.map(
      ({ repositoryId, items, runs, duplicates = 0, state = 0 }) =>
        `${repository} (id ${repositoryId}): ${items} records, ${runs} run logs and ${duplicates + state} other documents.`,
    );
    print(terminal.stdout, ...lines, apply ? 'They are deleted.' : 'Add --apply to delete them for good.');
  });
}
