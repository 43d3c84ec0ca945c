import type { AskOptions } from '../ask.ts';
import type { Register } from '../terminal.ts';

export const registerAsk: Register = ({ program, terminal }) => {
  program
    .command('ask')
    .description("answer a question from a repository's docs and code")
    .argument('<question>', 'in quotes')
    .option('--repo <dir>', 'a work tree or a bare repository (default: the current directory)')
    .option('--rev <rev>', 'the commit to read (default: HEAD)')
    .option('--json', 'print one JSON value')
    .action(async (question: string, options: AskOptions) => {
      const { runAsk } = await import('../ask.ts');
      await runAsk(terminal, question, options);
    });
};
