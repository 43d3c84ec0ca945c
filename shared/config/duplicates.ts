import { count, flag, section, text } from './fields.ts';

export const DuplicatesSection = section('Finding duplicate pull requests and issues.', {
  enabled: flag(true, 'Whether this job runs.'),
  pullRequests: flag(true, 'Whether new pull requests are checked.'),
  issues: flag(true, 'Whether issues that pass triage are checked.'),
  labelContributors: flag(
    false,
    'Whether a pull request from a returning contributor gets `labels.contributor`.',
  ),
  closeIssues: flag(false, 'Whether a duplicate of an open issue is closed when nobody objects.'),
  graceDays: count(7, 'Whole days between the notice on a duplicate issue and its closing.'),
  guidance: text('', 'Added to what the model is told, such as what counts as a duplicate here.'),
});
