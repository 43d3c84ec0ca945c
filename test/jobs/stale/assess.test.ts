import { describe, expect, test } from 'vitest';
import { parseConfig } from '../../support/config.ts';
import type { Item, ItemEvent } from '../../../shared/core/subject.ts';
import { dayOf } from '../../../shared/core/time.ts';
import { toItem } from '../../../shared/github/rest-shapes.ts';
import { checkExemptLabels } from '../../../shared/jobs/stale/label-check.ts';
import {
  ACTORS,
  ASKED,
  at,
  commits,
  event,
  INACTIVE,
  MARKED,
  notice,
  onDay,
  PULL,
  reviews,
  says,
  WAITING,
  WARNED,
} from './timelines.ts';

describe('a pull request that waits on its author', () => {
  test('is warned after 30 days and closed on the announced date', () => {
    expect([30, 31].map((day) => onDay(day, PULL, ASKED).action)).toEqual(['none', 'warn']);
    expect([31, 37, 37.6].map((day) => onDay(day, MARKED, WARNED).action)).toEqual(['none', 'none', 'close']);
  });

  test('is inactive however busy other bots are', () => {
    const noise = [
      says(29, 'bot'),
      event(29, 'bot', 'labeled', { label: 'size/S' }),
      commits(30, 'bbbbbbb', 'format[bot]'),
      event(30, 'bot', 'head_ref_force_pushed'),
    ];
    expect(onDay(31, PULL, [...ASKED, ...noise]).action).toBe('warn');
    expect(
      onDay(38, MARKED, [...WARNED, says(33, 'bot'), commits(34, 'bbbbbbb', 'format[bot]')]).action,
    ).toBe('close');
  });

  test.each([
    ["a bystander's comment", [...WARNED, says(37, 'bystander')]],
    ['a comment in the same second as the warning', [...WARNED, says(31, 'reporter')]],
    ['a review', [...WARNED, reviews(33, 'commented')]],
    ['a reply in a thread', [...WARNED, event(33, 'reporter', 'line-commented')]],
    ['a comment on a commit', [...WARNED, event(33, 'reporter', 'commit-commented')]],
    ['a lock that kept its author from answering', [...WARNED, event(37, 'maintainer', 'unlocked')]],
    ['a force-push', [...WARNED, event(33, 'reporter', 'head_ref_force_pushed')]],
    ['a push of a commit with an old date', [...WARNED, commits(0.5, 'bbbbbbb')]],
    ['such a commit listed before the warning', [ASKED[0]!, commits(0.5, 'bbbbbbb'), ...WARNED.slice(1)]],
  ])('loses its mark after %s', (_, events) => {
    expect(onDay(38, MARKED, events)).toMatchObject({ action: 'unmark', effects: [{ remove: ['stale'] }] });
  });

  test('gets a full new period after its mark came off', () => {
    const events = [...WARNED, says(33, 'bystander'), event(33, 'us', 'unlabeled', { label: 'stale' })];
    expect([38, 62, 63].map((day) => onDay(day, PULL, events).action)).toEqual(['none', 'none', 'warn']);
  });

  test('is only warned when it has been idle for a year, even if it has the label already', () => {
    const labelled = [...ASKED, event(2, 'bot', 'labeled', { label: 'Stale' })];
    expect(onDay(365, { ...PULL, labels: ['Stale'] }, labelled).action).toBe('warn');
  });

  test("is not warned on top of another installation's warning, nor closed on it", () => {
    const events = [...ASKED, says(31, 'bot', `<!-- repokeeper:stale/round/${dayOf(at(38))} -->`)];
    expect([32, 39].map((day) => onDay(day, MARKED, events).action)).toEqual(['none', 'warn']);
  });

  test('is warned again if the label went on and the comment did not', () => {
    expect(onDay(40, MARKED, WARNED.slice(0, -1)).action).toBe('warn');
  });

  test('closes on the later of the announced date and the one in force', () => {
    const after = (days: number) => `stale: {pullRequests: {closeAfterDays: ${days}}}`;
    expect(onDay(37, MARKED, WARNED, after(1)).action).toBe('none');
    expect(onDay(38, MARKED, WARNED, after(14))).toMatchObject({
      action: 'none',
      reason: 'closes on 2027-02-15',
    });
  });

  test('is never closed on a warning that named no date', () => {
    const events = [...ASKED, ...notice(31, 'stale')];
    expect(onDay(400, MARKED, events, 'stale: {pullRequests: {close: false}}').action).toBe('none');
    expect(onDay(400, MARKED, events).action).toBe('warn');
  });
});

describe('the warning', () => {
  const textWith = (options: string) =>
    JSON.stringify(onDay(50, PULL, ASKED, `stale: {pullRequests: {${options}}}`).effects);

  test('states the date and what keeps the item open, by the configuration in force', () => {
    expect(textWith('warnAfterDays: 45, closeAfterDays: 10')).toContain(
      'no activity for 45 days. It is waiting for the changes that were requested. It will be closed on **2027-03-02** (UTC) unless it gets a comment, a review reply or a push',
    );
  });

  test("states the date in the maintainers' own text too", () => {
    expect(textWith('warning: "Still there?"')).toContain(
      'Still there? It is waiting for the changes that were requested. It will be closed on **2027-02-27**',
    );
    expect(textWith('warning: "Se cierra el {date}."')).toContain('"Se cierra el 2027-02-27."');
  });
});

