import { loadConfig } from '../shared/config/load.ts';
import { filesInCommit } from '../shared/config/local-files.ts';
import { JOB_ABORT_SECONDS } from '../shared/core/limits.ts';
import { silentLog } from '../shared/core/ports.ts';
import { SECOND_MS } from '../shared/core/time.ts';
import { leaveWasmUnoptimised } from '../shared/core/wasm.ts';
import type { Tools } from '../shared/job.ts';
import { modelFromEnvironment } from '../shared/model/source.ts';
import { openLocalCheckout, type RepoOptions } from './local-checkout.ts';
import { print } from './output.ts';
import type { Terminal } from './terminal.ts';

/** Says on stderr why a command is waiting. */
export const notifierFor = (terminal: Terminal) => (line: string) => print(terminal.stderr, line);

/** Tools for a file or a local branch. The configuration is that of `--repo` at `--rev`. */
export async function localTools(terminal: Terminal, options: RepoOptions): Promise<Tools> {
  leaveWasmUnoptimised();
  const signal = AbortSignal.timeout(JOB_ABORT_SECONDS * SECOND_MS);
  const model = modelFromEnvironment(terminal.env, notifierFor(terminal))?.open({ signal, log: silentLog });
  const checkout = await openLocalCheckout(terminal, options, signal);
  return {
    config: await loadConfig(filesInCommit(checkout)),
    nowMs: Date.now(),
    signal,
    log: silentLog,
    model,
    checkout: async (rev) =>
      rev === undefined ? checkout : openLocalCheckout(terminal, { ...options, rev }, signal),
    stage: (_name, compute) => compute(),
  };
}
