import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { packagePath } from '../../infra/package-files.ts';
import { neededTriggers, policyCommand, WORKFLOW_PATH, workflowText } from '../../infra/workflow/template.ts';
import { runGit } from '../../shared/code/git.ts';
import { InputError } from '../../shared/core/errors.ts';
import { JOBS } from '../../shared/jobs/table.ts';
import { openLocalCheckout } from '../local-checkout.ts';
import { repositoryOfRemote } from '../remote.ts';
import { print } from '../output.ts';
import type { Terminal, Flags } from '../terminal.ts';
import { workTreeRoot, writeTextFile } from '../work-tree.ts';

type WorkflowOptions = Flags & { workflow?: string | true };

/** Where this copy of Repokeeper was cloned from, at its commit. */
async function ownAddress(terminal: Terminal, clone: string): Promise<string | undefined> {
  const repository = existsSync(join(clone, '.git')) && (await repositoryOfRemote(terminal, clone));
  if (!repository) return undefined;
  const { commit, gitDirectory } = await openLocalCheckout(terminal, { repo: clone });
  const pushed = await runGit(gitDirectory, [
    'for-each-ref',
    '--contains',
    commit,
    'refs/remotes',
    'refs/tags',
  ]);
  if (pushed.length === 0)
    throw new InputError(
      `Repokeeper's commit ${commit} is not on GitHub. Push it, or pass --workflow OWNER/NAME@REF.`,
    );
  return `${repository}@${commit}`;
}

export async function initWorkflow(
  terminal: Terminal,
  { workflow, repo = '.', force }: WorkflowOptions,
  ownFolder = packagePath(),
) {
  const action = workflow === true ? await ownAddress(terminal, ownFolder) : workflow;
  if (!action || !/^[\w-]+\/[\w.-]+@[\w./-]+$/.test(action))
    throw new InputError(
      "Name Repokeeper's repository on GitHub and a commit or tag: --workflow OWNER/NAME@REF.",
    );
  const path = join(workTreeRoot(resolve(terminal.cwd, repo)), WORKFLOW_PATH);
  if (!force && existsSync(path)) throw new InputError(`${path} exists already. Pass --force to replace it.`);
  await writeTextFile(path, workflowText(JOBS, action));
  const triggers = [...Object.keys(neededTriggers(JOBS)), 'schedule', 'workflow_dispatch'];
  print(
    terminal.stdout,
    `Wrote ${path}. It takes effect once it is on the default branch.`,
    '\nGive it a model:\n  gh secret set GEMINI_API_KEY',
    '\nIn a public repository, GitHub blocks pull_request_target until an admin allows it:',
    `  ${policyCommand('{owner}/{repo}', WORKFLOW_PATH, triggers)}`,
  );
}
