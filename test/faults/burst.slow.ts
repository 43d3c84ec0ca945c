import { expect, test } from 'vitest';
import { DAY_MS } from '../../shared/core/time.ts';
import { startApp } from '../support/app.ts';
import { scriptedModel } from '../support/model/index.ts';
import { qualityAnswer } from '../support/triage-answers.ts';

test('a burst of 500 deliveries is accepted whole, and every issue is answered once', async () => {
  const model = scriptedModel({ quality: qualityAnswer('NEEDS_INFO') });
  // The titles are alike, and the search for duplicates would add turns of its own.
  const app = await startApp({ model, only: ['triage'], config: { duplicates: { enabled: false } } });
  // Loading code takes real time, in which another worker's waits would run the virtual clock past the leases.
  app.github.openIssue({ title: 'It is the first' });
  await app.settle();
  app.github.takeEvents();
  const issues = Array.from({ length: 500 }, (_, index) =>
    app.github.openIssue({ title: `It crashes on row ${index}`, author: `reporter-${index}` }),
  );
  const answers = await app.deliver();
  await app.settle({ withinMs: DAY_MS, workers: 8 });

  expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([202]));
  expect(new Set(issues.map((issue) => app.github.commentsOn(issue).length))).toEqual(new Set([1]));
  expect(model.turns).toBe(1 + 500);
});
