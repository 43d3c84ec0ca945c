import { describe, expect, test } from 'vitest';
import { codeOwnersOf } from '../../../shared/code/codeowners.ts';
import { isBlank, isFeatureRequest } from '../../../shared/jobs/triage/rules.ts';
import { parseTemplate } from '../../../shared/jobs/triage/templates.ts';
import { mentionsVulnerability } from '../../../shared/text/vulnerability.ts';

const BLANK_FORM =
  '### What went wrong?\n\n_No response_\n\n### Terms\n\n- [x] Agreed to the code of conduct';

describe('a blank issue', () => {
  test.each([
    ['.', '.'],
    ['test', ''],
    ['[Bug]: ', BLANK_FORM],
    ['[BUG] <title>', '<!-- Describe it here -->\r\n**Steps to reproduce**\r\n1.\r\n2.\r\n\r\nVersion:\r\n'],
    ['aaaaaa', 'asdf'],
  ])('%j with %j is blank', (title, body) => {
    expect(isBlank(title, [body])).toBe(true);
  });

  test.each([
    ['Crash on save', ''],
    ['Crash on save', BLANK_FORM],
    ['[Crash on save]', ''],
    ['[Segfault]', ''],
    ['[OOM]', ''],
    ['[Bug][C#]', ''],
    ['[终端崩溃]', ''],
    ['崩', ''],
    ['Add R', ''],
    ['404', ''],
    ['bug', '# Saving a file with an accent in its name fails'],
    ['bug', '![screenshot](https://example.com/1.png)'],
    ['[Bug]: ', `### Summary\n\n**Saving fails**\n\n${BLANK_FORM}`],
    ['bug', '- [ ] Remove the old parser'],
    ['bug', '- [x] I get a crash when I save'],
    ['bug', '```\nTypeError: x is undefined\n```'],
    ['[Bug]: ', `${BLANK_FORM}\n\n### Steps\n\nSave twice.`],
  ])('%j with %j is not', (title, body) => {
    expect(isBlank(title, [body])).toBe(false);
  });

  test("is told by the repository's Markdown template", async () => {
    const body = '**Your setup**\nTell us which plugins you load.\n- [ ] Docs read\n';
    const template = await parseTemplate('bug.md', `---\r\nname: Bug\r\ntitle: "Crash:"\r\n---\r\n${body}`);

    expect(isBlank('Crash:', [body])).toBe(false);
    expect(isBlank('Crash:', [body.replace('[ ]', '[x]')], [template])).toBe(true);
    expect(isBlank('Crash:', [`${body}The lint plugin.`], [template])).toBe(false);
    expect(isBlank('Crash: on save', [body], [template])).toBe(false);
  });

  test("is told by the prefilled answers of the repository's form", async () => {
    const form =
      'body:\n  - type: textarea\n    attributes:\n      label: Your story\n      value: Something broke!\n';
    const body = '### Your story\n\nSomething broke!';

    expect(isBlank('[Bug]: ', [body], [await parseTemplate('bug.yml', form)])).toBe(true);
    expect(isBlank('[Bug]: ', [body], [await parseTemplate('bug.yml', 'body: [')])).toBe(false);
  });
});

test.each([
  ['[Feature] Dark mode', '', [], true],
  ['feat: dark mode', '', [], true],
  ['Dark mode', '**Is your feature request related to a problem?**\nYes', [], true],
  ['Dark mode', '', ['Idea'], true],
  ['Feature flags are ignored', '', [], false],
  ['Crash', '<!-- Feature request? Use the other form. -->', [], false],
])('%j with %j and labels %j is a feature request: %j', (title, body, labels, expected) => {
  expect(isFeatureRequest(title, body, labels, 'idea')).toBe(expected);
});

test.each([
  ['Stored XSS in the comment box', true],
  ['An unauthenticated attacker can read any file', true],
  ['Hay una vulnerabilidad en el inicio de sesión', true],
  ['登录接口存在漏洞', true],
  ['added 120 packages\nfound 0 vulnerabilities', false],
  ['<!-- Do not report a vulnerability here -->\n- [x] This is not a security issue\nIt crashes.', false],
  ['The source map is wrong', false],
])('%j mentions a vulnerability: %j', (text, expected) => {
  expect(mentionsVulnerability([text])).toBe(expected);
});

test.each([
  ['src/price.ts', ['maintainer']],
  ['docs/a.md', ['writer']],
  ['docs/deep/a.md', ['maintainer']],
  ['Docs/a.md', ['maintainer']],
  ['src/ui/button.ts', []],
  ['my files/a.ts', ['writer']],
  ['vendor/a.ts', []],
])('CODEOWNERS gives %s to %j', async (path, owners) => {
  const lines = [
    '# Owners',
    '* @maintainer',
    'docs/* @writer # prose',
    '/src/ui/ @acme/ui',
    'my\\ files/ @writer',
    '/vendor/',
  ];
  expect(codeOwnersOf(lines.join('\r\n'), path).people).toEqual(owners);
});
