import { resolve } from 'node:path';
import { openCheckout, type Checkout } from '../shared/code/checkout.ts';
import type { CheckoutRequest } from '../shared/runner/services.ts';
import { cacheDirectory } from './data-directory.ts';
import type { Terminal, Flags } from './terminal.ts';

/** `--repo` at `--rev`: by default, the current folder at HEAD. */
export function openLocalCheckout(
  terminal: Terminal,
  { repo = '.', rev }: Flags,
  signal?: AbortSignal,
): Promise<Checkout> {
  return openCheckout({
    directory: resolve(terminal.cwd, repo),
    revision: rev,
    cacheDirectory: cacheDirectory(terminal),
    signal,
  });
}

/** With `--repo` or `--rev`, jobs read commits from that clone instead of fetching them. */
export async function localCheckouts(terminal: Terminal, options: Flags) {
  const { repo, rev } = options;
  if (repo === undefined && rev === undefined) return undefined;
  // Checked now: inside a job, a wrong folder would cost the item an attempt and in the end a label.
  await openLocalCheckout(terminal, options);
  const checkout = ({ commit = rev, signal }: CheckoutRequest) =>
    openLocalCheckout(terminal, { repo, rev: commit }, signal);
  return { checkout };
}
