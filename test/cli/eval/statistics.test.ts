import { expect, test } from 'vitest';
import { amount, estimate, estimateChange, whether, type Share } from '../../../shared/eval/statistics.ts';

const outcomes = (yes: number, no: number) => [
  ...Array(yes).fill(whether(true)),
  ...Array(no).fill(whether(false)),
];
const near = (value: number) => expect.closeTo(value, 3);

test("a proportion gets Wilson's interval, which is not empty at zero", () => {
  expect(estimate(outcomes(8, 2), true)).toEqual({
    value: 0.8,
    low: near(0.4902),
    high: near(0.9433),
    cases: 10,
  });
  expect(estimate(outcomes(0, 20), true)).toMatchObject({ low: near(0), high: near(0.1611) });
});

test("a mean gets Student's interval", () => {
  const score = estimate([1, 2, 3, 4, 5, 6, 7, 8, 9, 10].map(amount), false);
  expect(score).toMatchObject({ value: 5.5, low: expect.closeTo(3.334, 2), high: expect.closeTo(7.666, 2) });
});

test('many files of few cases count as few cases', () => {
  const cases = [
    { sum: 100, count: 100 },
    { sum: 0, count: 100 },
    { sum: 50, count: 100 },
  ];
  expect(estimate(cases, true)).toEqual({ value: 0.5, low: 0, high: 1, cases: 3 });
});

test('cases that count for nothing give no score', () => {
  expect(estimate([{ sum: 0, count: 0 }], true)).toBeUndefined();
});

test('three cases won are no clear change, and twenty are', () => {
  const won = (count: number): [Share, Share][] =>
    outcomes(count, 50 - count).map((after: Share) => [whether(false), after]);

  expect(estimateChange(won(3), true)?.low).toBeLessThan(0);
  expect(estimateChange(won(20), true)?.low).toBeGreaterThan(0);
});

test('pairing shows a small steady change among cases that differ widely', () => {
  const pairs = [100, 5000, 900, 70_000].map((tokens, at): [Share, Share] => [
    amount(tokens),
    amount(tokens - 10 - at),
  ]);
  expect(estimateChange(pairs, false)?.high).toBeLessThan(0);
});
