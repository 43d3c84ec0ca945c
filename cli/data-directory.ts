/**
 * The data folder holds the SQLite files and the caches, outside the repository. Records are keyed by repository
 * id, and two GitHub hosts use the same ids. So the folder belongs to one host, and any other gets a folder in it.
 */
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Terminal } from './terminal.ts';

export function dataFolders({ env, cwd }: Terminal) {
  const chosen = env['REPOKEEPER_DATA_DIR'];
  const root = chosen
    ? resolve(cwd, chosen)
    : join(env['XDG_DATA_HOME'] || join(homedir(), '.local', 'share'), 'repokeeper');
  const url = env['GITHUB_API_URL'] || env['GITHUB_SERVER_URL'] || '';
  const host = URL.canParse(url) ? new URL(url).host.replace(/^api\./, '') : 'github.com';
  const ownerFile = join(root, 'github-host');
  return {
    root,
    host,
    ownerFile,
    /** The host that `root` belongs to. Undefined until one has claimed it. */
    owner: existsSync(ownerFile) ? readFileSync(ownerFile, 'utf8').trim() : undefined,
    /** For when `root` is another host's. */
    separate: join(root, 'hosts', host.replace(/[^\w.-]/g, '_')),
  };
}

/** A host that has stored nothing gets the root, so `status` works in a shell that names no host. */
export function dataDirectory(terminal: Terminal): string {
  const { root, host, owner, separate } = dataFolders(terminal);
  return owner !== host && existsSync(separate) ? separate : root;
}

export function cacheDirectory(terminal: Terminal): string {
  return join(dataDirectory(terminal), 'cache');
}
