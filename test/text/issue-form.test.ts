import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formFields, formLines, stripForm, stripTitlePrefix } from '../../shared/text/issue-form.ts';

const FORM = [
  '<!-- Please search',
  'before you file. -->',
  '### Checks',
  '- [x] I searched the existing issues',
  '### What happened?',
  'Saving <!-- say when --> fails.',
  '**Logs**',
  '```sh',
  '# not a heading',
  '<!-- not a comment -->',
  '```',
  '### Anything else?',
  '',
  '_No response_',
].join('\n');

test('keeps only what the reporter wrote, and code blocks whole', () => {
  expect(stripForm(FORM)).toBe('Saving  fails.\n```sh\n# not a heading\n<!-- not a comment -->\n```');
});

test('reads a body with CRLF line ends like a clean one', () => {
  expect(stripForm(FORM.replaceAll('\n', '\r\n'))).toBe(stripForm(FORM));
});

test('a comment that is never closed does not swallow the report', () => {
  expect(stripForm('<!-- a --> Typing <!-- in the editor\nfreezes it.')).toBe(
    'Typing <!-- in the editor\nfreezes it.',
  );
});

test('inline code in three backticks opens no block', () => {
  expect(stripForm('```npm ci``` fails\n### Version\n2')).toBe('```npm ci``` fails\n2');
});

test('a long fence before a Unicode line separator is read like any other', () => {
  expect(formLines(`${'`'.repeat(1000)}\u2028x\n# code`).map(({ kind }) => kind)).toEqual(['markup', 'code']);
});

test('splits a form into fields, with blank ones empty', () => {
  expect(formFields(FORM).map(({ heading, answer }) => [heading, answer !== ''])).toEqual([
    ['Checks', false],
    ['What happened?', true],
    ['Logs', true],
    ['Anything else?', false],
  ]);
});

test.each([
  ['[Bug]: Saving fails', 'Saving fails'],
  ['🐛 [BUG] [ui] Saving fails', 'Saving fails'],
  ['Feature request: dark mode', 'dark mode'],
  ['【问题】保存失败', '保存失败'],
  ['Bugs appear after saving', 'Bugs appear after saving'],
  ['[Bug]: ', ''],
])('the title %j is %j without its tags', (title, rest) => {
  expect(stripTitlePrefix(title)).toBe(rest);
});

test('any mix of form syntax gives one entry for each line', () => {
  const piece = fc.constantFrom('<!--', '-->', '<!-->', '```', '\n', '# ', '- [ ] ', 'word', '**');
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 30 }), (pieces) => {
      const body = pieces.join('');
      expect(formLines(body)).toHaveLength(body.split('\n').length);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('a fence inside a list holds code', () => {
  const kinds = formLines('1. ```sh\n   # not a heading\n   ```\n2. It fails').map(({ kind }) => kind);
  expect(kinds).toEqual(['markup', 'code', 'markup', 'text']);
});
