import { LRUCache } from 'lru-cache';
import { adoptLabels } from '../config/labels.ts';
import type { Config } from '../config/schema.ts';
import { HOUR_MS } from '../core/time.ts';
import { readLabelNames } from '../github/reads.ts';
import type { Repository } from '../github/repository.ts';
import type { Services } from './services.ts';

const MAX_CACHED_REPOSITORIES = 1000;
/** Labels seldom change, and every job needs their names. */
const CACHE_MS = HOUR_MS / 4;

const caches = new WeakMap<Services['github'], LRUCache<number, { names: string[]; readAtMs: number }>>();

/** The configuration, with the repository's own labels in place of those of ours that mean the same. */
export async function withRepositoryLabels(
  { github: access, clock }: Pick<Services, 'github' | 'clock'>,
  github: Repository,
  config: Config,
): Promise<Config> {
  const cache = caches.get(access) ?? new LRUCache({ max: MAX_CACHED_REPOSITORIES });
  caches.set(access, cache);
  let known = cache.get(github.id);
  if (!known || clock.now() - known.readAtMs > CACHE_MS) {
    known = { names: await readLabelNames(github), readAtMs: clock.now() };
    cache.set(github.id, known);
  }
  return adoptLabels(config, known.names);
}
