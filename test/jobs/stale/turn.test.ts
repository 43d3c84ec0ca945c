import { describe, expect, test } from 'vitest';
import type { Item, ItemEvent } from '../../../shared/core/subject.ts';
import { dayOf } from '../../../shared/core/time.ts';
import {
  ACTORS,
  ASKED,
  at,
  commits,
  event,
  MARKED,
  notice,
  onDay,
  PULL,
  reviews,
  says,
  WAITING,
} from './timelines.ts';

const fourMonthsOn = (events: ItemEvent[], fields: Partial<Item> = {}) =>
  onDay(125, { ...PULL, ...fields }, events);
const labels = (day: number, label: string, who: 'maintainer' | 'bot' = 'maintainer') =>
  event(day, who, 'labeled', { label });
const robot = (day: number, login: string, body: string, association = 'NONE') =>
  event(day, 'bystander', 'commented', { actor: { ...ACTORS.bystander, login, association }, body });
const FEEDBACK =
  'The lock is released before the write, so two callers can both pass the check and the second one wins the race.';

describe("a maintainer's comment that asks for nothing", () => {
  const remarks = [
    'Thanks for the PR!',
    'Looks good!',
    'Blocked on #1, nothing to do on your side',
    '👍',
    'Ich schaue mir das nächste Woche an.',
    'Thanks! This breaks the API, so it has to wait for 3.0.',
    'We are in a feature freeze until the release is out.',
    'Please be patient, we are short of reviewers.',
    '> Should this be a flag?\n\nA flag is fine.',
    'See https://example.com/search?q=flags and `a ? b : c`.',
    'Nice. @bystander what do you think?',
    'LGTM. Who knew it was this simple?',
    "I'll review this next week, please ping me if I forget.",
    'Sorry, could you wait until 3.0 is out?',
    'Thanks! Please read the guidelines. A maintainer will review it soon.',
    'Can someone from the docs team take a look?',
    'Should we backport this?',
    'Fine by me, @bystander. What do you think?',
    'Vielen Dank für den Beitrag! Ich bin gerade im Urlaub und schaue mir das Ganze nächste Woche in aller Ruhe an.',
    'Thank you, this should fix the crash that so many people have run into. It needs more review from the security side.',
  ];

  test.each(remarks)('leaves the item with maintainers: %s', (words) => {
    expect(fourMonthsOn([says(1, 'maintainer', words)]).action).toBe(WAITING);
    expect(
      fourMonthsOn([event(1, 'maintainer', 'reviewed', { reviewState: 'commented', body: words })]).action,
    ).toBe(WAITING);
  });

  test.each([
    ['Thanks.', 1.01, 'warn'],
    ['Thanks.', 5, WAITING],
    ['Never mind, I see it now.', 1.01, WAITING],
    ['Ah, right. LGTM', 1.01, WAITING],
  ])('takes back their request, unless it belongs with it: %s on day %d', (words, day, action) => {
    expect(fourMonthsOn([says(1, 'maintainer'), says(day, 'maintainer', words)]).action).toBe(action);
  });

  test('lifts a warning that rested on it, and closes nothing', () => {
    const events = [says(1, 'maintainer', 'Thanks for the PR!'), ...notice(31, 'stale', 38)];
    expect(onDay(40, MARKED, events)).toMatchObject({ action: 'unmark', effects: [{ remove: ['stale'] }] });
  });
});

test.each([
  'Any chance of getting this merged?',
  'Please merge this!',
  '@reporter thanks! When will it be released?',
  'Gibt es hier Neuigkeiten?',
])("a contributor's nudge leaves the turn where it was: %s", (words) => {
  const after = (events: ItemEvent[]) => fourMonthsOn([...events, says(20, 'reviewer', words)]).action;
  expect([after([...ASKED, commits(2, 'bbbbbbb')]), after(ASKED)]).toEqual([WAITING, 'warn']);
});

test.each(['needs-design-work', 'needs user testing', 'needs-response'])(
  '%s asks nothing of the author',
  (label) => {
    expect(fourMonthsOn([labels(2, label)], { labels: [label] }).action).toBe(WAITING);
  },
);

test("a bot's update with a failed check is left to maintainers", () => {
  const events = [commits(0, 'aaaaaaa'), event(0, 'bot', 'check-failed')];
  expect(fourMonthsOn(events).action).toBe('warn');
  expect(fourMonthsOn(events, { author: ACTORS.bot })).toMatchObject({
    action: WAITING,
    reason: 'a bot opened it',
  });
});

test.each([
  'waiting for upstream changes',
  'S-waiting-on-fcp',
  'on-hold',
  'status: blocked',
  'do-not-merge/hold',
  'needs-decision',
  'needs-ok-to-test',
  'S-waiting-on-review',
])("an item labelled %s waits on the project's own process", (label) => {
  expect(fourMonthsOn([...ASKED, labels(2, label)], { labels: [label] })).toMatchObject({
    action: WAITING,
    reason: `labelled "${label}"`,
  });
});

