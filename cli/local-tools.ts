import { loadConfig, withShadowSwitch } from '../shared/config/load.ts';
import { filesInCommit } from '../shared/config/local-files.ts';
import { readShadowSwitch } from '../shared/config/settings.ts';
import { leaveWasmUnoptimised } from '../shared/core/wasm.ts';
import type { Tools } from '../shared/job.ts';
import { modelFromEnvironment } from '../shared/model/source.ts';
import { offlineTools } from '../shared/runner/tools.ts';
import { openLocalCheckout, type RepoOptions } from './local-checkout.ts';
import { print } from './output.ts';
import type { Terminal } from './terminal.ts';

/** Says on stderr why a command is waiting. */
export const notifierFor = (terminal: Terminal) => (line: string) => print(terminal.stderr, line);

/** Tools for a file or a local branch. The configuration is that of `--repo` at `--rev`. */
export async function localTools(terminal: Terminal, options: RepoOptions): Promise<Tools> {
  leaveWasmUnoptimised();
  return offlineTools(
    modelFromEnvironment(terminal.env, notifierFor(terminal)),
    (rev, signal) => openLocalCheckout(terminal, { repo: options.repo, rev: rev ?? options.rev }, signal),
    async (checkout) =>
      withShadowSwitch(await loadConfig(filesInCommit(await checkout())), readShadowSwitch(terminal.env)),
  );
}
