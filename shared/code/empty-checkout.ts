import { NO_ATTRIBUTES } from './attributes.ts';
import type { Checkout } from './checkout.ts';

/** Git's own name for "no commit". */
export const NO_COMMIT = '0'.repeat(40);

/** The code of a repository that has none, such as one kept only for its issues. */
export const EMPTY_CHECKOUT: Checkout = {
  gitDirectory: '',
  commit: NO_COMMIT,
  cacheDirectory: undefined,
  signal: undefined,
  blobIds: async () => new Map(),
  readText: async () => undefined,
  readTexts: async () => new Map(),
  attributes: async () => NO_ATTRIBUTES,
  grep: async () => ({ matches: [] }),
  historyDirectory: async () => undefined,
};
