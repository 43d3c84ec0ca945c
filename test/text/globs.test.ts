import { expect, test } from 'vitest';
import { checkoutAt } from '../../shared/code/checkout.ts';
import { parseConfig } from '../support/config.ts';
import { codeOwnersOf } from '../../shared/code/codeowners.ts';
import { routeIssue } from '../../shared/jobs/triage/routing.ts';
import { globMatcher } from '../../shared/text/globs.ts';

test.each([
  ['*.sql', 'a.sql db/.old/a.sql', 'a.sqlite a.SQL'],
  ['legacy/', 'legacy/a.ts web/legacy/b/c.ts', 'legacy legacy.ts'],
  ['src/pricing', 'src/pricing src/pricing/a.ts', 'web/src/pricing/a.ts src/pricing.ts'],
  ['/build', 'build/a', 'web/build/a'],
  ['./src/**', 'src/a/b.ts', 'src web/src/a.ts'],
  ['src/**/*.gen.ts', 'src/a.gen.ts src/a/b/c.gen.ts', 'a.gen.ts'],
  ['*.{js,{c,m}ts}', 'a.js a.cts a.mts', 'a.ts'],
  ['v[0-9]/?.[!c]s', 'v1/a.ts', 'va/a.ts v1/ab.ts v1/a.cs'],
  ['legacy/** !legacy/keep/**', 'legacy/a.ts', 'legacy/keep/a.ts src/a.ts'],
  ['!legacy/**', 'src/a.ts', 'legacy/a.ts'],
  ['[Bb]in *.[ch] *.py[cod]', 'Bin/a bin/a a.c a.h a.pyc', 'in/a a.ch a.py'],
  ['[0-9] [a-z_]/x [!a]/y [ab]*.md [Cc][Ii]', '1/a b/x b/y api.md Ci', '12 B/x a/y c.md'],
  // Punctuation in real paths.
  ['app/[slug]/** [id].js', 'app/[slug]/a.ts [id].js', 'app/s/a.ts i.js'],
  ['[user-id] [...path] [[lang]] [x] [_id]', '[user-id] [...path] [[lang]] [x] [_id]', 'u p [l] x _'],
  ['post-[id].js [id].[jt]s user[id] \\[ab]*', 'post-[id].js [id].ts user[id] [ab]c', 'post-i.js i.ts ac'],
  ['app/(shop)/** app/@modal/(.)photo', 'app/(shop)/a.ts app/@modal/(.)photo/a.ts', 'app/shop/a.ts'],
  ['pages/[[...slug]].js pages/[id]/*.[jt]s', 'pages/[[...slug]].js pages/[id]/a.ts', 'pages/id/a.ts'],
  ['c++/ +page.* $id.tsx #notes a|b', 'c++/a.h r/+page.svelte r/$id.tsx #notes a|b', 'c/a.h a'],
  ['{{cookiecutter.name}}/ \\!x \\*', '{{cookiecutter.name}}/a.py !x *', 'cookiecutter.name/a.py a'],
])('%s matches %s and not %s', (globs, matched, others) => {
  const paths = `${matched} ${others}`.split(' ');
  expect(paths.filter(globMatcher(globs.split(' ')))).toEqual(matched.split(' '));
});

test('finishes on patterns that would hang a regular expression', () => {
  const matches = globMatcher([`${'*a'.repeat(50)}b`, `${'**/a/'.repeat(30)}b`, '{a,b}'.repeat(40)]);
  expect(matches(`${'a/'.repeat(200)}${'a'.repeat(200)}`)).toBe(false);
});

test('refuses an exception to nothing in ignorePaths, which would hide every other file', () => {
  expect(() => parseConfig("review:\n  ignorePaths: ['!legacy/**']")).toThrow(/ignorePaths.*exception/s);
});

test('square brackets in CODEOWNERS are part of the name', () => {
  const owners = '* @fallback\n/pages/users/[userId].js @ann\npages/[shop]/ @ann';
  const paths = ['pages/users/[userId].js', 'pages/[shop]/a.js', 'pages/s/a.js'];
  expect(paths.flatMap((path) => codeOwnersOf(owners, path).people)).toEqual(['ann', 'ann', 'fallback']);
});

test.each(['*.sql', 'legacy/', 'legacy/db'])("%s means the same in a team's paths", async (glob) => {
  const config = parseConfig(JSON.stringify({ triage: { teams: [{ label: 'data', paths: [glob] }] } }));
  const located = { checkout: checkoutAt({ gitDirectory: '', commit: '' }), files: ['legacy/db/a.sql'] };
  expect((await routeIssue({ number: 1, proposedLabels: [], located }, config)).labels).toEqual(['data']);
});
