import { expect, test } from 'vitest';
import { qualityAnswer } from '../../support/triage-answers.ts';
import { startTriage } from './setup.ts';

const TEAMS = [
  {
    label: 'area/pricing',
    description: 'Prices and taxes',
    paths: ['src/price*'],
    assignees: ['maintainer'],
  },
  { label: 'area/docs', description: 'The manual' },
];

test('a label that no team has is dropped, not created, and the valid one is applied', async () => {
  const labels = ['priority/now', 'auto-close', 'AREA/DOCS'];
  const app = await startTriage(
    { quality: qualityAnswer('FEATURE', { labels }) },
    { config: { triage: { teams: TEAMS } } },
  );
  const issue = await app.open();

  expect(app.model.requests[0]?.system).toContain('"area/docs": The manual');
  expect(app.labels(issue)).toEqual(['area/docs', 'enhancement']);
  expect(app.github.repository.labels).toHaveLength(2);
});

test('the team that owns the faulty file gets the issue, whatever the report sounded like', async () => {
  const app = await startTriage(
    { quality: qualityAnswer('OK', { labels: ['area/docs'] }) },
    { config: { triage: { teams: TEAMS } } },
  );
  const issue = await app.open();

  expect(app.labels(issue)).toEqual(['area/pricing', 'effort/small', 'ready-for-code']);
  expect(issue.assignees).toEqual(['maintainer']);
});

test('a code owner is assigned only if the project asks, and not again once unassigned', async () => {
  const app = await startTriage({}, { files: { '.github/CODEOWNERS': '/src/ @acme/core @maintainer\n' } });
  const before = await app.open();
  app.configure({ triage: { assignCodeOwners: true } });
  const after = await app.open();
  expect([before.assignees, after.assignees]).toEqual([[], ['maintainer']]);

  app.github.unassign(after, 'maintainer');
  await app.edit(after, 'More detail.');
  expect(after.assignees).toEqual([]);
});

test('when only a team owns the file, the run says why nobody is assigned', async () => {
  const files = { CODEOWNERS: '* @maintainer\n/src/ @acme/core\n' };
  const app = await startTriage({}, { files, config: { triage: { assignCodeOwners: true } } });

  expect((await app.open()).assignees).toEqual([]);
  expect((await app.runs()).map(({ summary }) => summary)).toContainEqual(
    expect.stringContaining('not assigned, since CODEOWNERS names only @acme/core'),
  );
});

test('label names, guidance and the comment follow the configuration', async () => {
  const config = {
    labels: { effortSmall: 'size: S' },
    triage: { postAnalysis: false, guidance: { codeExplorer: 'Prices live in src.' } },
  };
  const app = await startTriage({}, { config });
  const issue = await app.open();

  expect([app.labels(issue), app.ourComments(issue)]).toEqual([['ready-for-code', 'size: S'], []]);
  expect(app.model.requestsFor('code_explorer')[0]?.system).toContain('Prices live in src.');
});
