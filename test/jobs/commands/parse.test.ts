import fc from 'fast-check';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { expect, test } from 'vitest';
import { COMMAND_NAMES, parseCommands } from '../../../shared/text/commands.ts';

const SEEDED = { seed: 6, numRuns: 300 };
const command = fc.constantFrom(...COMMAND_NAMES);
const prose = fc.array(
  fc.constantFrom('Thanks.', 'It fails on Linux', '好的', '', '- a list', 'see `a` and `b`'),
  { maxLength: 4 },
);

test.each([
  ['/repokeeper triage', ['triage']],
  ['/Repokeeper  REVIEW please', ['review']],
  [
    'Fixed it.\r\n/repokeeper review.\r\n/repokeeper duplicates\r\n/repokeeper review',
    ['review', 'duplicates'],
  ],
  ['> they said\n\n/repokeeper reopen', ['reopen']],
  ['/repokeeper', ['help']],
  ['/repokeeper\u00a0help?', ['help']],
  ['/repokeeper triag', ['unknown']],
  ['/repokeeper reopened', ['unknown']],
  ['You could try /repokeeper triage', []],
  ['/repokeeperbot triage', []],
  ['/repokeeper/config.yml is wrong', []],
  ['`x` /repokeeper triage', []],
  ['<!-- x -->\n/repokeeper ignore', ['ignore']],
  ['Type `\n/repokeeper ignore\n` to stop it', []],
  ['```\n    ```\n/repokeeper ignore\n```', []],
])('reads %j as %j', (body, expected) => {
  expect(parseCommands(body)).toEqual(expected);
});

test('a command on a line of its own fires, whatever prose and line ends surround it', () => {
  const lineEnd = fc.constantFrom('\n', '\r\n', '\r');
  const property = fc.property(prose, command, prose, lineEnd, (before, name, after, end) => {
    expect(parseCommands([...before, `/repokeeper ${name}`, ...after].join(end))).toEqual([name]);
  });
  fc.assert(property, SEEDED);
});

test('a command in a quote, in code or in an HTML comment never fires', () => {
  const wrapper = fc.constantFrom(
    '> %',
    '> > %',
    '> quoted\n%',
    '```\n%\n```',
    '~~~sh\n%\n~~~',
    '````\n```\n%\n```\n````',
    '```\n%',
    '    %',
    '\t%',
    '`%`',
    '<!--\n%\n-->',
    '<pre>\n%\n</pre>',
    '<blockquote>\n%\n</blockquote>',
  );
  const property = fc.property(prose, wrapper, command, prose, (before, around, name, after) => {
    const body = [...before, '', around.replace('%', `/repokeeper ${name}`), '', ...after].join('\n');
    expect(parseCommands(body)).toEqual([]);
  });
  fc.assert(property, SEEDED);
});

test('whatever fires is plain text to a Markdown parser', () => {
  const line = fc.constantFrom(
    '/repokeeper ignore',
    '```',
    '````',
    '~~~',
    '    ```',
    '> a',
    '>',
    '> ```',
    '',
    'text',
    'a ` b',
    '<!--',
    '-->',
  );
  const property = fc.property(fc.array(line, { maxLength: 8 }), (lines) => {
    const body = lines.join('\n');
    if (parseCommands(body).length === 0) return;
    const texts = fromMarkdown(body).children.flatMap((block) =>
      block.type === 'paragraph' ? block.children : [],
    );
    expect(texts.some((node) => node.type === 'text' && node.value.includes('/repokeeper'))).toBe(true);
  });
  fc.assert(property, { ...SEEDED, numRuns: 2000 });
});
