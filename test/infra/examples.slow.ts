import { expect, test } from 'vitest';
import { packagePath } from '../../infra/package-files.ts';
import { run, tool, TOOLS } from './tools.ts';

test.skipIf(!TOOLS)('the example workflows pass actionlint', async () => {
  expect(
    await run(
      tool('actionlint'),
      ['examples/workflow.yml', 'examples/agent.yml'].map((path) => packagePath(path)),
    ),
  ).toBe('');
});
