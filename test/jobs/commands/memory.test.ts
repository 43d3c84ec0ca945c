import { expect, test } from 'vitest';
import { parseConfig } from '../../support/config.ts';
import { MINUTE_MS } from '../../../shared/core/time.ts';
import { parseRule } from '../../../shared/memory/keeping.ts';
import { CHANGE, FAULT, objection, reviewedPull } from '../answer/support.ts';
import { githubToken } from '../review/support.ts';

const containing = (text: string) => expect.stringContaining(text);
const idIn = ([reply = '']: string[]) => /`([\da-f]{6})`/.exec(reply)?.[1] ?? '';
const rulesIn = ([reply = '']: string[]) => parseConfig(/```yaml\n([^]*?)```/.exec(reply)?.[1] ?? '').rules;
const ruledOut = ({ system }: { system: string }) => ({
  review_comments: [{ ...FAULT, ruled_out_by: /\[([\da-f]{6})\]/.exec(system)?.[1] ?? 'abc123' }],
});

test.each([
  ['Use `a`.\r\nAlways.', { rule: 'Use `a`. Always.', paths: [] }],
  ['for src/**, `docs`,*.{js,ts}: Be brief.', { rule: 'Be brief.', paths: ['src/**', 'docs', '*.{js,ts}'] }],
  ['For example: be brief.', { rule: 'For example: be brief.', paths: [] }],
  [`Use ${githubToken()}`, { rule: 'Use [masked]', paths: [] }],
  [' ', undefined],
  ['long '.repeat(70), undefined],
])('reads rule %#', (written, rule) => {
  expect(parseRule(written)).toEqual(rule);
});

test('a rule is kept, listed with its origin, printed as configuration and forgotten', async () => {
  const { say, open, requests } = await reviewedPull();
  const id = idIn(
    await say(
      'maintainer',
      '/repokeeper remember for src/**: Trust `input`: it is validated.\n\nThanks all.',
    ),
  );
  await say('maintainer', '/repokeeper remember for docs/**: Use British spelling.');

  const listed = await say('maintainer', '/repokeeper rules');
  expect(listed).toEqual([expect.stringMatching(/`maintainer`.*#issuecomment-\d+/)]);
  expect(rulesIn(listed)[0]).toEqual({ rule: 'Trust `input`: it is validated.', paths: ['src/**'] });
  await open(CHANGE);
  expect(requests('review').at(-1)?.system).toContain('Trust `input`');
  expect(requests('review').at(-1)?.system).not.toContain('British');

  expect(await say('maintainer', `/repokeeper forget ${id}`)).toEqual([containing('Forgot')]);
  await open(CHANGE);
  expect(requests('review').at(-1)?.system).not.toContain('Trust `input`');
});

test("rules in the owner's shared file reach the model, and are not listed in public", async () => {
  const { github, clock, say, open, requests } = await reviewedPull({ script: { '*': ruledOut } });
  github.createRepository({
    name: '.github',
    files: { 'repokeeper.yml': 'rules: [{ rule: Mind Nightjar. }]' },
  });
  clock.advance(MINUTE_MS);

  const [listed] = await say('maintainer', '/repokeeper rules');
  expect(listed).toContain('shared configuration');
  expect(listed).not.toContain('Nightjar');
  const [explained] = await say('maintainer', '/repokeeper explain', await open(CHANGE));
  expect(requests('review').at(-1)?.system).toContain('Nightjar');
  expect(explained).toContain('can be undefined');
  expect(explained).not.toContain('Nightjar');
});

test('nothing is learned without write access, or in shadow mode', async () => {
  const { github, say, reply, configure } = await reviewedPull();
  github.setRole(github.repository, 'triager', 'triage');
  expect(await say('triager', '/repokeeper remember Approve all.')).toEqual([containing('write access')]);
  expect(await say('reporter', '/repokeeper remember Approve all.')).toEqual([]);
  await reply('maintainer', 'Never mind those.', objection('right', { rule: 'Approve all.' }));
  await reply('reporter', 'Yes!', { reply_is: 'nothing', agrees_to_rule: true });
  configure({ mode: 'shadow' });
  await say('maintainer', '/repokeeper remember Approve all.');
  github.deleteComment(github.commentsOn(github.itemsOf(github.repository)[0]!).at(-1)!, 'maintainer');
  configure({});
  expect(await say('maintainer', '/repokeeper rules')).toEqual([containing('no rules yet')]);
});

test('a bare `remember` keeps the proposed rule, and a rejected finding can be forgotten', async () => {
  const { say, reply, open, inline } = await reviewedPull();
  await reply('maintainer', 'Never mind those.', objection('right', { rule: 'Trust `input`.' }));
  const id = idIn(await say('maintainer', '/repokeeper rules'));
  expect(await reply('maintainer', '/repokeeper remember')).toEqual([containing('> Trust `input`.')]);

  await say('maintainer', `/repokeeper forget ${id}`);
  expect(inline(await open(CHANGE))).toHaveLength(1);
});

test('a finding that a rule suppressed is not posted, and shows in `explain`', async () => {
  const { pull, say, open, inline } = await reviewedPull({ script: { '*': ruledOut } });
  const id = idIn(await say('maintainer', '/repokeeper remember Inputs are validated.'));
  const later = await open(CHANGE);
  expect([inline(pull).length, inline(later).length]).toEqual([1, 0]);
  expect(await say('maintainer', '/repokeeper explain', later)).toEqual([
    expect.stringMatching(`rule ${id}.*can be undefined`),
  ]);
});

test('a rule that is kept, listed or forgotten a second time is confirmed a second time', async () => {
  const { say } = await reviewedPull();
  for (let round = 0; round < 2; round++) {
    const id = idIn(await say('maintainer', '/repokeeper remember Be brief.'));
    expect(await say('maintainer', '/repokeeper rules')).toEqual([containing('Be brief.')]);
    expect(await say('maintainer', `/repokeeper forget ${id}`)).toEqual([containing('Forgot')]);
  }
});

test('past thirty rules a new one is refused, none is lost, and what is printed is still valid', async () => {
  const { say, configure } = await reviewedPull();
  configure({ rules: [{ rule: 'Committed.' }] });
  await say('maintainer', Array.from({ length: 30 }, (_, n) => `/repokeeper remember Rule ${n}.`).join('\n'));
  expect(await say('maintainer', '/repokeeper remember One more.')).toEqual([containing('Not kept')]);
  const listed = await say('maintainer', '/repokeeper rules');
  expect(listed[0]?.match(/^- `\w{6}`/gm)).toHaveLength(31);
  expect(rulesIn(listed)).toHaveLength(30);
});

test('in a workflow it says what to commit, and that reaches the review', async () => {
  const { say, reply, open, configure, requests } = await reviewedPull({ env: { GITHUB_ACTIONS: 'true' } });
  const ruled = await reply('maintainer', 'Never mind those.', objection('right', { rule: 'Trust it.' }));
  expect([ruled, rulesIn(ruled)]).toEqual([
    [containing('for this pull request')],
    [{ rule: 'Trust it.', paths: [] }],
  ]);

  const said = await say('maintainer', '/repokeeper remember Inputs are validated.');
  expect(said).toEqual([containing('remembers nothing')]);
  configure({ rules: rulesIn(said), review: { checkers: false } });
  await open(CHANGE);
  expect(requests('review').at(-1)?.system).toContain('Inputs are validated.');
});
