import { DeferredError } from '../shared/core/errors.ts';
import type { TaskReport } from '../shared/runner/run-tasks.ts';
import { EXIT } from './failure.ts';
import { print } from './output.ts';
import type { Terminal } from './terminal.ts';

/** One item's trouble is reported and the batch goes on. What would hit every item, such as a spent budget, ends it. */
export function noteOutcome(
  terminal: Terminal,
  { task: { number, job }, outcome, summary, deferral }: TaskReport,
): void {
  if (deferral && deferral.reason !== 'busy')
    throw new DeferredError(deferral.reason, `${summary} #${number} was left undone: run this again later.`);
  if (outcome === 'done' || outcome === 'unchanged') return;
  print(terminal.stderr, `#${number} ${job}: ${summary}`);
  terminal.exitCode ??= outcome === 'needs-human' || outcome === 'gone' ? EXIT.needsPerson : EXIT.tryAgain;
}
