/** What maintainers have told us about a repository. Only the runner writes it, through the `remember` effect. */
import { readDocument, updateDocument, stateCollection } from './documents.ts';
import type { Store } from './ports.ts';

interface Statement {
  /** A digest of its content, so saying it twice keeps it once. */
  id: string;
  by: string;
  /** Of the comment. */
  url: string;
  atMs: number;
}

export interface KeptRule extends Statement {
  rule: string;
  /** Globs. With none, the rule holds everywhere. */
  paths: string[];
}

/** A review finding, as the ledger knows it. */
export interface RejectedFinding extends Statement {
  rule: string;
  file: string;
  code: string;
  message: string;
}

export interface Memory {
  repositoryId: number;
  rules: KeptRule[];
  rejected: RejectedFinding[];
}

export interface MemoryChange {
  rule?: KeptRule;
  rejected?: RejectedFinding;
  forget?: string;
}

/** Past this, the oldest rejected findings are dropped. Rules are never dropped: a new one is refused instead. */
const MAX_REJECTED = 500;

const MEMORY = stateCollection<Memory>('memory', ({ repositoryId }) => ({ repositoryId }));

const memoryId = (repositoryId: number) => `memory-${repositoryId}`;
const emptyMemory = (repositoryId: number): Memory => ({ repositoryId, rules: [], rejected: [] });

export async function readMemory(store: Store, repositoryId: number): Promise<Memory> {
  return (await readDocument(store, MEMORY, memoryId(repositoryId))) ?? emptyMemory(repositoryId);
}

export function changedMemory(memory: Memory, { rule, rejected, forget }: MemoryChange): Memory {
  function changed<One extends Statement>(list: One[], added: One | undefined): One[] {
    const isNew = added && !list.some(({ id }) => id === added.id);
    return [...list, ...(isNew ? [added] : [])].filter(({ id }) => id !== forget);
  }
  return {
    ...memory,
    rules: changed(memory.rules, rule),
    rejected: changed(memory.rejected, rejected).slice(-MAX_REJECTED),
  };
}

export async function changeMemory(store: Store, repositoryId: number, change: MemoryChange): Promise<void> {
  await updateDocument(store, MEMORY, memoryId(repositoryId), (memory = emptyMemory(repositoryId)) =>
    changedMemory(memory, change),
  );
}