describe('an item that waits on maintainers', () => {
  const cases: [string, Partial<Item>, ItemEvent[]][] = [
    ['approved', PULL, [...ASKED, reviews(2, 'approved'), says(3, 'maintainer', 'Thanks.')]],
    ['approved and then dismissed by GitHub', PULL, [reviews(2, 'dismissed')]],
    ['approved in words', PULL, [says(1, 'maintainer', 'LGTM, I will merge it after the release.')]],
    ['answered by a comment', PULL, [...ASKED, says(2, 'reporter')]],
    ['answered by a commit made before the review', PULL, [ASKED[0]!, commits(0.5, 'bbbbbbb'), ASKED[1]!]],
    ['a pull request never answered', PULL, [says(1, 'bystander'), says(2, 'bot')]],
    ['a pull request that got only a command', PULL, [says(1, 'maintainer', '/ok-to-test\n')]],
    ['promised a review', PULL, [says(1, 'maintainer', "Thanks! I'll review this next week.")]],
    [
      'promised a look, in few words',
      PULL,
      [says(1, 'maintainer', 'Thanks, will take a look when I have time')],
    ],
    ['taken over', PULL, [...ASKED, says(2, 'maintainer', 'I will finish this myself.')]],
    ['reproduced', {}, [says(1, 'maintainer', 'I can reproduce this on Linux.')]],
    ['only referred to a colleague', PULL, [says(1, 'maintainer', '@bystander can you take a look?')]],
    [
      'answered, and then referred',
      PULL,
      [...ASKED, says(2, 'reporter'), says(3, 'maintainer', 'cc @acme/core')],
    ],
    ['reviewed in a draft that was never sent', PULL, [reviews(1, 'pending')]],
    ['answered by the bot that opened it', { ...PULL, author: ACTORS.bot }, [...ASKED, says(2, 'bot')]],
    ['an issue never answered', {}, [says(1, 'bystander')]],
    [
      'reopened after our close',
      MARKED,
      [
        ...WARNED,
        event(38, 'us', 'closed'),
        event(39, 'maintainer', 'reopened'),
        event(39, 'us', 'unlabeled', { label: 'stale' }),
      ],
    ],
    ['unmarked by a person', PULL, [...WARNED, event(32, 'maintainer', 'unlabeled', { label: 'stale' })]],
  ];

  test.each(cases)('is listed and left open: %s', (_, fields, events) => {
    expect(onDay(400, { ...fields, labels: [] }, events, INACTIVE).action).toBe(WAITING);
  });

  test.each(cases)('is warned under `waitingOnMaintainers: close`: %s', (_, fields, events) => {
    expect(onDay(400, { ...fields, labels: [] }, events, 'stale: {waitingOnMaintainers: close}').action).toBe(
      'warn',
    );
  });

  test('waits on its author again once a maintainer asks for more', () => {
    expect(onDay(40, PULL, [reviews(1, 'approved'), reviews(2, 'changes_requested')]).action).toBe('warn');
  });

  test.each([
    "Please rebase, and I'll merge it.",
    'Does this work on Windows?',
    '这个在 Windows 上能用吗？',
    'Not LGTM yet: please fix the race.',
    'Mostly LGTM, but please add a test before we merge.',
    '```suggestion\nreturn 1;\n```',
    '@Reporter ping',
    'Please add a test. cc @bystander',
  ])('waits on its author after "%s"', (words) => {
    expect(onDay(40, PULL, [says(1, 'maintainer', words)]).action).toBe('warn');
  });

  test('a private member who has labelled the item counts as a maintainer', () => {
    expect(
      onDay(40, PULL, [event(1, 'bystander', 'labeled', { label: 'ui' }), says(1, 'bystander')]).action,
    ).toBe('warn');
  });
});

describe('issues', () => {
  const SPAM = { labels: ['auto-close'] };
  const NOTICED = notice(0, 'auto-close', 3);
  const QUESTIONED = notice(0, 'needs-info');

  test('auto-close closes after three days, as not planned', () => {
    expect(onDay(2, SPAM, NOTICED).action).toBe('none');
    expect(onDay(3, SPAM, NOTICED).effects.at(-1)).toEqual({ type: 'close', reason: 'not_planned' });
  });

  test('a reply, a thumbs-down or a reopening lifts auto-close', () => {
    const disliked = [NOTICED[0]!, { ...NOTICED[1]!, thumbsDown: 1 }];
    for (const events of [
      [...NOTICED, says(1, 'bystander')],
      disliked,
      [...NOTICED, event(4, 'maintainer', 'reopened')],
    ]) {
      expect(onDay(9, SPAM, events)).toMatchObject({
        action: 'unmark',
        effects: [{ remove: ['auto-close'] }],
      });
    }
  });

  test('needs-info is warned after 14 silent days and closed 7 later', () => {
    const labels = ['needs-info'];
    expect([13, 14].map((day) => onDay(day, { labels }, QUESTIONED).action)).toEqual(['none', 'warn']);
    const warned = [...QUESTIONED, ...notice(14, 'stale', 21)];
    expect([20, 21].map((day) => onDay(day, { labels: [...labels, 'stale'] }, warned).action)).toEqual([
      'none',
      'close',
    ]);
    expect(onDay(99, { labels }, [...QUESTIONED, says(1, 'reporter')]).action).toBe(WAITING);
  });

  test.each(['auto-close', 'stale'])('the label %s alone closes nothing', (label) => {
    const events = [event(1, 'maintainer', 'labeled', { label }), says(1, 'maintainer')];
    expect(onDay(400, { labels: [label] }, events).action).toBe('none');
  });

  test('closing merely inactive issues is opt-in', () => {
    const events = [says(0, 'maintainer')];
    expect(onDay(400, {}, events).action).toBe('none');
    expect([59, 60].map((day) => onDay(day, {}, events, INACTIVE).action)).toEqual(['none', 'warn']);
  });
});

