import { randomBytes } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { summariseChange } from '../../../shared/similar/change.ts';
import type { Comparable, Span } from '../../../shared/similar/entry.ts';
import { ownText } from '../../../shared/similar/own-text.ts';
import { Ranker } from '../../../shared/similar/ranking/ranker.ts';
import { DAY_MS } from '../../../shared/core/time.ts';
import { edit } from './support.ts';

function pull(number: number, files: Record<string, Span[]>, fields?: Partial<Comparable>): Comparable {
  const changed = Object.entries(files).map(([path, hunks]) => ({ path, hunks, additions: 1, deletions: 1 }));
  return {
    number,
    title: 'Update',
    text: '',
    createdAtMs: 0,
    closes: [],
    change: { files: changed },
    ...fields,
  };
}

/** The expected winner is numbered last, where a tie would not put it first. */
test.each<[string, Comparable, Comparable[]]>([
  [
    'a rarely changed file over one that everyone changes',
    pull(9, { 'index.ts': [], 'tariff.ts': [] }),
    [
      pull(1, { 'index.ts': [] }),
      pull(2, { 'index.ts': [] }),
      pull(3, { 'index.ts': [] }),
      pull(4, { 'tariff.ts': [] }),
    ],
  ],
  [
    'the same lines over the same file',
    pull(9, { 'a.ts': [[100, 7]] }),
    [pull(1, { 'a.ts': [[900, 7]] }), pull(2, { 'a.ts': [[103, 7]] })],
  ],
  [
    'lines of code over the top of the changelog',
    pull(9, { 'CHANGELOG.md': [[1, 6]], 'a.ts': [[100, 7]] }),
    [
      pull(1, { 'CHANGELOG.md': [[1, 6]], 'a.ts': [[900, 7]] }),
      pull(2, { 'CHANGELOG.md': [[900, 6]], 'a.ts': [[130, 7]] }),
    ],
  ],
  [
    'the same closing issue',
    pull(9, {}, { closes: [5] }),
    [pull(1, {}, { closes: [6] }), pull(2, {}, { closes: [5] })],
  ],
  [
    'the one that opens with the same words over one that has them in passing',
    pull(9, {}, { text: 'Tariffs round badly.' }),
    [
      pull(1, {}, { text: `${'Some other matter. '.repeat(20)}Tariffs round badly. Some other matter.` }),
      pull(2, {}, { text: `Tariffs round badly. ${'Some other matter. '.repeat(21)}` }),
    ],
  ],
  [
    'the nearer in time',
    pull(9, {}),
    [pull(1, {}, { createdAtMs: -300 * DAY_MS }), pull(2, {}, { createdAtMs: -DAY_MS })],
  ],
  [
    'words that name the changed file, when its files are not known',
    pull(9, { 'src/TariffTable.ts': [] }),
    [
      pull(1, {}, { text: 'The login page', change: undefined }),
      pull(2, {}, { text: 'The tariff tables', change: undefined }),
    ],
  ],
])('ranks first %s', (_what, query, candidates) => {
  expect(new Ranker('pulls').rank(query, candidates)[0]?.candidate).toBe(candidates.at(-1));
});

test('the story under an environment heading is kept, and the machine is not', () => {
  const story = 'It only happens after the laptop has been asleep for a while.';
  expect(ownText(`Export hangs.\nNode version: 22\n## Environment\nmacOS 14\nCPU: 8 cores\n\n${story}`)).toBe(
    `Export hangs.\n${story}`,
  );
});

test('the error at the end of a long log is kept', () => {
  const log = Array.from({ length: 2000 }, (_, at) => `loading module ${at}`).join('\n');
  const text = ownText(`It fails:\n\`\`\`\n${log}\nTypeError: rows is undefined\n${log}\n\`\`\``);
  expect(text).toContain('TypeError: rows is undefined');
  expect(text.length).toBeLessThanOrEqual(2000);
});

const patched = (filename: string, added: string, additions = 1) => ({
  ...edit(filename, 1, added),
  additions,
  deletions: 1,
});

test('a credential in a description or a patch is not stored', () => {
  const token = `ghp_${randomBytes(18).toString('hex')}`;
  const change = summariseChange(
    { files: [patched('src/a.ts', `token = '${token}';`)], isWhole: true },
    'head',
  );
  expect(change.sample).toContain('+ token');
  expect(JSON.stringify([change, ownText(`I used ${token}`)])).not.toContain(token.slice(4));
});

test('a lockfile does not stand for a change, and a patch seen only in part has no digest', () => {
  const files = [patched('package-lock.json', 'x', 5000), patched('src/a.ts', 'x();')];
  expect(summariseChange({ files, isWhole: false }, 'head')).toMatchObject({
    files: [{ path: 'src/a.ts' }],
    patchDigest: undefined,
  });
});

test('a ranker that has seen other items, and older versions of these, ranks as a new one does', () => {
  const word = fc.constantFrom(...'export sheet crash login theme tooltip parser cache'.split(' '));
  const text = fc.array(word, { maxLength: 6 }).map((words) => words.join(' '));
  const items = fc
    .array(fc.record({ title: text, text, path: word }), { maxLength: 12 })
    .map((all) => all.map(({ path, ...fields }, at) => pull(at + 1, { [`${path}.ts`]: [] }, fields)));
  const used = new Ranker('pulls');
  fc.assert(
    fc.property(items, text, (candidates, title) => {
      const query = pull(99, { 'cache.ts': [] }, { title });
      expect(used.rank(query, candidates)).toEqual(new Ranker('pulls').rank(query, candidates));
    }),
    { seed: 1, numRuns: 60 },
  );
});

test('among thousands, the one that says the same comes first', () => {
  const others = Array.from({ length: 3000 }, (_, at) => pull(at + 1, {}, { title: `Update widget${at}x` }));
  const [best] = new Ranker('issues').rank(pull(9999, {}, { title: 'widget1234x is broken' }), others);
  expect(best?.candidate.number).toBe(1235);
});
