import { createPrivateKey } from 'node:crypto';
import { deploy, describeDeploy, type DeployOptions } from '../../infra/deploy.ts';
import { describeDestroy, destroy, type DestroyOptions } from '../../infra/destroy.ts';
import { InputError } from '../../shared/core/errors.ts';
import { print } from '../output.ts';
import { MEGABYTE, readTextFile } from '../read-file.ts';
import type { Terminal } from '../terminal.ts';
import { withHost } from './host.ts';

export interface DeployFlags extends Omit<DeployOptions, 'privateKey'> {
  privateKeyFile?: string;
  githubUrl?: string;
  dryRun?: boolean;
}

const DRY_RUN_HEADING = 'Dry run: nothing is changed. A real run skips whatever is in place already.';

async function readPrivateKey(terminal: Terminal, path: string): Promise<string> {
  const text = await readTextFile(terminal, path, MEGABYTE);
  try {
    createPrivateKey(text);
    return text;
  } catch {
    throw new InputError(
      `${path} is not a private key. Use the .pem file from the App's settings on GitHub.`,
    );
  }
}

export async function runDeploy(
  terminal: Terminal,
  { privateKeyFile, githubUrl, dryRun, ...flags }: DeployFlags,
) {
  const options: DeployOptions = {
    ...flags,
    set: githubUrl ? [`GITHUB_SERVER_URL=${githubUrl}`, ...flags.set] : flags.set,
    privateKey: privateKeyFile && (await readPrivateKey(terminal, privateKeyFile)),
  };
  if (dryRun) return print(terminal.stdout, DRY_RUN_HEADING, '', ...describeDeploy(options));
  const app = await withHost(terminal, (host) => deploy(host, options));
  print(
    terminal.stdout,
    `Repokeeper is running in ${options.project}. Install it on your repositories:`,
    app.installUrl,
  );
}

export async function runDestroy(terminal: Terminal, options: DestroyOptions & { dryRun?: boolean }) {
  if (options.dryRun) return print(terminal.stdout, DRY_RUN_HEADING, '', ...describeDestroy(options));
  await withHost(terminal, (host) => destroy(host, options));
  print(
    terminal.stdout,
    options.deleteData
      ? `Repokeeper is gone from ${options.project}. The GitHub App remains: delete it in its settings, under "Advanced".`
      : `Repokeeper is stopped in ${options.project}. \`repokeeper deploy\` brings it back with its records.`,
  );
}
