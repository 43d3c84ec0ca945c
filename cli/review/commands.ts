import { Option } from 'commander';
import { SEVERITIES } from '../../shared/jobs/review/finding.ts';
import type { EvalOptions } from '../eval/harness.ts';
import { withModelOptions } from '../eval/model-options.ts';
import type { Register } from '../terminal.ts';
import type { ReviewOptions } from './review.ts';

export const registerReview: Register = ({ program, evaluate, terminal }) => {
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
    .option('--json', 'print one JSON value')
    .action(async (item: string | undefined, options: ReviewOptions) => {
      const { runReview } = await import('./review.ts');
      await runReview(terminal, item, options);
    });

  withModelOptions(evaluate.command('review'), terminal)
    .description('score reviews of pull requests whose faults are known')
    .argument('<cases>', 'JSON lines of {id, repo, base_commit, head_commit, title, body, findings}')
    .option('--repos <dir>', 'git repositories at <dir>/<owner>/<name>')
    .option('--out <file>', 'write one JSON line for each case')
    .option('--json', 'print one JSON value')
    .action(async (cases: string, options: EvalOptions) => {
      const { evaluateReview } = await import('./evaluate.ts');
      await evaluateReview(terminal, cases, options);
    });
};
