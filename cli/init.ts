import { readdir } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { auditCodeOwners } from '../shared/config/audit.ts';
import { findConfigFile, parseFiles } from '../shared/config/load.ts';
import { filesInFolder } from '../shared/config/local-files.ts';
import { formatProblem } from '../shared/config/problems.ts';
import { parseIssueForm, proposalText, propose, type IssueForm } from '../shared/config/propose.ts';
import { CONFIG_PATH } from '../shared/config/schema.ts';
import { InputError } from '../shared/core/errors.ts';
import { readLabelNames } from '../shared/github/reads.ts';
import { isTemplatePath, TEMPLATE_FOLDER } from '../shared/jobs/triage/templates.ts';
import { configJsonSchemaText } from './config/schema.ts';
import { askGitHub, NO_REMOTE, readCodeowners } from './config/surroundings.ts';
import { print } from './output.ts';
import type { Terminal, Flags } from './terminal.ts';
import { workTreeRoot, writeTextFile } from './work-tree.ts';

const SCHEMA_FILE = 'repokeeper.schema.json';

async function readForms(root: string): Promise<IssueForm[]> {
  const forms = [];
  for (const name of await readdir(join(root, TEMPLATE_FOLDER)).catch(() => [])) {
    const path = `${TEMPLATE_FOLDER}/${name}`;
    const content = isTemplatePath(path) && (await filesInFolder(root)(path));
    if (content && 'text' in content) forms.push(parseIssueForm(name, content.text));
  }
  return forms;
}

async function draft(terminal: Terminal, root: string): Promise<{ text: string; notes: string[] }> {
  const [forms, codeowners, { answer, failure }] = await Promise.all([
    readForms(root),
    readCodeowners(root),
    askGitHub(terminal, root, async (github, shared) => ({ shared, labels: await readLabelNames(github) })),
  ]);
  const shared = answer?.shared;
  // What the owner has chosen for all its repositories is not overridden by a guess.
  const taken = parseFiles({ shared }).settings.map(({ key }) => key);
  const proposals = propose({ labels: answer?.labels, forms, codeowners: codeowners?.text ?? '' });
  const text = proposalText(proposals.filter(({ key }) => !taken.includes(key)));
  const { settings } = parseFiles({ shared, own: { text, path: CONFIG_PATH } });
  const notes = auditCodeOwners(settings, codeowners).map(formatProblem);
  if (shared) notes.push(`Options that ${shared.path} sets were left to it.`);
  const advice =
    failure === NO_REMOTE || terminal.env['GITHUB_TOKEN']
      ? ''
      : ' For a private repository, set GITHUB_TOKEN.';
  if (failure) notes.push(`Only the labels in the issue forms were seen. ${failure}${advice}`);
  return { text, notes };
}

export async function init(terminal: Terminal, options: Flags & { schema?: boolean }) {
  const root = workTreeRoot(resolve(terminal.cwd, options.repo ?? '.'));
  const existing = await findConfigFile(filesInFolder(root));
  // A new .yml would hide an existing .yaml.
  const path = join(root, existing?.path ?? CONFIG_PATH);
  if (existing && !options.force) throw new InputError(`${path} exists already. Pass --force to replace it.`);
  const { text, notes } = await draft(terminal, root);
  await writeTextFile(
    path,
    options.schema ? `# yaml-language-server: $schema=./${SCHEMA_FILE}\n${text}` : text,
  );
  if (options.schema) await writeTextFile(join(dirname(path), SCHEMA_FILE), configJsonSchemaText());
  for (const note of notes) print(terminal.stderr, note);
  print(
    terminal.stdout,
    text,
    `Wrote ${path}. Read it over: it takes effect once it is on the default branch.`,
  );
}
