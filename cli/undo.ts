import { DeferredError, GoneError, InputError, messageOf } from '../shared/core/errors.ts';
import { isRefusal } from '../shared/github/errors.ts';
import type { Services } from '../shared/runner/services.ts';
import { requireCredentials } from '../shared/runner/connect.ts';
import { selectRuns, undoer, type RunFilter } from '../shared/runner/undo/undo.ts';
import { EXIT } from './failure.ts';
import { withInstallationServices } from './installation.ts';
import { print, printJson, progressBar, table } from './output.ts';
import type { Terminal, Flags } from './terminal.ts';

export type UndoOptions = Flags & RunFilter;

export async function undoRuns(
  terminal: Terminal,
  services: Services,
  id: string | undefined,
  options: UndoOptions,
): Promise<void> {
  if (options.apply) requireCredentials(services);
  const items = await selectRuns(services, { ...options, id });
  const undoItem = undoer(services, options.apply ?? false);
  const rows: { repository: string; number: number; what: string; left?: string }[] = [];
  const advance = progressBar(terminal, options.apply ? 'Undoing' : 'Reading', items.length);
  for (const runs of items) {
    const reversals = await undoItem(runs).catch((error: unknown) => {
      const isBusy = error instanceof DeferredError && error.reason === 'busy';
      if (!isBusy && !(error instanceof GoneError || isRefusal(error))) throw error;
      terminal.exitCode ??= isBusy ? EXIT.tryAgain : EXIT.needsPerson;
      return [{ what: 'undo', left: messageOf(error) }];
    });
    const [{ repository, number }] = runs;
    rows.push(...reversals.map(({ what, left }) => ({ repository, number, what, left })));
    advance();
  }

  if (options.json) return printJson(terminal, rows);
  const verb = options.apply ? 'did' : 'would';
  const lines = table(
    rows.map(({ repository, number, what, left }) => [
      `${repository}#${number}`,
      left ? 'left' : verb,
      left ? `${what}: ${left}` : what,
    ]),
  );
  if (rows.length === 0) lines.push('There is nothing to undo.');
  else if (!options.apply) lines.push('Nothing was written. Add --apply to undo these.');
  print(terminal.stdout, lines.join('\n'));
}

export function undo(terminal: Terminal, id: string | undefined, options: UndoOptions): Promise<void> {
  if ((id === undefined) === (options.since === undefined))
    throw new InputError("Give a run's id, or --since TIME, but not both.");
  return withInstallationServices(terminal, options, (services) => undoRuns(terminal, services, id, options));
}
