import { execFile, spawn } from 'node:child_process';
import { createInterface, type Interface } from 'node:readline';
import type { Host, TokenSource } from '../../infra/host.ts';
import { withCompiledCode } from '../../infra/upload.ts';
import { InputError } from '../../shared/core/errors.ts';
import { MINUTE_MS, systemClock } from '../../shared/core/time.ts';
import { print } from '../output.ts';
import { MEGABYTE } from '../read-file.ts';
import type { Terminal } from '../terminal.ts';

/** gcloud copies what it prints, and on request what it sends, to a log file. Some of that is secret. */
const NO_GCLOUD_LOGS = { CLOUDSDK_CORE_DISABLE_FILE_LOGGING: 'true', CLOUDSDK_CORE_LOG_HTTP: 'false' };

function gcloudRunner({ env }: Terminal): Host['runGcloud'] {
  return (args, input) =>
    new Promise((resolve, reject) => {
      const options = { env: { ...env, ...NO_GCLOUD_LOGS }, maxBuffer: 64 * MEGABYTE };
      const child = execFile('gcloud', args, options, (error, stdout, stderr) => {
        if (error?.code === 'ENOENT') {
          reject(
            new InputError(
              'gcloud is not on PATH. Install it from https://cloud.google.com/sdk/docs/install, then run: gcloud auth login',
            ),
          );
        } else resolve({ exitCode: error ? 1 : 0, stdout, stderr: stderr || (error?.message ?? '') });
      });
      // It may end before it has read its input. The exit code then tells what happened.
      child.stdin?.on('error', () => {}).end(input);
    });
}

/** Logging in to gcloud does not create application default credentials, so Google's clients get its own token. */
export async function authClientFor(accessToken: TokenSource) {
  const { OAuth2Client } = await import('google-auth-library');
  const authClient = new OAuth2Client({ eagerRefreshThresholdMillis: MINUTE_MS });
  // gcloud hands out its cached token until five minutes before it expires, and a smoke test can take longer.
  authClient.refreshHandler = async () => ({
    access_token: await accessToken(),
    expiry_date: Date.now() + 5 * MINUTE_MS,
  });
  return authClient;
}

async function openFirestore({ accessToken, ...database }: Parameters<Host['openFirestore']>[0]) {
  const { firestoreStore } = await import('../../shared/store/firestore.ts');
  return firestoreStore({ ...database, authClient: await authClientFor(accessToken) });
}

/** Lends `work` the operator's machine. */
export async function withHost<Result>(
  terminal: Terminal,
  work: (host: Host) => Promise<Result>,
): Promise<Result> {
  let reader: Interface | undefined;
  let lines: AsyncIterator<string, undefined> | undefined;
  try {
    return await work({
      env: terminal.env,
      clock: systemClock,
      say: (line) => print(terminal.stderr, line),
      async ask(question) {
        terminal.stderr.write(question);
        reader ??= createInterface({ input: terminal.stdin });
        lines ??= reader[Symbol.asyncIterator]();
        return (await lines.next()).value;
      },
      openBrowser(url) {
        const opener = terminal.env.BROWSER || (process.platform === 'darwin' ? 'open' : 'xdg-open');
        // The address has been printed as well, so a machine with no opener loses nothing.
        spawn(opener, [url], { env: terminal.env, stdio: 'ignore', detached: true })
          .on('error', () => {})
          .unref();
      },
      runGcloud: gcloudRunner(terminal),
      withCompiledCode,
      openFirestore,
    });
  } finally {
    reader?.close();
  }
}
