import { expect, onTestFinished, test } from 'vitest';
import { repositoryWith } from '../code/support.ts';
import { randomText } from '../jobs/review/support.ts';
import { runCli } from '../support/cli.ts';
import { startOpenAiServer } from '../support/model/index.ts';

const QUOTE = 'Set `retries` to try a request again.';
const KEY_LINES = Array.from({ length: 40 }, (_, line) => randomText(64, `line ${line}`));
const fence = (word: string) => `-----${word} RSA PRIVATE KEY-----`;
const FILES = {
  'docs/retries.md': `# Retries\n\n${QUOTE}\n`,
  'docs/signing.md': ['# Signing certificate', fence('BEGIN'), ...KEY_LINES, fence('END'), ''].join('\n'),
};

test('with no model it prints the best passages, and no part of a key', async () => {
  const { directory } = repositoryWith(FILES);
  const { stdout } = await runCli([
    'ask',
    'How do retries work with a signing certificate?',
    '--repo',
    directory,
  ]);
  expect(stdout).toContain(`3: ${QUOTE}`);
  expect(stdout).toContain('docs/signing.md:1');
  expect(stdout).not.toContain(KEY_LINES[1]);
});

test.each([
  [QUOTE, 'Use `retries`.', [{ path: 'docs/retries.md', line: 3, end_line: 3 }]],
  ['It retries for ever.', expect.stringContaining("I don't know"), []],
])('an answer that quotes %j is checked against the repository', async (quote, answer, sources) => {
  const { directory } = repositoryWith(FILES);
  const claimed = {
    known: true,
    answer: 'Use `retries`.',
    sources: [{ path: 'docs/retries.md', line: 1, quote }],
  };
  const server = await startOpenAiServer({ answer: claimed });
  onTestFinished(() => server.close());
  const { stdout } = await runCli(['ask', 'Can it retry?', '--repo', directory, '--json'], {
    env: server.env,
  });
  expect(JSON.parse(stdout)).toMatchObject({ answer, sources, engine: 'model', usage: { turns: 1 } });
});

test('an empty question is refused', async () => {
  expect(await runCli(['ask', ' '])).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('empty') });
});
