import { dirname, join, relative, resolve } from 'node:path';
import {
  auditCodeOwners,
  auditLabels,
  auditPaths,
  auditPeople,
  namesLabels,
  namesPaths,
  namesPeople,
  type Remark,
} from '../../shared/config/audit.ts';
import { findConfigFile, parseFiles } from '../../shared/config/load.ts';
import { filesInFolder } from '../../shared/config/local-files.ts';
import type { ConfigFile, Setting } from '../../shared/config/parse.ts';
import { formatProblem } from '../../shared/config/problems.ts';
import { CONFIG_PATH } from '../../shared/config/schema.ts';
import { readShadowSwitch } from '../../shared/config/settings.ts';
import { InputError } from '../../shared/core/errors.ts';
import { oneLine } from '../../shared/format.ts';
import { readLabelNames, peopleOnGitHub } from '../../shared/github/reads.ts';
import type { Repository } from '../../shared/github/repository.ts';
import { EXIT } from '../failure.ts';
import { openLocalCheckout } from '../local-checkout.ts';
import { print, printJson, table } from '../output.ts';
import type { Terminal, Flags } from '../terminal.ts';
import { workTreeRoot } from '../work-tree.ts';
import { namedConfigFile } from './file.ts';
import { askGitHub, NO_REMOTE, readCodeowners } from './surroundings.ts';

const SWITCH = { key: 'mode', value: 'shadow', source: 'REPOKEEPER_SHADOW' };

async function workTreeFile({ cwd }: Terminal, root: string): Promise<ConfigFile | undefined> {
  const found = await findConfigFile(filesInFolder(root));
  return found && { ...found, path: relative(cwd, join(root, found.path)) };
}

/** Only the repository's own globs: a shared one is often meant for other repositories. */
async function checkPaths(terminal: Terminal, root: string, own: Setting[]): Promise<Remark[]> {
  if (!namesPaths(own)) return [];
  const checkout = await openLocalCheckout(terminal, { repo: root }).catch(() => undefined);
  return checkout ? auditPaths(own, [...(await checkout.blobIds()).keys()]) : [];
}

async function examine(terminal: Terminal, root: string, own: ConfigFile | undefined, offline = false) {
  const codeowners = await readCodeowners(root);
  const notes: string[] = [];
  async function compare(github: Repository, shared: ConfigFile | undefined) {
    const { settings } = parseFiles({ own, shared });
    if (shared?.isPrivate)
      notes.push(
        `${shared.path} is private. The App must be installed on that repository, and a workflow's token cannot read it.`,
      );
    // Without a token GitHub allows 60 requests an hour.
    const hasToken = github.botLogin !== '';
    if (!hasToken && namesPeople(settings, codeowners))
      notes.push('Logins were not checked: set GITHUB_TOKEN.');
    const remarks = await Promise.all([
      namesLabels(settings) ? readLabelNames(github).then((names) => auditLabels(settings, names)) : [],
      hasToken ? auditPeople(settings, codeowners, peopleOnGitHub(github)) : [],
    ]);
    return { shared, remarks: remarks.flat() };
  }
  const { answer, failure } = offline ? {} : await askGitHub(terminal, root, compare);
  const { settings, problems } = parseFiles({ own, shared: answer?.shared });
  if (failure && (failure !== NO_REMOTE || namesLabels(settings) || namesPeople(settings, codeowners)))
    notes.push(`Labels and logins were not compared with GitHub, and no shared file was read. ${failure}`);
  const ownSettings = settings.filter(({ file }) => file === own?.path);
  const remarks = [
    ...(answer?.remarks ?? []),
    ...(await checkPaths(terminal, root, ownSettings)),
    ...auditCodeOwners(settings, codeowners),
  ];
  return {
    shared: answer?.shared,
    settings,
    problems: [...problems, ...remarks.flatMap(({ isFatal, ...problem }) => (isFatal ? problem : []))],
    warnings: [...remarks.filter(({ isFatal }) => !isFatal).map(formatProblem), ...notes],
  };
}

export async function checkConfig(
  terminal: Terminal,
  given: string | undefined,
  options: Flags & { offline?: boolean },
) {
  const named = given === undefined ? undefined : await namedConfigFile(terminal, given);
  const root = workTreeRoot(resolve(terminal.cwd, options.repo ?? dirname(given ?? '.')));
  const own = named ?? (await workTreeFile(terminal, root));
  const { shared, settings, problems, warnings } = await examine(terminal, root, own, options.offline);
  const file = (own ?? shared)?.path;
  if (!file) {
    const missing = `There is no ${join(root, CONFIG_PATH)}, so the defaults apply. \`repokeeper init\` writes one.`;
    throw new InputError([missing, ...warnings].join('\n'));
  }

  const valid = problems.length === 0;
  if (!valid) terminal.exitCode = EXIT.badInput;
  const written = settings.map(({ key, value, ...at }) => ({ key, value, source: `${at.file}:${at.line}` }));
  const inForce = readShadowSwitch(terminal.env)
    ? [SWITCH, ...written.filter(({ key }) => key !== 'mode')]
    : written;
  const values = valid ? inForce : [];
  if (options.json) return printJson(terminal, { file, valid, problems, warnings, values });
  for (const line of [...problems.map(formatProblem), ...warnings]) print(terminal.stderr, line);
  if (!valid) return;
  const rows = values.map(({ key, value, source }) => [
    `  ${key}`,
    oneLine(JSON.stringify(value), 50),
    source,
  ]);
  print(terminal.stdout, `${file} is valid.`, ...table(rows));
}
