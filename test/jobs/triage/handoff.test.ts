import { expect, test } from 'vitest';
import { startTriage } from './setup.ts';

test('the event and the folded spec hold the reproduction, lines, related files, test command and conventions', async () => {
  const files = {
    'AGENTS.md': 'Be brief.',
    'web/AGENTS.md': 'No styles.',
    '.github/CONTRIBUTING.md': 'Sign off.',
  };
  const app = await startTriage({}, { files });
  const issue = await app.open();

  const event = (await app.runs())[0]?.plan?.effects.find((effect) => effect.type === 'dispatch');
  expect(event?.payload['handoff']).toEqual({
    reproduction: ['Call parsePrice("1,200").'],
    locations: [
      { path: 'src/price.ts', line: 1, end_line: 3, url: expect.stringMatching(/price\.ts#L1-L3$/) },
    ],
    related_files: ['src/cart.ts'],
    test_command: 'npx vitest run test/price.test.ts',
    conventions: ['AGENTS.md', '.github/CONTRIBUTING.md'],
  });
  expect(app.ourComments(issue)[0]).toMatch(
    /<details>[^]*Call parsePrice[^]*npx vitest run[^]*cart\.ts[^]*AGENTS\.md/,
  );
});
