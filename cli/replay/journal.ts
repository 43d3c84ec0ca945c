/** Finished cases, kept so that an interrupted replay goes on where it stopped and pays for nothing twice. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readPackageJson } from '../../infra/package-files.ts';
import type { Config } from '../../shared/config/schema.ts';
import {
  listDocuments,
  readDocuments,
  updateDocument,
  stateCollection,
} from '../../shared/core/documents.ts';
import { digest } from '../../shared/core/hash.ts';
import { itemId } from '../../shared/core/item-record.ts';
import type { Environment, Store } from '../../shared/core/ports.ts';
import { sameName, type Item } from '../../shared/core/subject.ts';
import type { Repository } from '../../shared/github/repository.ts';
import { modelSettingsFrom, providerNameFrom } from '../../shared/model/settings.ts';
import type { ReplayedCase } from '../../shared/replay/case.ts';
import { dataDirectory } from '../data-directory.ts';
import type { Terminal } from '../terminal.ts';

interface Entry {
  repositoryId: number;
  /** `owner/name`. Entries from 0.1.0 lack it. */
  repository?: string;
  setup: string;
  replayed: ReplayedCase;
}

const ENTRIES = stateCollection<Entry>('replay', ({ repositoryId, replayed }) => ({
  repositoryId,
  atMs: replayed.createdAtMs,
}));

function skillTexts(): string[] {
  const shared = new URL('../../shared/', import.meta.url);
  return readdirSync(shared, { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('SKILL.md'))
    .sort()
    .map((path) => readFileSync(new URL(path, shared), 'utf8'));
}

/** A result is reused only under the release, configuration, jobs, prompts and model that gave it. */
export function setupDigest(env: Environment, config: Config, jobs: readonly string[]): string {
  const provider = providerNameFrom(env);
  const model = provider && [provider, modelSettingsFrom(env, provider).ids, env['OPENAI_BASE_URL']];
  const recording = [env['REPOKEEPER_MODEL_RECORD'], env['REPOKEEPER_MODEL_REPLAY']];
  const { version } = readPackageJson<{ version: string }>('package.json');
  return digest(version, config, jobs.toSorted(), skillTexts(), model, recording);
}

/** A database of its own: the jobs must not see what we decided in service, nor leave anything for it. */
export function journalPath(terminal: Terminal): string {
  return join(dataDirectory(terminal), 'replay.db');
}

export async function replayedIds(store: Store, name: string): Promise<number[]> {
  const ids = new Set<number>();
  for await (const { repositoryId, repository } of listDocuments(store, ENTRIES, { tag: 'replay' }))
    if (sameName(repository, name)) ids.add(repositoryId);
  return [...ids];
}

export function openJournal(store: Store, { id: repositoryId, fullName }: Repository, setup: string) {
  const idOf = (number: number) => `replay-${itemId(repositoryId, number)}`;
  return {
    /** An item that has changed since is left out: what happened to it may have changed too. */
    async read(items: Item[]): Promise<ReplayedCase[]> {
      const ids = items.map(({ number }) => idOf(number));
      return (await readDocuments(store, ENTRIES, ids)).flatMap((entry, index) =>
        entry?.setup === setup && entry.replayed.updatedAtMs === items[index]?.updatedAtMs
          ? [entry.replayed]
          : [],
      );
    },
    async add(replayed: ReplayedCase): Promise<void> {
      const entry = { repositoryId, repository: fullName, setup, replayed };
      await updateDocument(store, ENTRIES, idOf(replayed.number), () => entry);
    },
  };
}
