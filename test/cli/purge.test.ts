import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openLocalData } from '../../cli/local-data.ts';
import type { CollectionName, Store } from '../../shared/core/ports.ts';
import { overLoopback } from '../github/support.ts';
import { startApp } from '../support/app.ts';
import { fakeTerminal, runCli, scratchFolder } from '../support/cli.ts';
import { scriptedModel } from '../support/model/index.ts';
import { firestoreHost, openEmulatedFirestore } from '../support/stores.ts';
import { BUG_REPORT, qualityAnswer } from '../support/triage-answers.ts';
import { openDataFolder } from './workspace.ts';

/** A new kind of collection does not compile here, so that `purge` cannot forget it. */
const NAMES = Object.keys({ items: 1, runs: 1, state: 1, budgets: 1, duplicates: 1 } satisfies Record<
  CollectionName,
  1
>);

async function documentsOf(store: Store, repositoryId: number) {
  const pages = NAMES.map((name) => store.list(name as CollectionName, { repositoryId }, { limit: 100 }));
  return (await Promise.all(pages)).flat();
}

async function openFirestore() {
  const project = `test-${randomUUID()}`;
  const env = { FIRESTORE_EMULATOR_HOST: firestoreHost };
  const cli = (...args: string[]) => runCli([...args, '--project', project], { env });
  return { store: await openEmulatedFirestore(project), cli };
}

for (const [name, open, isMissing] of [
  ['SQLite', openDataFolder, false],
  ['Firestore', openFirestore, !firestoreHost],
] as const) {
  test.skipIf(isMissing)(
    `on ${name}, purge deletes all of one repository and nothing of another`,
    async () => {
      const { store, cli } = await open();
      const app = await startApp({
        store,
        model: scriptedModel({ quality: qualityAnswer('FEATURE'), '*': {} }),
      });
      const repositories = [app.github.repository, app.github.createRepository({ name: 'widgets-docs' })];
      for (const repository of repositories) app.github.openIssue({ ...BUG_REPORT, repository });
      await app.runSchedule('sweep');
      const held = () => Promise.all(repositories.map(({ id }) => documentsOf(store, id)));
      const before = await held();

      expect((await cli('purge', 'acme/widgets')).stdout).toMatch(
        /2 records, [1-9]\d* run logs.*\nAdd --apply/,
      );
      expect(await held()).toEqual(before);
      expect(await cli('purge', 'ACME/widgets', '--apply')).toMatchObject({ exitCode: 0 });
      expect(await held()).toEqual([[], before[1]]);
      expect(await cli('purge', 'acme/widgets', '--apply')).toMatchObject({ exitCode: 2 });
    },
  );
}

test('purge leaves no trace in the data folder: not in the file, the queue or the cache of code', async () => {
  const folder = scratchFolder();
  const { github, cli } = await overLoopback({}, folder);
  github.openIssue({ ...BUG_REPORT, title: 'Marzipan has no price' });
  await cli(['triage', 'acme/widgets#1', '--apply']);
  await cli(['replay', 'acme/widgets']);
  const files = () =>
    readdirSync(folder, { recursive: true, withFileTypes: true }).filter((one) => one.isFile());
  const texts = () =>
    files()
      .map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1'))
      .join();
  const { store, queue } = await openLocalData(
    fakeTerminal({ env: { REPOKEEPER_DATA_DIR: folder } }).terminal,
  );
  const task = { job: 'triage', installationId: 1, number: 1, cause: 'test', firstSeenAt: '' } as const;
  await queue.enqueue({ ...task, repositoryId: github.repository.id, repository: 'acme/widgets' });
  await queue.enqueue({ ...task, repositoryId: 1, repository: 'acme/other' });
  expect([texts().includes('Marzipan'), files().length > 5]).toEqual([true, true]);

  await cli(['purge', 'acme/widgets', '--apply']);

  expect(texts()).not.toMatch(/Marzipan|widgets|price/);
  expect(files().filter(({ parentPath }) => parentPath !== folder)).toEqual([]);
  expect(queue.depth().pending).toBe(1);
  await store.close();
});

test('purge finds a repository that was only replayed', async () => {
  const { github, cli } = await overLoopback({}, scratchFolder());
  github.openIssue(BUG_REPORT);
  await cli(['replay', 'acme/widgets']);

  expect(await cli(['purge', 'acme/widgets', '--apply'])).toMatchObject({ exitCode: 0 });
  expect(await cli(['purge', 'acme/widgets', '--apply'])).toMatchObject({ exitCode: 2 });
});
