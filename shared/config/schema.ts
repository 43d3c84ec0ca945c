import * as v from 'valibot';
import { DuplicatesSection } from './duplicates.ts';
import { flag, label, names, option, section } from './fields.ts';
import { ReviewSection } from './review.ts';
import { StaleSection } from './stale.ts';
import { TriageSection } from './triage.ts';

export const CONFIG_PATH = '.github/repokeeper.yml';

/** Together they bound what rules add to a prompt. As many again can be remembered from comments. */
export const MAX_RULES = 30;
export const MAX_RULE_CHARACTERS = 300;

export const RuleSchema = v.strictObject({
  rule: v.pipe(
    v.string(),
    v.trim(),
    v.minLength(1),
    v.maxLength(MAX_RULE_CHARACTERS),
    v.description('What the model should keep in mind.'),
  ),
  paths: option(
    v.pipe(v.array(v.pipe(v.string(), v.minLength(1), v.maxLength(100))), v.maxLength(5)),
    [],
    'Globs of the files that it is for. With none, it holds everywhere.',
  ),
});

export const ConfigSchema = v.strictObject({
  // Unlike other options it may not be blank: whoever left it so may have meant `shadow`.
  mode: v.optional(
    v.pipe(
      v.picklist(['live', 'shadow']),
      v.description('`shadow` records plans and writes nothing to GitHub.'),
    ),
    'live',
  ),
  ignore: section('Items that every job leaves alone.', {
    authors: names([], 'Logins whose issues and pull requests are ignored.'),
    labels: names([], 'Items with any of these labels are ignored.'),
  }),
  labels: section(
    "The labels that Repokeeper sets. `false` turns one off. One left at its default gives way to the repository's own label of the same meaning.",
    {
      autoClose: label('auto-close', 'Will be closed unless someone objects.'),
      needsInfo: label('needs-info', 'Waits for an answer from the reporter.'),
      needsHuman: label('needs-human', 'Waits for a maintainer.'),
      bug: label('bug', 'Reports a bug. It is used only if the repository has it.'),
      feature: label('enhancement', 'Asks for a feature.'),
      question: label('question', 'Asks a question.'),
      effortSmall: label('effort/small', 'Up to a day of work.'),
      effortMedium: label('effort/medium', 'Two or three days of work.'),
      effortLarge: label('effort/large', 'More than three days of work.'),
      readyForCode: label('ready-for-code', 'Has a verified fix spec.'),
      stale: label('stale', 'Was warned that it will be closed.'),
      duplicate: label('duplicate', 'Was closed as a duplicate.'),
      contributor: label('contributor', 'A pull request from a returning contributor.'),
    },
  ),
  rules: option(
    v.pipe(v.array(RuleSchema), v.maxLength(MAX_RULES)),
    [],
    'Rules for triage, review and answers, as `/repokeeper rules` prints them.',
  ),
  triage: TriageSection,
  review: ReviewSection,
  duplicates: DuplicatesSection,
  stale: StaleSection,
  conversation: section('Answers to mentions, `/repokeeper ask` and replies to findings.', {
    enabled: flag(true, 'Whether this job runs.'),
  }),
  inbox: section('The list of what needs a maintainer.', {
    issue: flag(false, "Whether to keep this repository's list in an issue."),
  }),
});

export type Config = v.InferOutput<typeof ConfigSchema> & {
  /** `rules` came from the owner's shared file, which may be private. */
  hasSharedRules?: boolean;
};

export const DEFAULT_CONFIG: Config = v.parse(ConfigSchema, {});
