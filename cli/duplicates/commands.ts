import { withModelOptions } from '../eval/model-options.ts';
import type { Register } from '../terminal.ts';
import type { DuplicatesOptions } from './duplicates.ts';
import type { DuplicatesEvalOptions } from './evaluate.ts';

export const registerDuplicates: Register = ({ program, evaluate, terminal }) => {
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
    .option('--json', 'print one JSON value')
    .action(async (item: string | undefined, words: string[], options: DuplicatesOptions) => {
      const { runDuplicates } = await import('./duplicates.ts');
      await runDuplicates(terminal, item === undefined ? [] : [item, ...words], options);
    });

  withModelOptions(evaluate.command('duplicates'), terminal)
    .description(
      'score the ranking of duplicates, and the notices we would post, on items whose originals are known',
    )
    .argument('<cases>', 'a folder with items.jsonl and cases.jsonl')
    .option('--all-earlier', "rank every earlier item, not just each case's candidates")
    .option('--repos <dir>', 'not needed: the cases hold the changed files')
    .option('--out <file>', 'write one JSON line for each case')
    .option('--json', 'print one JSON value')
    .action(async (cases: string, options: DuplicatesEvalOptions) => {
      const { evaluateDuplicates } = await import('./evaluate.ts');
      await evaluateDuplicates(terminal, cases, options);
    });
};