describe('exemptions', () => {
  const answered = says(0, 'maintainer');
  const mention = (body: string, rest: object = {}) => {
    const source = {
      ...toItem({ number: 9, created_at: '2027-01-01', pull_request: {}, body }),
      repository: 'acme/widgets',
      ...rest,
    };
    return event(1, 'bystander', 'cross-referenced', { source });
  };
  const actionOf = (fields: Partial<Item>, options = '', events: ItemEvent[] = []) =>
    onDay(400, fields, [answered, ...events], `stale: {issues: {enabled: true}, exempt: {${options}}}`)
      .action;

  test.each<[Partial<Item>, string]>([
    [{ labels: ['status: confirmed'] }, ''],
    [{ labels: ['🐛 Reproducible'] }, ''],
    [{ labels: ['ready-for-code'] }, ''],
    [{ labels: ['Help Wanted'] }, 'labels: [help wanted]'],
    [{ milestone: '2.0' }, ''],
    [{ assignees: ['maintainer'] }, ''],
    [{ isPullRequest: true, isDraft: true }, ''],
    [{ thumbsUp: 5 }, ''],
    [{}, 'authors: [Reporter]'],
    [{}, 'createdBefore: 2027-01-02'],
  ])('%j is exempt with {%s}', (fields, options) => {
    expect(actionOf(fields, options)).toBe('none');
  });

  test.each<[Partial<Item>, string]>([
    [{ labels: ['unconfirmed', 'not reproducible', "can't be reproduced"] }, ''],
    [{ labels: ['confirmed'] }, 'confirmed: false'],
    [{ milestone: 'Backlog' }, 'milestones: ["2.0"]'],
    [{ assignees: ['maintainer'] }, 'assignees: []'],
    [{ isPullRequest: true, isDraft: true }, 'drafts: false'],
    [{ thumbsUp: 4 }, ''],
    [{}, 'createdBefore: 2027-01-01'],
  ])('%j is not exempt with {%s}', (fields, options) => {
    expect(actionOf(fields, options)).toBe('warn');
  });

  test('an open pull request that will close the issue exempts it and lifts its mark', () => {
    expect(actionOf({}, '', [mention('Fixes #1')])).toBe('none');
    expect(actionOf({}, '', [mention('Fixes acme/widgets#1', { repository: 'acme/other' })])).toBe('none');
    expect(actionOf({ url: '' }, '', [mention('Fixes acme/widgets#1')])).toBe('none');
    expect(actionOf({ labels: ['stale'] }, '', [...notice(60, 'stale', 67), mention('Fixes #1')])).toBe(
      'unmark',
    );
  });

  test("a mere mention, a closed fix or another repository's #1 does not", () => {
    for (const one of [
      mention('See #1'),
      mention('Fixes #1', { isOpen: false }),
      mention('Fixes #1', { repository: 'acme/other' }),
    ]) {
      expect(actionOf({}, '', [one])).toBe('warn');
    }
  });

  test('onlyLabels needs every label and anyOfLabels one', () => {
    const config = 'stale: {pullRequests: {onlyLabels: [a, b], anyOfLabels: [c, d]}}';
    const actions = ['ab', 'ac', 'abd'].map(
      (letters) => onDay(40, { ...PULL, labels: letters.split('') }, ASKED, config).action,
    );
    expect(actions).toEqual(['none', 'none', 'warn']);
  });

  test('an exempt label that is almost a real one is a mismatch, and one like none is only absent', () => {
    const config = parseConfig(
      'stale: {exempt: {labels: [help-wanted, Bug, roadmpa-item, p1, unconfirmed]}}',
    );
    const { mismatches, absent } = checkExemptLabels(config, [
      'help wanted',
      'bug',
      'roadmap item',
      'p2',
      'confirmed',
    ]);
    expect(mismatches).toEqual([
      `stale.exempt.labels has "help-wanted", but the repository's label is "help wanted".`,
      `stale.exempt.labels has "roadmpa-item", but the repository's label is "roadmap item".`,
    ]);
    expect(absent).toHaveLength(2);
  });
});