describe("it is the author's turn after", () => {
  test.each<[string, ItemEvent[], string[]?]>([
    ['a question from a reviewer who is not visibly a member', [says(1, 'reviewer')]],
    [
      'a comment on the diff from an outsider',
      [event(1, 'bystander', 'line-commented', { body: 'Off by one.' })],
    ],
    [
      "a request above a tool's footer",
      [
        event(1, 'maintainer', 'reviewed', {
          reviewState: 'commented',
          body: 'Please rename this.\n\n0 of 1 LGTM obtained',
        }),
      ],
    ],
    [
      "changes requested, whatever an outsider's approval says",
      [...ASKED, event(2, 'bystander', 'reviewed', { reviewState: 'approved' })],
    ],
    [
      'a request that follows an approval',
      [reviews(1, 'approved'), says(9, 'maintainer', 'Could you rebase?')],
    ],
    [
      'a request that was argued with and then explained',
      [...ASKED, says(2, 'reporter', 'Why?'), says(3, 'maintainer', `${FEEDBACK} It should be moved.`)],
    ],
    ['their own promise', [...ASKED, says(2, 'reporter', "Good catch, I'll fix that.")]],
    ['"Waiting for author"', [labels(1, 'Waiting for author')], ['Waiting for author']],
    [
      '"Needs rebase", even once approved',
      [reviews(1, 'approved'), labels(2, 'Needs rebase', 'bot')],
      ['Needs rebase'],
    ],
    [
      'a check that their push failed',
      [commits(1, 'aaaaaaa'), labels(1.1, 'CI failed', 'bot')],
      ['CI failed'],
    ],
  ])('%s', (_, events, names = []) => {
    expect(fourMonthsOn(events, { labels: names }).action).toBe('warn');
  });
});

describe("it is not the author's turn after", () => {
  test.each<[string, ItemEvent[], string[]?]>([
    ["a bystander's question", [says(1, 'bystander', 'When will this be merged?')]],
    ['a promise that waits for an answer', [...ASKED, says(2, 'reporter', "I'll fix that if you agree.")]],
    ['a promise that was kept', [...ASKED, says(2, 'reporter', "I'll fix that."), commits(3, 'bbbbbbb')]],
    [
      'a label that they have answered',
      [labels(1, 'Waiting for author'), says(2, 'reporter', 'Done.')],
      ['Waiting for author'],
    ],
    [
      'a rebase that the label has missed',
      [labels(1, 'needs-rebase'), commits(2, 'bbbbbbb')],
      ['needs-rebase'],
    ],
    [
      'a check that failed when run again weeks later',
      [commits(1, 'aaaaaaa'), labels(20, 'CI failed', 'bot')],
      ['CI failed'],
    ],
    ['a thread that was resolved', [event(1, 'maintainer', 'resolved-comment', { body: 'Why?' })]],
    ['praise on the diff', [event(1, 'maintainer', 'line-commented', { body: 'Nice! 👍' })]],
    [
      'a thread put to a colleague',
      [event(1, 'maintainer', 'line-commented', { body: '@bystander is this safe?' })],
    ],
    ['a review that was dismissed', [...ASKED, event(2, 'maintainer', 'review_dismissed')]],
    ['a refusal', [...ASKED, says(2, 'reporter', 'I will not change this.')]],
    ['an offer', [...ASKED, says(2, 'reporter', "Done. I'll be happy to address further comments.")]],
    [
      'an argument that they won',
      [
        ...ASKED,
        says(2, 'reporter', 'It is tested already.'),
        says(
          3,
          'maintainer',
          'You are right, I had missed that. Thanks for explaining: keeping it as it is seems the best option here.',
        ),
      ],
    ],
    [
      'a conflict, when they were told to wait',
      [says(1, 'maintainer', 'Blocked on #1.'), labels(20, 'needs-rebase', 'bot')],
      ['needs-rebase'],
    ],
    [
      'a conflict, when their question is open',
      [labels(1, 'needs-rebase', 'bot'), says(2, 'reporter', 'I have rebased five times. Is this wanted?')],
      ['needs-rebase'],
    ],
    [
      'an edit of their earlier comment',
      [{ ...says(1, 'reporter', 'The log.'), editedAtMs: at(3) }, says(2, 'maintainer')],
    ],
    ['an edit of the description', [says(1, 'maintainer'), event(2, 'reporter', 'edited')]],
  ])('%s', (_, events, names = []) => {
    expect(fourMonthsOn(events, { labels: names }).action).toBe(WAITING);
  });

  test('an update that no event explains, when the description was asked for', () => {
    const events = [says(1, 'maintainer', 'Please fill in the description.')];
    expect([1, 2].map((day) => fourMonthsOn(events, { updatedAtMs: at(day) }).action)).toEqual([
      'warn',
      WAITING,
    ]);
  });
});

