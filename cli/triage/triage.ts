import { realpathSync } from 'node:fs';
import { basename, dirname, relative, resolve, sep } from 'node:path';
import type { Checkout } from '../../shared/code/checkout.ts';
import { InputError } from '../../shared/core/errors.ts';
import { NO_USAGE } from '../../shared/core/usage.ts';
import { decideTriage } from '../../shared/jobs/triage/decide.ts';
import { projectInCheckout } from '../../shared/jobs/triage/project.ts';
import { StoredTriageSchema } from '../../shared/jobs/triage/result.ts';
import { runOffline, withJobOn } from '../../shared/runner/offline.ts';
import { readItemFile } from '../item-file.ts';
import { parseItemReference } from '../item-reference.ts';
import { repositoryOfRemote } from '../remote.ts';
import { openOffline } from '../local-tools.ts';
import { print, printJson } from '../output.ts';
import { preview, runItemJob } from '../run-job.ts';
import type { Terminal, Flags } from '../terminal.ts';
import { describeTriage } from './describe.ts';
import { subjectOf } from './subject.ts';

function folderName(gitDirectory: string, given: string): string {
  return basename(gitDirectory) === '.git'
    ? basename(dirname(gitDirectory))
    : basename(given).replace(/\.git$/, '');
}

/** A report that is committed to the repository matches itself better than any code does. */
async function withoutReport(checkout: Checkout, reportPath: string): Promise<Checkout> {
  const path = relative(dirname(checkout.gitDirectory), reportPath).replaceAll(sep, '/');
  const all = await checkout.blobIds();
  if (!all.has(path)) return checkout;
  const others = new Map([...all].filter(([other]) => other !== path));
  return { ...checkout, blobIds: async () => others };
}

async function triageFile(terminal: Terminal, path: string, options: Flags) {
  if (options.apply)
    throw new InputError(
      `--apply needs an issue on GitHub, as owner/name#N or its address. ${path} is a file.`,
    );
  const loaded = await readItemFile(terminal, path);
  const [offline, remote] = await Promise.all([
    openOffline(terminal, options),
    repositoryOfRemote(terminal, options.repo),
  ]);
  const { chosen } = offline;
  const server = (terminal.env['GITHUB_SERVER_URL'] || 'https://github.com').replace(/\/$/, '');
  // The clone may be a fork, and then the file knows better where the issue is.
  const repository = remote && (loaded.repository ?? remote);
  const subject = repository
    ? subjectOf(loaded, repository, `${server}/${repository}`)
    : subjectOf(
        loaded,
        `local/${folderName(chosen.gitDirectory, resolve(terminal.cwd, options.repo ?? '.'))}`,
      );
  const checkout = () => withoutReport(chosen, resolve(realpathSync(terminal.cwd), path));
  return preview((insist) =>
    runOffline(
      { ...(insist ? withJobOn(offline, 'triage') : offline), checkout },
      {
        job: 'triage',
        conversation: subject.conversation,
        force: insist || options.force,
        decide: (tools) => decideTriage(subject, tools, { readProject: () => projectInCheckout(chosen) }),
      },
    ),
  );
}

export async function runTriage(terminal: Terminal, item: string, options: Flags): Promise<void> {
  const reference = parseItemReference(item);
  const output = reference
    ? await runItemJob(terminal, 'triage', StoredTriageSchema, reference, options)
    : await triageFile(terminal, item, options);
  const { plan, usage, withheld } = output;
  const { result, state, effects, summary } = plan;
  if (!result) {
    if (options.json) return printJson(terminal, { skipped: summary, effects, usage: NO_USAGE });
    return print(terminal.stdout, `Not judged. ${summary}`);
  }
  if (options.json) printJson(terminal, { ...result, state, effects, skipped: withheld?.reason, usage });
  else print(terminal.stdout, ...describeTriage(result, output, options.apply ?? false));
}
