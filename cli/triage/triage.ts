import { realpathSync } from 'node:fs';
import { basename, dirname, relative, resolve, sep } from 'node:path';
import { admitListed, mayWrite } from '../../shared/admit.ts';
import type { Checkout } from '../../shared/code/checkout.ts';
import { InputError } from '../../shared/core/errors.ts';
import { NO_USAGE } from '../../shared/core/usage.ts';
import { isSkip, type Skip } from '../../shared/job.ts';
import { JOBS } from '../../shared/jobs/table.ts';
import { decideTriage } from '../../shared/jobs/triage/decide.ts';
import { projectInCheckout } from '../../shared/jobs/triage/project.ts';
import type { TriageResult } from '../../shared/jobs/triage/result.ts';
import { SHADOW_MODE, withhold, type JobOutput } from '../effects.ts';
import { readItemFile } from '../item-file.ts';
import { parseItemReference } from '../item-reference.ts';
import { repositoryOfRemote, type RepoOptions } from '../local-checkout.ts';
import { localTools } from '../local-tools.ts';
import { print, printJson } from '../output.ts';
import type { Terminal } from '../terminal.ts';
import { describeTriage } from './describe.ts';
import { subjectOf } from './subject.ts';

export interface TriageOptions extends RepoOptions {
  apply?: boolean;
  force?: boolean;
  json?: boolean;
}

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

async function triageFile(
  terminal: Terminal,
  path: string,
  options: TriageOptions,
): Promise<JobOutput<TriageResult>> {
  if (options.apply) {
    throw new InputError(
      `--apply needs an issue on GitHub, as owner/name#N or its address. ${path} is a file.`,
    );
  }
  const loaded = await readItemFile(terminal, path);
  const [tools, remote] = await Promise.all([
    localTools(terminal, options),
    repositoryOfRemote(terminal, options.repo),
  ]);
  const head = await tools.checkout();
  const { gitDirectory } = head;
  const server = (terminal.env['GITHUB_SERVER_URL'] || 'https://github.com').replace(/\/$/, '');
  // The clone may be a fork, and then the file knows better where the issue is.
  const repository = remote && (loaded.repository ?? remote);
  const subject = repository
    ? subjectOf(loaded, repository, `${server}/${repository}`)
    : subjectOf(loaded, `local/${folderName(gitDirectory, resolve(terminal.cwd, options.repo ?? '.'))}`);
  const checkout = () => withoutReport(head, resolve(realpathSync(terminal.cwd), path));
  const plan = await decideTriage(
    subject,
    { ...tools, checkout },
    { readProject: () => projectInCheckout(head) },
  );
  const output = { plan, usage: tools.model?.usage() ?? NO_USAGE, changes: [] };
  const { config } = tools;
  const candidate = {
    item: subject.conversation.item,
    record: undefined,
    config,
    forced: options.force ?? false,
  };
  const admission = admitListed(JOBS, 'triage', candidate);
  if (isSkip(admission)) return withhold(output, admission.skip);
  return mayWrite(config) ? output : withhold(output, SHADOW_MODE);
}

export async function runTriage(terminal: Terminal, item: string, options: TriageOptions): Promise<void> {
  const reference = parseItemReference(item);
  const output: JobOutput<TriageResult> | Skip = reference
    ? await (await import('../run-job.ts')).runItemJob(terminal, 'triage', reference, options)
    : await triageFile(terminal, item, options);

  if ('skip' in output || !output.plan.result) {
    const reason = 'skip' in output ? output.skip : output.plan.summary;
    const effects = 'skip' in output ? [] : output.plan.effects;
    if (options.json) return printJson(terminal, { skipped: reason, effects, usage: NO_USAGE });
    return print(terminal.stdout, `Not judged. ${reason}`);
  }
  const { plan, usage, withheld } = output;
  if (options.json) {
    return printJson(terminal, {
      ...plan.result,
      state: plan.state,
      effects: plan.effects,
      skipped: withheld?.reason,
      usage,
    });
  }
  print(terminal.stdout, ...describeTriage(output.plan.result, output, options.apply ?? false));
}
