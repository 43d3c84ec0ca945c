/** Finished cases, kept so that an interrupted replay goes on where it stopped and pays for nothing twice. */
import { readdirSync, readFileSync } from 'node:fs';
import { readPackageJson } from '../../infra/package-files.ts';
import type { Config } from '../../shared/config/schema.ts';
import { readDocuments, updateDocument, stateCollection } from '../../shared/core/documents.ts';
import { digest } from '../../shared/core/hash.ts';
import { itemId } from '../../shared/core/item-record.ts';
import type { Environment, Store } from '../../shared/core/ports.ts';
import type { Item } from '../../shared/core/subject.ts';
import { modelSettingsFrom, providerNameFrom } from '../../shared/model/settings.ts';
import type { ReplayedCase } from '../../shared/replay/case.ts';

interface Entry {
  repositoryId: number;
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

export function openJournal(store: Store, repositoryId: number, setup: string) {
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
      await updateDocument(store, ENTRIES, idOf(replayed.number), () => ({ repositoryId, setup, replayed }));
    },
  };
}
