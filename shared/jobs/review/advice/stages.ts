import * as v from 'valibot';
import type { Stage } from '../../../core/ports.ts';
import { SEVERITIES } from '../../../severities.ts';

const described = <Schema extends v.GenericSchema>(schema: Schema, text: string) =>
  v.pipe(schema, v.description(text));
const Integer = v.pipe(v.number(), v.integer());
const Confidence = v.pipe(v.number(), v.minValue(0), v.maxValue(1));

const CommentSchema = v.object({
  file: v.string(),
  line: described(Integer, 'The line at fault, or the last of a range.'),
  start_line: v.optional(Integer),
  code: v.optional(v.string()),
  message: v.string(),
  category: v.optional(v.picklist(['correctness', 'security', 'performance', 'maintainability', 'design'])),
  severity: v.picklist(SEVERITIES),
  confidence: v.nullish(Confidence),
  proven: v.optional(v.boolean()),
  absent: v.optional(v.string()),
  suggestion: v.optional(
    described(v.string(), 'Code that replaces exactly those lines, indented, with no fence.'),
  ),
});
const RuledCommentSchema = v.object({
  ...CommentSchema.entries,
  ruled_out_by: v.optional(
    described(
      v.string(),
      'If a standing rule says not to report this finding, list it anyway, with the id of that rule here.',
    ),
  ),
});
export type ModelComment = v.InferOutput<typeof RuledCommentSchema>;

const AnswerSchema = v.object({
  review_comments: v.array(CommentSchema),
  summary: v.optional(described(v.string(), 'What the whole pull request does, in two sentences.'), ''),
  look_first: v.optional(
    described(
      v.array(v.object({ file: v.string(), why: v.string() })),
      'Up to three files that a human reviewer should read first, each with a few words on why.',
    ),
  ),
  spec_steps: v.optional(
    described(v.array(v.object({ step: Integer, done: v.boolean() })), 'Only if spec_steps are given.'),
  ),
  fixed: v.optional(described(v.array(v.string()), 'Ids of earlier_findings that the code no longer has.')),
});
/** For files that have standing rules. Code drops what they rule out, so that `explain` can show it. */
export const RuledAnswerSchema = v.object({
  ...AnswerSchema.entries,
  review_comments: v.array(RuledCommentSchema),
});
export type Answer = v.InferOutput<typeof RuledAnswerSchema>;

const VerdictSchema = v.object({
  revised: v.nullish(
    v.array(
      v.object({
        id: Integer,
        confidence: v.optional(Confidence),
        severity: v.optional(v.picklist(SEVERITIES)),
        message: v.optional(described(v.string(), 'Only to correct it. The author reads this instead.')),
      }),
    ),
  ),
  refuted: v.nullish(v.array(v.object({ id: Integer, reason: v.optional(v.string(), '') }))),
});
export type Verdict = v.InferOutput<typeof VerdictSchema>;

const skill = (name: string) => new URL(`../skills/${name}/SKILL.md`, import.meta.url);

export const REVIEW_STAGE: Stage<Answer> = { skill: skill('review'), schema: AnswerSchema };
export const QUICK_STAGE: Stage<Answer> = { skill: skill('review-quick'), schema: AnswerSchema };
export const VERIFY_STAGE: Stage<Verdict> = { skill: skill('review-verify'), schema: VerdictSchema };
