import * as v from 'valibot';
import { count, flag, option, Prose, section, text } from './fields.ts';

const upTo = (fallback: number, minimum: number, maximum: number, description: string) =>
  option(v.pipe(v.number(), v.integer(), v.minValue(minimum), v.maxValue(maximum)), fallback, description);

const Glob = v.pipe(v.string(), v.minLength(1), v.maxLength(200));

export const ReviewSection = section('Review of pull requests.', {
  enabled: flag(true, 'Whether this job runs.'),
  drafts: flag(false, 'Whether drafts are reviewed without being asked.'),
  bots: flag(false, 'Whether pull requests from bots are reviewed without being asked.'),
  blocking: flag(true, 'Whether a credential, conflict markers or a removed export in use requests changes.'),
  checkers: flag(true, 'Whether oxlint and Ruff run, and the annotations of check runs are read.'),
  maxComments: upTo(10, 0, 25, 'The most inline comments in one review. The rest go to the summary.'),
  maxFiles: upTo(50, 1, 150, 'The most files that the model reads for one push.'),
  maxDiffTokens: upTo(
    30_000,
    1000,
    90_000,
    'The most tokens of code in one request. A larger change is read in parts.',
  ),
  manyFiles: count(100, 'A pull request that changes more files than this is told so.'),
  maxBinaryKilobytes: count(1024, 'A binary file larger than this draws a comment.'),
  minConfidence: option(
    v.pipe(v.number(), v.minValue(0), v.maxValue(1)),
    0.8,
    'A fault that the model is less sure of goes to the folded list in the summary, not on its line.',
  ),
  ignorePaths: option(
    v.pipe(
      v.array(v.pipe(v.string(), v.minLength(1))),
      v.check(
        ([first]) => !first?.startsWith('!'),
        'cannot start with "!", which makes an exception to an earlier glob. To ignore those files, remove the "!"',
      ),
    ),
    [],
    'Globs of files that neither the rules nor the model read.',
  ),
  guidance: text('', 'What the model should know about every change.'),
  rules: option(
    v.array(
      v.strictObject({
        paths: v.pipe(
          v.array(Glob),
          v.minLength(1),
          v.description('Globs of the files that the rule is for.'),
        ),
        rule: v.pipe(Prose, v.description('What the model should hold those files to.')),
      }),
    ),
    [],
    "The repository's own rules, each for the files that match its globs.",
  ),
});

export type ReviewConfig = v.InferOutput<typeof ReviewSection>;
