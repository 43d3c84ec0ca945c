import { expect, test } from 'vitest';
import { claimedFixes, closingReferences } from '../../shared/text/closing-references.ts';
import { edit, noticesOn } from '../jobs/duplicates/support.ts';
import { startApp } from '../support/app.ts';

test.each<[string, number[]]>([
  ['Fixes #10', [10]],
  ['closed #1, FIX: #2 and resolves GH-3. Fixes #1', [1, 2, 3]],
  ['- Closes Acme/Widgets#4', [4]],
  ['Resolved https://github.com/acme/widgets/issues/5#issuecomment-1', [5]],
  ['Fixes #11. For background, see #10.', [11]],
  ['Fixes #1, #2', [1]],
  ['Fixes other/widgets#4 and fixes https://github.com/acme/gadgets/issues/5', []],
  ['prefixes #1, hot-fix #2, fixes#3, fixes #4a, fixes #0, fixes\n#6', []],
  ['Write `Fixes #1` or ``a ` fixes #2``, fixes `this` #3', []],
  ['A lone ` and fixes #1', [1]],
  ['```\nFixes #1\n~~~\nFixes #2\n```\nFixes #3', [3]],
  ['````md\r\n```\r\nFixes #1\r\n```\r\n````\r\nFixes #2\r\n', [2]],
  ['> Fixes #1\n\nFixes #2', [2]],
  ['<!-- e.g. Fixes #1\n```\n> Fixes #2 --> Fixes #3 <!-- closes #4', [3]],
  ['Escape `<!--` in titles\nFixes #1', [1]],
  ['Example:\n\n    Fixes #7\n\n- Step\n\n    Fixes #8', [8]],
  ['> They said\nfixes #1\n\n<pre>\nFixes #2\n</pre>\n\n<details>\nFixes #3\n</details>', [3]],
])('%j closes %j', (text, expected) => {
  expect(closingReferences(text, 'acme/widgets')).toEqual(expected);
});

test.each<[string, number[]]>([
  ['This does not fix #7; it only adds logging to help find the cause.', []],
  ["It doesn't fully resolve #7, but fixes #8", [8]],
  ['This will **not** close #7.', []],
  ['Do not crash on empty input, fixes #7', [7]],
  ['Do not crash on empty input (fixes #7)', [7]],
  ['This not only fixes #7', [7]],
])('%j claims to fix %j', (text, expected) => {
  expect(claimedFixes(text, 'acme/widgets')).toEqual(expected);
  expect(closingReferences(text, 'acme/widgets')).toContain(7);
});

test('a pull request that denies fixing an issue is not called a duplicate of one that fixes it', async () => {
  const app = await startApp({ only: ['duplicates', 'index'] });
  app.github.openIssue({ title: 'Slow start' });
  const pulls = ['Fixes #1', 'This does not fix #1; it only adds logging.', 'Closes #1'].map((body, at) =>
    app.github.openPullRequest({
      title: `Change ${at}`,
      body,
      author: `author-${at}`,
      files: [edit(`src/part${at}.ts`, 1, `x(${at});`)],
    }),
  );
  await app.settle();
  expect(pulls.map((pull) => noticesOn(app, pull).length)).toEqual([0, 0, 1]);
});
