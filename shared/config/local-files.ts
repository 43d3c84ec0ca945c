/** The places on this machine that a configuration is read from. */
import { createReadStream, lstatSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import type { Checkout } from '../code/checkout.ts';
import { runGit } from '../code/git.ts';
import { messageOf } from '../core/errors.ts';
import { getOrInsert } from '../core/lists.ts';
import { NOT_A_FILE, type FileSource } from './load.ts';
import { MAX_CONFIG_BYTES } from './parse.ts';

/** Links inside the repository are followed, as GitHub follows them. */
export function filesInCommit({ gitDirectory, commit, signal }: Checkout): FileSource {
  const listings = new Map<string, Promise<string>>();
  return async (path) => {
    const folder = `${posix.dirname(path)}/`;
    const listing = await getOrInsert(listings, folder, () =>
      runGit(gitDirectory, ['ls-tree', '-z', '--name-only', commit, '--', folder], { signal }),
    );
    if (!listing.split('\0').includes(path)) return undefined;
    const input = `${commit}:${path}\n`;
    const output = await runGit(gitDirectory, ['cat-file', '--batch', '--follow-symlinks'], {
      input,
      signal,
    });
    const header = /^\w+ blob \d+\n/.exec(output);
    if (header) return { text: output.slice(header[0].length, -1) };
    return output.endsWith(' missing\n') ? { unreadable: 'This clone lacks its content.' } : NOT_A_FILE;
  };
}

/** By default it reads far enough for the parser to see that a configuration is too large. */
export function filesInFolder(folder: string, maxBytes = 2 * MAX_CONFIG_BYTES): FileSource {
  return async (path) => {
    const file = resolve(folder, path);
    try {
      // A link that leads nowhere exists too.
      if (!lstatSync(file, { throwIfNoEntry: false })) return undefined;
      return { text: await text(createReadStream(file, { end: maxBytes })) };
    } catch (error) {
      return { unreadable: `It cannot be read: ${messageOf(error)}.` };
    }
  };
}
