import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { startWorkspace } from '../cli/workspace.ts';
import { randomText } from '../jobs/review/support.ts';
import { scriptedModel } from '../support/model/index.ts';
import { BUG_REPORT, triageAnswers } from '../support/triage-answers.ts';

test('no credential or control in an issue reaches a prompt, the store, the terminal or the report', async () => {
  const model = scriptedModel(triageAnswers());
  const { github, app, cli, folder } = await startWorkspace({ model, only: ['triage'] });
  const [token, password] = [`shpat_${randomText(32)}`, randomText(14, 'password')];
  github.openIssue({
    title: `Saving \u202Efails\u009B with ${token}`,
    body: `${BUG_REPORT.body}\n\npassword: ${password}`,
  });
  await app.settle({ withinMs: 0 });
  await cli('report', 'acme/widgets', '--out', `${folder}/report.html`);

  const shown = [
    JSON.stringify(await app.runs()),
    (await cli('explain', 'acme/widgets#1')).stdout,
    (await cli('explain', 'acme/widgets#1', '--json')).stdout,
    readFileSync(`${folder}/report.html`, 'utf8'),
  ];
  for (const text of shown) expect(text).toContain('Saving fails with [masked]');
  expect(JSON.stringify(model.requests)).toContain('password: [masked]');
  for (const text of [...shown, JSON.stringify(model.requests)]) expect(text).not.toContain(token);
  for (const text of shown.slice(1)) expect(text).not.toMatch(/[\u202E\u009B]/);
});
