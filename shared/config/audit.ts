/** Compares what a configuration names with what the repository has. */
import { ownerRules } from '../code/codeowners.ts';
import { mapConcurrently } from '../core/concurrency.ts';
import { hasName } from '../core/subject.ts';
import { globMatcher } from '../text/globs.ts';
import { labelMatcher, similarLabel } from './labels.ts';
import type { Setting } from './parse.ts';
import type { ConfigProblem } from './problems.ts';

export interface Remark extends ConfigProblem {
  /** Repokeeper stops for it. Anything else only has no effect. */
  isFatal?: boolean;
}

export interface CodeownersFile {
  path: string;
  text: string;
}

export interface People {
  exists(login: string): Promise<boolean>;
  canBeAssigned(login: string): Promise<boolean>;
}

const PROTECTING_LABELS = /^ignore\.labels$|\.exempt(\.l|L)abels$/;
const EXPECTED_LABELS = /\.(only|anyOf)Labels$|^triage\.needsTriageLabel$|^labels\.bug$/;
const CREATED_LABELS = /^labels\.|^triage\.teams\.label$|^stale\.closedLabel$/;
const PATHS = /[.](ignoreP|p)aths$/;
const ASSIGNEES = /^triage\.teams\.assignees$/;
const LOGINS = /\.(authors|assignees)$/;
const LOOKUPS_AT_ONCE = 4;

function stringsIn(settings: Setting[], ...keys: RegExp[]) {
  return settings.flatMap(({ file, strings }) =>
    strings.filter(({ key }) => keys.some((one) => one.test(key))).map((one) => ({ ...one, file })),
  );
}

function remark(named: ReturnType<typeof stringsIn>[number], fault: string): Remark {
  return { file: named.file, line: named.line, message: `${named.key} has "${named.text}", ${fault}.` };
}

const allowedLabelsIn = (settings: Setting[]) => stringsIn(settings, /^triage\.allowedLabels$/);
const labelsIn = (settings: Setting[]) =>
  stringsIn(settings, PROTECTING_LABELS, EXPECTED_LABELS, CREATED_LABELS);

export const namesLabels = (settings: Setting[]) =>
  labelsIn(settings).length + allowedLabelsIn(settings).length > 0;

export function auditLabels(settings: Setting[], existing: string[]): Remark[] {
  const named = labelsIn(settings);
  const absent = named
    .filter(({ text }) => !hasName(existing, text))
    .map((label) => {
      const listed = named.filter(({ key }) => key === label.key).map(({ text }) => text);
      const meant = similarLabel(
        label.text,
        existing.filter((name) => !hasName(listed, name)),
      );
      // The stale job stops for a near miss too: it would close what the label was meant to protect.
      if (meant)
        return {
          ...remark(label, `but the repository's label is "${meant}"`),
          isFatal: PROTECTING_LABELS.test(label.key),
        };
      const isCreated = CREATED_LABELS.test(label.key) && !EXPECTED_LABELS.test(label.key);
      return remark(
        label,
        `which is not a label of this repository${isCreated ? ', and will be created' : ''}`,
      );
    });
  const idle = allowedLabelsIn(settings).filter(
    ({ text }) => !existing.some(labelMatcher([text.replace(/^!/, '')])),
  );
  return [...absent, ...idle.map((glob) => remark(glob, 'which matches no label of this repository'))];
}

export const namesPaths = (settings: Setting[]) => stringsIn(settings, PATHS).length > 0;

export function auditPaths(settings: Setting[], paths: string[]): Remark[] {
  return stringsIn(settings, PATHS)
    .filter(({ text }) => !paths.some(globMatcher([text.replace(/^!/, '')])))
    .map((glob) => remark(glob, 'which matches no file of this repository'));
}

/** Each owner once, with the first line that names it. None unless code owners are assigned. */
function codeOwnersIn(
  settings: Setting[],
  codeowners: CodeownersFile | undefined,
  kind: 'people' | 'unassignable',
) {
  if (!codeowners || !settings.some(({ key, value }) => key === 'triage.assignCodeOwners' && value === true))
    return [];
  const mentions = codeowners.text
    .split('\n')
    .flatMap((line, index) =>
      ownerRules(line).flatMap((rule) =>
        rule[kind].map((text) => ({ key: 'CODEOWNERS', text, file: codeowners.path, line: index + 1 })),
      ),
    );
  return [...new Map(mentions.toReversed().map((one) => [one.text, one])).values()].toReversed();
}

export function auditCodeOwners(settings: Setting[], codeowners: CodeownersFile | undefined): Remark[] {
  return codeOwnersIn(settings, codeowners, 'unassignable').map((owner) =>
    remark(owner, 'but only a login can be assigned an issue. List the people in triage.teams'),
  );
}

function loginsIn(settings: Setting[], codeowners: CodeownersFile | undefined) {
  const listed = stringsIn(settings, LOGINS).filter(
    ({ key, text }) => text !== '*' || key !== 'stale.exempt.assignees',
  );
  return [...listed, ...codeOwnersIn(settings, codeowners, 'people')];
}

export const namesPeople = (settings: Setting[], codeowners: CodeownersFile | undefined) =>
  loginsIn(settings, codeowners).length > 0;

/** One request for each login. */
export async function auditPeople(
  settings: Setting[],
  codeowners: CodeownersFile | undefined,
  people: People,
): Promise<Remark[]> {
  const remarks = await mapConcurrently(loginsIn(settings, codeowners), LOOKUPS_AT_ONCE, async (login) => {
    if (ASSIGNEES.test(login.key) || login.key === 'CODEOWNERS')
      return (await people.canBeAssigned(login.text))
        ? []
        : remark(login, 'who cannot be assigned issues here');
    return (await people.exists(login.text)) ? [] : remark(login, 'which is not a login on GitHub');
  });
  return remarks.flat();
}
