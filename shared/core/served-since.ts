import { readDocument, stateCollection } from './documents.ts';
import type { Store } from './ports.ts';

/** When a repository joined its installation. GitHub does not keep that, so the fan-out notes it. */
export interface Served {
  repositoryId: number;
  sinceMs: number;
}

export const SERVED = stateCollection<Served>('served', ({ repositoryId, sinceMs }) => ({
  repositoryId,
  atMs: sinceMs,
}));

export function servedId(repositoryId: number): string {
  return `served-${repositoryId}`;
}

/** Undefined until the first fan-out that finds the repository. */
export async function readServedSince(store: Store, repositoryId: number): Promise<number | undefined> {
  return (await readDocument(store, SERVED, servedId(repositoryId)))?.sinceMs;
}
