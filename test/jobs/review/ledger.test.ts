import { expect, test } from 'vitest';
import { MAX_COMMENT_CHARACTERS } from '../../../shared/core/limits.ts';
import type { Conversation } from '../../../shared/core/subject.ts';
import {
  EMPTY_LEDGER,
  hideLedger,
  latestLedger,
  SUMMARY_KEY,
  type Entry,
} from '../../../shared/review-ledger.ts';
import { failedSummaryBody } from '../../../shared/jobs/review/messages.ts';
import { randomText } from './support.ts';

function conversationOf(...comments: [body: string, isOurs: boolean][]): Conversation {
  const events = comments.map(([body, isOurs]) => ({
    kind: 'commented',
    atMs: 0,
    body,
    markers: isOurs ? [SUMMARY_KEY] : [],
  }));
  return { events } as Conversation;
}

const atRound = (round: number) => hideLedger({ ...EMPTY_LEDGER, round });

test("the newest ledger of ours counts, and neither a damaged one nor someone else's", () => {
  const conversation = conversationOf(
    [atRound(2), true],
    [atRound(1), true],
    [atRound(9), false],
    [atRound(8).replace(/\w{8} -->/, 'A -->'), true],
  );

  expect(latestLedger(conversation, undefined).round).toBe(2);
});

test('a ledger from a newer release is refused, not overwritten', () => {
  expect(() => latestLedger(conversationOf([atRound(1).replace(' 1 ', ' 2 '), true]), undefined)).toThrow(
    'Upgrade Repokeeper',
  );
});

test('the fullest summary fits in a comment and still knows every finding', () => {
  const entries = Array.from({ length: 70 }, (_, index): Entry => {
    const [id, file, message] = [
      randomText(10, `id${index}`),
      randomText(100, `file${index}`),
      randomText(400, `text${index}`),
    ];
    return {
      id,
      file,
      message,
      code: id,
      rule: 'model',
      tier: 'P1',
      severity: 'warning',
      line: 1,
      side: 'RIGHT',
      isInline: false,
      status: 'open',
    };
  });
  const seen = Array.from({ length: 2000 }, (_, index) => randomText(5, `line${index}`));
  const body = failedSummaryBody(
    { ...EMPTY_LEDGER, round: 1, entries, seen },
    'abcdef0',
    'https://example.com/o/r',
  );

  expect(body.length).toBeLessThan(MAX_COMMENT_CHARACTERS - 10_000);
  expect(latestLedger(conversationOf([body, true]), undefined).entries).toHaveLength(70);
});
