/** The configuration that jobs run under: the shared file, the repository's own, then the operator's switch. */
import { LRUCache } from 'lru-cache';
import { adoptLabels } from '../config/labels.ts';
import { configFrom, withShadowSwitch } from '../config/load.ts';
import type { ConfigFile } from '../config/parse.ts';
import { CONFIG_PATH, type Config } from '../config/schema.ts';
import { readDocument, updateDocument, stateCollection } from '../core/documents.ts';
import { getOrInsert } from '../core/lists.ts';
import type { Store } from '../core/ports.ts';
import { MINUTE_MS, HOUR_MS, type Clock } from '../core/time.ts';
import type { GitHubAccess } from './client.ts';
import { findOwnFile, findSharedFile, sharedNameOf, type SharedRepository } from './config-files.ts';
import { readLabelNames } from './reads.ts';
import type { RepositoryClient, Repository } from './repository.ts';

interface Reader {
  github: GitHubAccess;
  store: Store;
  clock: Clock;
  settings: { isShadow: boolean };
}

/** How long an owner's shared file is cached. A repository's own file is read for every job. */
const SHARED_FILE_CACHE_MS = MINUTE_MS;
const MAX_CACHED = 1000;
const MAX_CACHED_OWNERS = 100;

/** Labels seldom change, and every job needs their names. */
const LABELS_CACHE_MS = HOUR_MS / 4;

const newCache = () => ({
  /** By repository: whether its file had the usual name last time. */
  hadFile: new LRUCache<string, boolean>({ max: MAX_CACHED }),
  byOwner: new LRUCache<string, { file: ConfigFile | undefined; readAtMs: number }>({
    max: MAX_CACHED_OWNERS,
  }),
  labels: new LRUCache<number, { names: string[]; readAtMs: number }>({ max: MAX_CACHED }),
});
type Cache = ReturnType<typeof newCache>;
const caches = new WeakMap<GitHubAccess, Cache>();

/** Exists while an owner is known to have a shared file. */
const SHARED_FILES = stateCollection<{ repositoryId: number }>('shared-config', ({ repositoryId }) => ({
  repositoryId,
}));

/** A private repository that the App was taken off looks deleted, and its file may have said `shadow`. */
async function unlessLost(store: Store, name: string, { id: repositoryId, file }: SharedRepository) {
  const id = `shared-config-${name.split('/')[0]?.toLowerCase()}`;
  if (file && repositoryId) {
    await updateDocument(store, SHARED_FILES, id, (known) => (known ? undefined : { repositoryId }));
    return file;
  }
  if (!(await readDocument(store, SHARED_FILES, id))) return undefined;
  if (repositoryId) {
    await store.delete(SHARED_FILES.name, id);
    return undefined;
  }
  return {
    path: name,
    unreadable:
      'This repository held the shared configuration, and can no longer be seen. Install the App on it. If it was deleted, create it again, empty.',
  };
}

async function sharedFile({ store, clock }: Reader, github: RepositoryClient, { byOwner }: Cache) {
  const name = sharedNameOf(github);
  const last = byOwner.get(name);
  const readAtMs = clock.now();
  if (last && Math.abs(readAtMs - last.readAtMs) < SHARED_FILE_CACHE_MS) return last.file;
  const expectsFile = last?.file?.path === `${name}/repokeeper.yml`;
  const file = await unlessLost(store, name, await findSharedFile(github, expectsFile));
  byOwner.set(name, { file, readAtMs });
  return file;
}

async function ownFile(github: RepositoryClient, { hadFile }: Cache) {
  const name = `${github.address.owner}/${github.address.repo}`;
  const file = await findOwnFile(github, hadFile.get(name));
  hadFile.set(name, file?.path === CONFIG_PATH);
  return file;
}

export async function readConfig(services: Reader, github: RepositoryClient): Promise<Config> {
  const cache = getOrInsert(caches, services.github, newCache);
  const [own, shared] = await Promise.all([ownFile(github, cache), sharedFile(services, github, cache)]);
  return withShadowSwitch(configFrom({ own, shared }), services.settings.isShadow);
}

/** The configuration, with the repository's own labels in place of those of ours that mean the same. */
export async function withRepositoryLabels(services: Reader, github: Repository, config: Config) {
  const { labels } = getOrInsert(caches, services.github, newCache);
  let known = labels.get(github.id);
  if (!known || services.clock.now() - known.readAtMs > LABELS_CACHE_MS) {
    known = { names: await readLabelNames(github), readAtMs: services.clock.now() };
    labels.set(github.id, known);
  }
  return adoptLabels(config, known.names);
}
