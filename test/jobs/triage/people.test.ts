import { expect, test } from 'vitest';
import { itemId } from '../../../shared/core/item-record.ts';
import { DAY_MS } from '../../../shared/core/time.ts';
import { BUG_REPORT, effortAnswer, qualityAnswer } from '../../support/triage-answers.ts';
import { startTriage } from './setup.ts';

test('a comment on an issue from before our time starts no triage, though a command does', async () => {
  const app = await startTriage({ quality: qualityAnswer('NEEDS_INFO') }, { only: ['triage', 'commands'] });
  const issue = app.github.openIssue(BUG_REPORT);
  app.github.takeEvents();
  app.clock.advance(400 * DAY_MS);
  await app.say(issue, 'Same here.', 'bystander');
  await app.say(issue, 'Any news?');
  expect([app.github.writes, app.model.turns]).toEqual([[], 0]);

  await app.say(issue, '/repokeeper triage', 'maintainer');
  expect(app.labels(issue)).toEqual(['needs-info']);
});

test.each([
  ['FEATURE', 1, ['enhancement']],
  ['NEEDS_INFO', 5, ['effort/small', 'ready-for-code']],
] as const)('with no store, a reply after %s is judged only if we asked', async (quality, turns, labels) => {
  const app = await startTriage({ quality: [qualityAnswer(quality), qualityAnswer('OK')] });
  const issue = await app.open();
  await app.store.delete('items', itemId(issue.repository.id, issue.number));
  await app.say(issue, 'Release 2.1.0');

  expect([app.model.turns, app.labels(issue)]).toEqual([turns, labels]);
});

test("a maintainer's own issue is still left alone after its labels are replaced", async () => {
  const app = await startTriage({ quality: qualityAnswer('SPAM') });
  app.github.setRole(app.github.repository, 'member', 'write');
  const issue = await app.open({ author: 'member', labels: ['bug'] });
  app.github.removeLabel(issue, 'bug');
  app.github.addLabel(issue, 'chore');
  await app.edit(issue, 'A note to myself.');

  expect([app.github.writes, app.model.turns, await app.state(issue)]).toEqual([[], 0, 'TRIAGED']);
});

test.each([
  ['effort/large', ['effort/large', 'ready-for-code'], 1],
  ['security', ['needs-human', 'security'], 0],
])('%s, set by a maintainer while the model thinks, is honoured', async (label, labels, comments) => {
  const app = await startTriage();
  app.answer({
    effort() {
      if (app.github.labelsOn(1).length === 0) app.github.addLabel(1, label);
      return effortAnswer();
    },
  });
  const issue = await app.open();

  expect([app.labels(issue), app.ourComments(issue).length]).toEqual([labels, comments]);
});

test('auto-close does not stay on an issue whose notice GitHub refuses', async () => {
  const app = await startTriage({ quality: qualityAnswer('SPAM') });
  app.github.failNext('create-comment', 403, {}, 'Resource not accessible by integration');

  expect(app.labels(await app.open())).toEqual(['needs-human']);
});

test("a late first triage lifts our warning, and leaves a maintainer's needs-info", async () => {
  const app = await startTriage({}, { only: undefined });
  await app.runSchedule('sweep');
  const issue = app.github.openIssue(BUG_REPORT);
  app.github.addLabel(issue, 'needs-info');
  app.github.takeEvents();
  app.clock.advance(15 * DAY_MS);
  await app.runSchedule('stale');
  expect(app.labels(issue)).toEqual(['needs-info', 'stale']);

  for (const schedule of ['sweep', 'sweep', 'stale'] as const) {
    app.clock.advance(DAY_MS);
    await app.runSchedule(schedule);
  }

  expect(app.labels(issue)).toEqual(['effort/small', 'needs-info', 'ready-for-code']);
});
