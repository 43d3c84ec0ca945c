import { LRUCache } from 'lru-cache';
import { adoptLabels } from '../config/labels.ts';
import type { Config } from '../config/schema.ts';
import type { Store } from '../core/ports.ts';
import { HOUR_MS } from '../core/time.ts';
import { readLabelNames } from '../github/reads.ts';
import type { Repository } from '../github/repository.ts';
import type { Services } from './services.ts';

const MAX_CACHED_REPOSITORIES = 1000;
/** Labels seldom change, and every job needs their names. */
const CACHE_MS = HOUR_MS / 4;

const caches = new WeakMap<Store, LRUCache<number, { names: string[]; readAtMs: number }>>();

/** The configuration, with the repository's own labels in place of those of ours that mean the same. */
export async function withRepositoryLabels(
  { store, clock }: Pick<Services, 'store' | 'clock'>,
  github: Repository,
  config: Config,
): Promise<Config> {
  const cache = caches.get(store) ?? new LRUCache({ max: MAX_CACHED_REPOSITORIES });
  caches.set(store, cache);
  let known = cache.get(github.id);
  if (!known || clock.now() - known.readAtMs > CACHE_MS) {
    known = { names: await readLabelNames(github), readAtMs: clock.now() };
    cache.set(github.id, known);
  }
  return adoptLabels(config, known.names);
}
