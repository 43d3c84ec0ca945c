/** The credentials of the App that `serve --create-app` made. There is a file for each GitHub host. */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { parseJsonInput } from '../../shared/core/validate.ts';
import { dataFolders } from '../data-directory.ts';
import type { Terminal } from '../terminal.ts';

const StoredAppSchema = v.object({
  GITHUB_APP_ID: v.string(),
  GITHUB_PRIVATE_KEY: v.string(),
  GITHUB_WEBHOOK_SECRET: v.string(),
});
export type StoredApp = v.InferOutput<typeof StoredAppSchema>;

export function appFileOf(terminal: Terminal): string {
  const { root, host } = dataFolders(terminal);
  return join(root, `app-${host.replace(/[^\w.-]/g, '_')}.json`);
}

/** An App in the environment comes first, and so does any one of these variables that is set. */
export function withStoredApp(terminal: Terminal): Terminal['env'] {
  const { env } = terminal;
  const file = appFileOf(terminal);
  if (env.GITHUB_APP_ID || !existsSync(file)) return env;
  const stored = Object.entries(parseJsonInput(StoredAppSchema, readFileSync(file, 'utf8'), file));
  return { ...env, ...Object.fromEntries(stored.filter(([name]) => !env[name])) };
}
