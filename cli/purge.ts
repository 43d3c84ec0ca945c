import { existsSync } from 'node:fs';
import { removeFetched } from '../shared/code/fetch.ts';
import { InputError } from '../shared/core/errors.ts';
import { purgeStore, repositoriesNamed } from '../shared/purge.ts';
import { openDatabase } from '../shared/store/database.ts';
import { sqliteStore } from '../shared/store/sqlite.ts';
import { cacheDirectory } from './data-directory.ts';
import { withInstallation } from './installation.ts';
import { print, printJson } from './output.ts';
import { journalPath, replayedIds } from './replay/journal.ts';
import type { Terminal, Flags } from './terminal.ts';

export async function purge(terminal: Terminal, repository: string, options: Flags): Promise<void> {
  const { apply = false, json } = options;
  const cache = cacheDirectory(terminal);
  const path = journalPath(terminal);
  const replays = existsSync(path) ? sqliteStore(await openDatabase(path)) : undefined;
  await withInstallation(terminal, options, async ({ store, local }) => {
    const replayed = replays ? await replayedIds(replays, repository) : [];
    const ids = new Set([...(await repositoriesNamed(store, repository)), ...replayed]);
    if (ids.size === 0)
      throw new InputError(
        `The store holds nothing on ${repository}. A dry run may have left code in ${cache}, which you can delete.`,
      );
    const found = [];
    for (const repositoryId of ids) {
      if (apply) {
        local?.queue.dropTasksOf(repositoryId);
        await removeFetched(cache, String(repositoryId));
        if (replays) await purgeStore(replays, repositoryId, { apply });
      }
      found.push({ repositoryId, ...(await purgeStore(store, repositoryId, { apply })) });
    }
    if (apply) for (const database of [local?.store, replays]) database?.compact();
    if (json) return printJson(terminal, { deleted: apply, repositories: found });
    const lines = found.map(
      ({ repositoryId, items, runs, duplicates = 0, state = 0 }) =>
        `${repository} (id ${repositoryId}): ${items} records, ${runs} run logs and ${duplicates + state} other documents.`,
    );
    print(terminal.stdout, ...lines, apply ? 'They are deleted.' : 'Add --apply to delete them for good.');
  }).finally(() => replays?.close());
}
