import type { Checkout } from '../shared/code/checkout.ts';
import { loadConfig, withShadowSwitch } from '../shared/config/load.ts';
import { filesInCommit } from '../shared/config/local-files.ts';
import { readShadowSwitch } from '../shared/config/settings.ts';
import { leaveWasmUnoptimised } from '../shared/core/wasm.ts';
import { JOBS } from '../shared/jobs/table.ts';
import { modelFromEnvironment } from '../shared/model/source.ts';
import type { Offline } from '../shared/runner/offline.ts';
import { openLocalCheckout } from './local-checkout.ts';
import { notifierFor } from './output.ts';
import type { Terminal, Flags } from './terminal.ts';

/** What a job needs on a file or a local branch. The configuration is that of `--repo` at `--rev`. */
export async function openOffline(
  terminal: Terminal,
  { repo, rev }: Flags,
  model = modelFromEnvironment(terminal.env, notifierFor(terminal)),
): Promise<Offline & { chosen: Checkout }> {
  leaveWasmUnoptimised();
  const chosen = await openLocalCheckout(terminal, { repo, rev });
  return {
    jobs: JOBS,
    model,
    chosen,
    config: withShadowSwitch(await loadConfig(filesInCommit(chosen)), readShadowSwitch(terminal.env)),
    checkout: async ({ commit = rev, signal }) =>
      commit === rev ? chosen : openLocalCheckout(terminal, { repo, rev: commit }, signal),
  };
}
