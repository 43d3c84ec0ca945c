/** Commands on one issue, pull request or question. */
import { Option } from 'commander';
import { SEVERITIES } from '../../shared/severities.ts';
import type { Register } from '../terminal.ts';
import { JSON_OUTPUT, positiveInteger } from './options.ts';

const ISSUE = 'an issue: a GitHub URL, owner/name#N, or a file';
const REPO = [
  '--repo <dir>',
  'a work tree or a bare repository (default for a file: the current directory)',
] as const;
const REV = ['--rev <rev>', 'the commit to read (default: HEAD)'] as const;

export const registerItemCommands: Register = ({ program, run }) => {
  program
    .command('triage')
    .description('judge an issue, find its cause and write a fix spec')
    .argument('<item>', ISSUE)
    .option(...REPO)
    .option(...REV)
    .option('--apply', 'write the labels and the comment to GitHub')
    .option('--force', 'with --apply: judge it again although nothing has changed')
    .option(...JSON_OUTPUT)
    .action(run(() => import('../triage/triage.ts'), 'runTriage'));

  program
    .command('locate')
    .description('rank the files that a fix for an issue is likely to touch')
    .argument('<item>', ISSUE)
    .option(...REPO)
    .option(...REV)
    .option('--top <n>', 'how many files to list', positiveInteger, 10)
    .option(...JSON_OUTPUT)
    .action(run(() => import('../locate/locate.ts'), 'runLocate'));

  program
    .command('ask')
    .description("answer a question from a repository's docs and code")
    .argument('<question>', 'in quotes')
    .option('--repo <dir>', 'a work tree or a bare repository (default: the current directory)')
    .option(...REV)
    .option(...JSON_OUTPUT)
    .action(run(() => import('../ask.ts'), 'runAsk'));

  program
    .command('review')
    .description('review a pull request, or the commits of a local branch')
    .argument('[item]', 'a GitHub URL or owner/name#N; with --base, a file that describes the change')
    .option('--repo <dir>', 'a work tree or a bare repository (default with --base: the current directory)')
    .option('--base <rev>', 'review what the head adds since its merge base with this')
    .option('--head <rev>', 'with --base: the commit to review (default: HEAD)')
    .option('--uncommitted', 'also review the work tree, untracked files included (default base: HEAD)')
    .addOption(
      new Option('--fail-on <severity>', 'exit 1 on a finding of this severity or worse').choices(SEVERITIES),
    )
    .option('--apply', 'post the review and the summary on GitHub')
    .option('--force', 'with --apply: also a draft, a pull request from a bot, or a commit already reviewed')
    .option(...JSON_OUTPUT)
    .action(run(() => import('../review/review.ts'), 'runReview'));

  program
    .command('duplicates')
    .description('find earlier pull requests or issues that are the same as one')
    .argument('[item]', 'a GitHub URL, owner/name#N, or a file')
    .argument('[words...]', 'with --file: more description')
    .option('-f, --file <file>', 'a pull request, as CURRENT_PR_NUMBER:, Title: and Description: lines')
    .option(
      '--repo <dir>',
      'for a file: the clone whose remote is searched (default: GITHUB_REPOSITORY, then here)',
    )
    .option('--apply', 'write the comment and the label to GitHub')
    .option(
      '--force',
      "with --apply: look again although nothing has changed, and at a maintainer's item too",
    )
    .option(...JSON_OUTPUT)
    .action(run(() => import('../duplicates/duplicates.ts'), 'runDuplicates'));
};
