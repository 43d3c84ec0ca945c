import * as v from 'valibot';
import { expect, test } from 'vitest';
import { judgeAnswer } from '../../shared/model/answer.ts';

const Comment = v.object({
  line: v.pipe(v.number(), v.integer()),
  severity: v.picklist(['critical', 'needs_work']),
  message: v.pipe(v.string(), v.maxLength(8)),
  suggestion: v.nullish(v.pipe(v.string(), v.maxLength(8))),
  confidence: v.nullish(v.pipe(v.number(), v.maxValue(1))),
  isNew: v.optional(v.boolean()),
});
const Answer = v.object({
  comments: v.pipe(v.array(Comment), v.maxLength(2)),
  labels: v.optional(v.array(v.string()), []),
});
const GOOD = { line: 3, severity: 'needs_work', message: 'Too slow' };
const judge = (answer: object) => judgeAnswer([answer], Answer, undefined);

test.each([
  ['a number written as text', [{ ...GOOD, line: '3' }]],
  ['a choice in another spelling', [{ ...GOOD, severity: 'Needs work' }]],
  ['a text that is too long', [{ ...GOOD, message: 'Too slow by far' }]],
  ['a bad optional field', [{ ...GOOD, confidence: 90, isNew: null }]],
  ['an optional text that is too long to keep whole', [{ ...GOOD, suggestion: 'return total;' }]],
  ['one hopeless entry', [{ ...GOOD, line: 'somewhere' }, GOOD, null]],
  ['a lone entry', GOOD],
  ['a list written as text', JSON.stringify([GOOD])],
])('keeps the answer despite %s', async (_slip, comments) => {
  expect(await judge({ comments })).toEqual({ answer: { comments: [GOOD], labels: [] } });
});

test.each([
  [['bug', 7], ['bug']],
  ['bug', ['bug']],
  ['None', []],
])('reads the labels %j as %j', async (given, labels) => {
  expect(await judge({ comments: [], labels: given })).toEqual({ answer: { comments: [], labels } });
});

test('cuts a list that is too long', async () => {
  expect(await judge({ comments: [GOOD, GOOD, GOOD] })).toMatchObject({ answer: { comments: [GOOD, GOOD] } });
});

test('never turns findings that are all unreadable into no findings', async () => {
  expect(await judge({ comments: [{ ...GOOD, severity: 'awful' }] })).toEqual({
    problem: expect.stringContaining('comments.0.severity'),
  });
});
