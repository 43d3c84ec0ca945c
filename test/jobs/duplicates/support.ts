import { runJob } from '../../../shared/runner/run.ts';
import type { App } from '../../support/app.ts';
import type { Item } from '../../support/github/index.ts';
import { scriptedModel, type ScriptedRequest } from '../../support/model/index.ts';

export function candidatesIn({ prompt }: ScriptedRequest): number[] {
  return [...new Set([...prompt.matchAll(/candidate_(\d+)/g)].map((match) => Number(match[1])))];
}

export function verdicts(numbers: number[], verdict = 'duplicate', reason = 'Both stop the same crash.') {
  return { verdicts: numbers.map((number) => ({ number, verdict, reason })) };
}

/** Calls whatever it is shown a duplicate, so that only the code stands between it and a comment. */
export function credulousModel() {
  return scriptedModel({ duplicates: (request: ScriptedRequest) => verdicts(candidatesIn(request)) });
}

export function edit(filename: string, line: number, added: string) {
  return {
    filename,
    patch: `@@ -${line},3 +${line},3 @@ function run()\n before();\n-old();\n+${added}\n after();`,
  };
}

export const CRASH = {
  title: 'Exporting an empty spreadsheet crashes',
  body: 'Exporting a spreadsheet with no rows throws a TypeError in writeHeader.',
};
export const SAME_CRASH = {
  title: 'TypeError in writeHeader on export',
  body: 'When the spreadsheet has no rows the export crashes with a TypeError.',
};

/** What triage asks for once an issue has passed its quality gate. */
export function check(app: App, item: Item, options?: { force: boolean }) {
  return runJob(app.services, app.task('duplicates', item, 'triage'), options);
}

export function noticesOn(app: App, item: Item): string[] {
  return app.github
    .commentsOn(item)
    .map(({ body }) => body)
    .filter((body) => body.includes('repokeeper:duplicates/'));
}
