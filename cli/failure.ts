import { DeferredError, GoneError, InputError, messageOf, PermanentError } from '../shared/core/errors.ts';
import { maskSecrets } from '../shared/text/secrets.ts';
import { print } from './output.ts';
import type { Terminal } from './terminal.ts';

export const EXIT = { needsPerson: 1, badInput: 2, tryAgain: 75 } as const;

function exitCodeFor(error: unknown): number {
  if (error instanceof InputError) return EXIT.badInput;
  if (error instanceof DeferredError && error.reason === 'configuration') return EXIT.badInput;
  return error instanceof PermanentError || error instanceof GoneError ? EXIT.needsPerson : EXIT.tryAgain;
}

export function reportFailure(terminal: Terminal, error: unknown): number {
  const detail = terminal.env['REPOKEEPER_DEBUG'] && error instanceof Error ? error.stack : undefined;
  print(terminal.stderr, `repokeeper: ${maskSecrets(detail ?? messageOf(error))}`);
  return exitCodeFor(error);
}
