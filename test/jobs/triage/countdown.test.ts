import { expect, test } from 'vitest';
import { DAY_MS } from '../../../shared/core/time.ts';
import { BUG_REPORT, explorerAnswer, qualityAnswer } from '../../support/triage-answers.ts';
import { startTriage } from './setup.ts';

/** The first stage wants details, and the stale job's model blames every silence on the author. */
async function startAsking() {
  const script = { quality: qualityAnswer('NEEDS_INFO'), whose_turn: { waiting_on: 'author' } };
  const app = await startTriage(script, { only: ['triage', 'stale', 'stale-scan'] });
  async function waitMonths() {
    for (let round = 0; round < 3; round++) {
      app.clock.advance(40 * DAY_MS);
      await app.runSchedule('stale');
    }
  }
  return { ...app, waitMonths };
}

test("the explorer's question ends the countdown of the question before it", async () => {
  const app = await startAsking();
  const issue = await app.open();
  const exploration = explorerAnswer({ outcome: 'needs_info', comment: 'Which locale is set?' });
  app.answer({ quality: qualityAnswer('OK'), code_explorer: exploration });
  await app.say(issue, 'I ran parsePrice.');
  await app.waitMonths();

  expect([issue.state, app.ourComments(issue).length]).toEqual(['open', 2]);
});

test("our question below a maintainer's answer starts no countdown", async () => {
  const app = await startAsking();
  const issue = app.github.openIssue(BUG_REPORT);
  app.github.comment(issue, { author: 'maintainer', body: 'I can reproduce it and am on it.' });
  await app.settle();
  await app.waitMonths();

  expect([issue.state, app.ourComments(issue).length]).toEqual(['open', 1]);
});
