import * as v from 'valibot';
import { count, flag, LabelName, names, option, Prose, section, text } from './fields.ts';

const Login = v.pipe(
  v.string(),
  v.regex(/^[a-zA-Z\d][\w-]{0,38}$/, 'Expected one login, with no @ and no team'),
);

const TeamSchema = v.strictObject({
  label: v.pipe(LabelName, v.description('The area label of this team.')),
  description: text('', 'What the team looks after, for the model to choose by.'),
  paths: names([], 'Globs. An issue whose cause is in a matching file belongs to the team.'),
  assignees: option(v.array(Login), [], 'Logins who take turns at being assigned.'),
});
export type Team = v.InferOutput<typeof TeamSchema>;

const guidance = (stage: string) => text('', `Added to the instructions for ${stage}.`);

export const TriageSection = section('Triage of new issues.', {
  enabled: flag(true, 'Whether this job runs.'),
  featureRequests: option(
    v.picklist(['label', 'close']),
    'label',
    '`close` also gives a feature request a closing notice.',
  ),
  postAnalysis: flag(true, 'Whether what the exploration found, and the fix spec, are posted as a comment.'),
  answerQuestions: flag(true, 'Whether a question is answered from the docs, the code and earlier issues.'),
  maxQuestions: count(3, 'Questions to one reporter before a maintainer is asked instead.'),
  maxRuns: count(8, 'Model runs on one issue that replies and edits can cause.'),
  allowedLabels: names(
    [],
    "Globs, such as `area/*`. The model may apply the repository's labels that match.",
  ),
  needsTriageLabel: text('', 'A label to take off once an issue is accepted, whoever set it.'),
  teams: option(v.pipe(v.array(TeamSchema), v.maxLength(50)), [], 'Teams that issues are routed to.'),
  assignCodeOwners: flag(false, 'Whether to assign an owner of the located files, from CODEOWNERS.'),
  guidance: section('What the model should know about this project. It cannot grant tools.', {
    quality: guidance('judging a report'),
    codeExplorer: guidance('finding the cause'),
    effort: guidance('estimating the effort'),
    specGenerator: guidance('writing the fix spec'),
    answer: guidance('answering a question'),
  }),
  messages: section('What Repokeeper writes. The closing date and how to object follow each notice.', {
    spam: text(
      'Thanks for writing. An automatic check could not recognise this as a report about this project. It can be wrong.',
      'The notice on an issue judged to be spam.',
    ),
    empty: text(
      'Thanks for writing. This issue seems to have been sent before it was filled in. Please edit it to say what you did, what happened and what you expected.',
      'The notice on an empty issue.',
    ),
    feature: text(
      'Thanks for the idea. This project keeps its issue tracker for bugs, and this reads as a feature request.',
      'The notice on a feature request, with `featureRequests: close`.',
    ),
    question: option(
      v.pipe(Prose, v.nonEmpty()),
      'Thanks for the report. To look into it we need the steps that reproduce it, what you expected, what happened instead, and the version and platform you use.',
      'Asked when the model drafts no question.',
    ),
    questionFooter: text(
      'Reply here or edit the issue, and it will be looked at again.',
      'Follows every question.',
    ),
    otherProblem: text(
      'Your reply seems to be about a different problem. Please open a new issue for it, so that each can be followed on its own.',
      'Added when a reply turns to another problem.',
    ),
  }),
});
