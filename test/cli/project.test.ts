import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { abandonedPull, ourComments } from '../jobs/stale/scenes.ts';
import { firestoreHost } from '../support/stores.ts';
import { listeningGitHub } from './listening.ts';

test.skipIf(!firestoreHost)("with --project, the commands keep to the deployment's records", async () => {
  const { github, cli, daysAgo } = await listeningGitHub();
  github.setFile('.github/repokeeper.yml', 'duplicates: {enabled: false}\nreview: {enabled: false}');
  const pull = daysAgo(40, () => abandonedPull({ github }));
  github.openIssue({ title: 'Feature request: a dark theme', body: 'It would help at night.' });
  const env = { FIRESTORE_EMULATOR_HOST: firestoreHost, METADATA_SERVER_DETECTION: 'none' };
  const project = ['--project', `test-${randomUUID()}`];
  const rows = async (...args: string[]) =>
    JSON.parse((await cli([...args, '--json'], env)).stdout) as { reason?: string }[];

  await rows('sweep', 'acme/widgets', '--apply', ...project);
  expect(await rows('sweep', 'acme/widgets', ...project)).toEqual([]);
  expect(await rows('sweep', 'acme/widgets')).toMatchObject([{ reason: 'not triaged' }]);

  await rows('stale', 'acme/widgets', '--apply', ...project);
  const undo = ['undo', '--since', '2020-01-01', '--job', 'stale', '--apply'];
  expect([await rows(...undo), ourComments({ github }, pull).length]).toEqual([[], 1]);
  await rows(...undo, ...project);
  expect([github.labelsOn(pull), ourComments({ github }, pull)]).toEqual([[], []]);
});
