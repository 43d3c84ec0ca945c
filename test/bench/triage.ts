/** `tsx test/bench/triage.ts`: the turns, fixed prompt text and GitHub requests of one triage, from its webhook on. */
import { table } from '../../cli/output.ts';
import { estimateTokens } from '../../shared/core/usage.ts';
import type { Quality } from '../../shared/jobs/triage/result.ts';
import { createApp } from '../support/app.ts';
import { reply, scriptedModel } from '../support/model/index.ts';
import { BUG_REPORT, qualityAnswer, TRIAGE_FILES, triageAnswers } from '../support/triage-answers.ts';

const ISSUES: [name: string, quality: Quality, issue: typeof BUG_REPORT][] = [
  ['OK', 'OK', BUG_REPORT],
  ['NEEDS_INFO', 'NEEDS_INFO', BUG_REPORT],
  ['SPAM', 'SPAM', BUG_REPORT],
  ['blank', 'EMPTY', { title: '[Bug]: ', body: '### What happened?\n\n_No response_' }],
];

const rows = [['issue', 'serial turns', 'fixed prompt tokens', 'by stage', 'GitHub reads', 'writes']];
for (const [name, quality, issue] of ISSUES) {
  const answers = Object.entries({ ...triageAnswers(), quality: qualityAnswer(quality) });
  // An instant answer would make stages that run side by side look serial.
  const model = scriptedModel(
    Object.fromEntries(answers.map(([skill, answer]) => [skill, reply.after(500, answer)])),
  );
  const app = await createApp({ model, files: TRIAGE_FILES, only: ['triage'] });
  app.github.openIssue(issue);
  await app.settle();
  const tokens = model.requests.map(({ fixedText }) => estimateTokens(fixedText));
  const reads = app.github.requests.filter(
    ({ method, path }) => method === 'GET' && path.startsWith('/repos/'),
  );
  const total = tokens.reduce((sum, count) => sum + count, 0);
  rows.push(
    [name, model.serialTurns, total, tokens.join(' + '), reads.length, app.github.writes.length].map(String),
  );
  await app.close();
}
console.log(table(rows).join('\n'));
