import { expect, test } from 'vitest';
import { scriptedModel } from '../../support/model/index.ts';
import { finds, reviewFiles, steps, text } from './support.ts';

test("conflict markers are found in git's other styles: the base's of diff3, and longer ones", async () => {
  const base = `${'|'.repeat(7)} 3f9c2a7`;
  const long = (sign: string, label: string) => `${sign.repeat(32)} ${label}`;
  const { places } = await reviewFiles(
    {},
    {
      'CHANGELOG.md': text('# Changes', base),
      'src/a.ts': text('run();', base, 'stop();'),
      'src/b.ts': text('run();', long('|', '3f9c2a7')),
      'guide.rst': text(long('<', 'HEAD'), 'a', '='.repeat(32), 'b', long('>', 'feature')),
      'table.md': text('|'.repeat(7), `${'|'.repeat(7)} total |`, long('>', 'Step two')),
    },
  );

  expect(places.map((place) => place.replace(/^\w+ /, '')).sort()).toEqual([
    'conflict-markers CHANGELOG.md:2',
    'conflict-markers guide.rst:1',
    'conflict-markers src/a.ts:2',
    'conflict-markers src/b.ts:2',
  ]);
});

test.each([
  ['gettext installs', { 'app/main.py': text('import gettext', 'gettext.install("app")') }],
  ['the linter is told of', { 'pyproject.toml': text('[tool.ruff]', 'builtins = ["_"]') }],
  ['the file already relies on', { 'app/ui.py': text('TITLE = _("Shop")') }],
])('a builtin that %s is not undefined, though a typo still is', async (_, before) => {
  const added = text('TITLE = _("Shop")', 'BYE = _("Bye")', 'HELLO = TITEL');
  const { places } = await reviewFiles(before, { 'app/ui.py': added }, { review: { checkers: true } });

  expect(places).toEqual(['warning Ruff/F821 app/ui.py:3']);
});

test("the model is told today's date", async () => {
  const model = scriptedModel(finds());
  await reviewFiles({}, { 'src/a.js': steps(3) }, { model });

  expect(model.requests[0]?.text.match(/Today is \d{4}-\d\d-\d\d/g)).toHaveLength(1);
});
