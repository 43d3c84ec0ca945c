import { positiveInteger } from '../options.ts';
import type { Register } from '../terminal.ts';
import type { EvaluateLocateOptions } from './evaluate.ts';
import type { LocateOptions } from './locate.ts';

export const registerLocate: Register = ({ program, evaluate, terminal }) => {
  program
    .command('locate')
    .description('rank the files that a fix for an issue is likely to touch')
    .argument('<item>', 'an issue: a GitHub URL, owner/name#N, or a file')
    .option('--repo <dir>', 'a work tree or a bare repository (default for a file: the current directory)')
    .option('--rev <rev>', 'the commit to read (default: HEAD)')
    .option('--top <n>', 'how many files to list', positiveInteger, 10)
    .option('--json', 'print one JSON value')
    .action(async (item: string, options: LocateOptions) => {
      const { runLocate } = await import('./locate.ts');
      await runLocate(terminal, item, options);
    });

  evaluate
    .command('locate')
    .description('score the file ranking on issues whose fixes are known')
    .argument('<cases>', 'JSON lines of {id, repo, base_commit, title, body, files}')
    .option('--repos <dir>', 'git repositories at <dir>/<owner>/<name>')
    .option('--out <file>', 'write one JSON line for each case')
    .option('--evidence', "also build and score the model's evidence pack")
    .option('--titles', 'cut each issue to its title')
    .option('--json', 'print one JSON value')
    .action(async (cases: string, options: EvaluateLocateOptions) => {
      const { evaluateLocate } = await import('./evaluate.ts');
      await evaluateLocate(terminal, cases, options);
    });
};