test('a conflict that arose late still leaves its author the whole period', () => {
  const assessment = onDay(60, { ...PULL, labels: ['Needs rebase'] }, [labels(59, 'Needs rebase', 'bot')]);
  expect(assessment).toMatchObject({ action: 'warn', closesOn: dayOf(at(59 + 30 + 7)) });
});

test('an undated conflict that the model excuses waits since a real date', () => {
  const events = [says(1, 'maintainer', 'Danke.'), event(Infinity, 'bot', 'conflicted')];
  const { key } = onDay(125, PULL, events, '', { hasModel: true }).toRead!;
  const { waiting } = onDay(125, PULL, events, '', { reading: { key, waitsOnAuthor: false } });
  expect(waiting?.sinceMs).toBe(at(0));
});

describe('a robot on a user account', () => {
  test.each([
    robot(1, 'shop-ci-robot', 'Welcome! Please sign the agreement.'),
    robot(1, 'shop-bot', 'Can one of the admins verify this patch?', 'MEMBER'),
    robot(1, 'ShopBot', 'Is this still relevant?', 'MEMBER'),
    robot(1, 'helper', '<!-- status -->\nIs this still relevant?', 'MEMBER'),
  ])('gives no answer: $actor.login', (comment) => {
    expect(fourMonthsOn([{ ...labels(1, 'size/S'), actor: comment.actor }, comment])).toMatchObject({
      action: WAITING,
      waiting: { why: 'unanswered' },
    });
  });

  test('does not restart the clock, though a person with a like name does', () => {
    const after = (login: string) =>
      fourMonthsOn([...ASKED, robot(123, login, 'Coverage is unchanged.')]).action;
    expect(['codecov-commenter', 'talbot'].map(after)).toEqual(['warn', 'none']);
  });
});

describe('needs-info', () => {
  const ISSUE = { labels: ['needs-info'] };
  const BY_HAND = [labels(10, 'needs-info')];

  test('waits on maintainers once someone else has given the answer', () => {
    const answer = says(2, 'bystander', 'I work with the reporter. It is version 2.1 on Linux.');
    expect(onDay(125, ISSUE, [...notice(0, 'needs-info'), answer]).action).toBe(WAITING);
  });

  test('starts the clock when a maintainer sets it', () => {
    expect([23, 24].map((day) => onDay(day, ISSUE, BY_HAND).action)).toEqual(['none', 'warn']);
  });

  test('comes off when the reporter answers, and not for what they said before', () => {
    expect(onDay(12, ISSUE, [...BY_HAND, says(11, 'reporter')]).effects).toEqual([
      { type: 'labels', add: [], remove: ['needs-info'], whoeverAdded: true },
    ]);
    expect(onDay(12, ISSUE, [says(9, 'reporter'), ...BY_HAND]).effects).toEqual([]);
  });

  test('comes off for an answer that ends in a promise', () => {
    expect(
      onDay(125, ISSUE, [...BY_HAND, says(11, 'reporter', "It is 2.1. I'll work on a fix.")]).action,
    ).toBe('unmark');
  });

  test('starts no clock when an issue form set it', () => {
    expect(onDay(125, ISSUE, [event(0, 'reporter', 'labeled', { label: 'needs-info' })]).action).toBe(
      WAITING,
    );
  });

  test('waits on maintainers once they have found the cause themselves', () => {
    expect(onDay(125, ISSUE, [...BY_HAND, says(15, 'maintainer', FEEDBACK)]).action).toBe(WAITING);
  });

  test('stays when the maintainer has asked again since', () => {
    expect(onDay(13, ISSUE, [...BY_HAND, says(11, 'reporter'), says(12, 'maintainer')]).effects).toEqual([]);
  });
});

test('a confidential issue is never warned or closed', () => {
  const events = [...notice(0, 'needs-info'), ...notice(14, 'stale', 21)];
  const record = { confidential: true, jobs: {}, posted: {} } as never;
  expect(onDay(30, { labels: ['needs-info', 'stale'] }, events).action).toBe('close');
  expect(onDay(30, { labels: ['needs-info', 'stale'] }, events, '', { record }).action).toBe('unmark');
  expect(onDay(30, { labels: ['auto-close'] }, notice(0, 'auto-close', 3), '', { record }).action).toBe(
    WAITING,
  );
});

test.each([{ deferred: 'outage' }, { attempt: { count: 1 } }])(
  'nothing is closed while triage is pending: %j',
  (triage) => {
    const record = { jobs: { triage }, posted: {} } as never;
    expect(onDay(9, { labels: ['auto-close'] }, notice(0, 'auto-close', 3), '', { record }).action).toBe(
      'none',
    );
  },
);
