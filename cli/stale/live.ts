/** The part of `stale` that talks to GitHub. A run on a file never loads it. */
import { runStale, type StaleListener } from '../../shared/stale-run.ts';
import { readNamedConfig } from '../config/file.ts';
import { SHADOW_MODE } from '../effects.ts';
import { withRepository } from '../installation.ts';
import { noteOutcome } from '../outcome.ts';
import { notifierFor, print, progressBar } from '../output.ts';
import type { Flags, Terminal } from '../terminal.ts';

export function staleListener(terminal: Terminal): StaleListener {
  return {
    warn: notifierFor(terminal),
    onShadowMode: () => print(terminal.stderr, `${SHADOW_MODE} Nothing is written, even with --apply.`),
    onSteps: (total) => progressBar(terminal, 'Applying', total),
    onReport: (report) => noteOutcome(terminal, report),
  };
}

export async function fromGitHub(terminal: Terminal, repository: string, options: Flags & { now?: number }) {
  const config = await readNamedConfig(terminal, options);
  return withRepository(terminal, repository, options, (connected) =>
    runStale(connected, { apply: options.apply, config, nowMs: options.now }, staleListener(terminal)),
  );
}
