/** Proposes a configuration from what a repository already has. It holds only what differs from the defaults. */
import * as v from 'valibot';
import { ownerRules, type OwnerRule } from '../code/codeowners.ts';
import { hasName } from '../core/subject.ts';
import { yaml } from '../core/yaml.ts';
import { adoptLabels, wordsOf } from './labels.ts';
import { nested } from './load.ts';
import type { Setting } from './parse.ts';
import { DEFAULT_CONFIG, type Config } from './schema.ts';

export interface IssueForm {
  /** Its file name and its title in the chooser. */
  name: string;
  /** What it puts on a new issue. */
  labels: string[];
}

export interface RepositoryFacts {
  /** Undefined if GitHub could not be asked. */
  labels: string[] | undefined;
  forms: IssueForm[];
  codeowners: string;
}

export interface Proposal extends Pick<Setting, 'key' | 'value'> {
  /** Written above it. Proposals in a row may share one. */
  reason: string;
}

/** The kinds of label that can be judged from a report. Status and release labels are people's to set. */
const GROUP =
  /^[^\p{L}\p{N}]*(?:(area|component|comp|module|package|pkg|scope|topic|team|sig|platform|os|priority|prio|severity)[^\p{L}\p{N}]+|(a|o|p)-)(?=\S)/iu;
const GROUPS_WITH_OWNERS = /^(area|component|comp|module|package|pkg|scope|topic|team|sig|a)$/i;
const PRIORITY = /^p\d\b/i;
const UNTRIAGED =
  /^((status|state|s) )?((needs?|awaiting|pending|to be|to) triaged?|triage( needed| me| required)?|untriaged|unconfirmed|new)$/;
const FORM_KINDS = {
  bug: /\b(bug|defect|crash)\b/,
  feature: /\b(feature|enhancement)\b/,
  question: /\b(question|support)\b/,
};
const MAX_TEAMS = 50;

/** GitHub takes a list, or names separated by commas. */
const FormSchema = v.object({
  name: v.fallback(v.string(), ''),
  labels: v.fallback(v.union([v.array(v.string()), v.string()]), []),
});

/** A YAML form, or a Markdown template with front matter. One that GitHub would refuse has no labels. */
export function parseIssueForm(fileName: string, text: string): IssueForm {
  const header = fileName.endsWith('.md') ? (/^---\r?\n([^]*?)\r?\n---/.exec(text)?.[1] ?? '') : text;
  try {
    const { name, labels } = v.parse(FormSchema, yaml().parse(header, { logLevel: 'error' }));
    const names = typeof labels === 'string' ? labels.split(',') : labels;
    return { name: `${fileName} ${name}`, labels: names.map((label) => label.trim()).filter(Boolean) };
  } catch {
    return { name: fileName, labels: [] };
  }
}

const isUntriaged = (label: string) => UNTRIAGED.test(wordsOf(label));

/** The one label that the forms of a kind all set, and no other form does. */
function labelOfForms(forms: IssueForm[], kind: RegExp): string | undefined {
  const ofKind = forms.filter(({ name }) => kind.test(wordsOf(name)));
  const own = (ofKind[0]?.labels ?? []).filter(
    (label) =>
      !isUntriaged(label) &&
      !GROUP.test(label) &&
      forms.every((form) => hasName(form.labels, label) === ofKind.includes(form)),
  );
  return own.length === 1 ? own[0] : undefined;
}

function labelMapping(labels: string[], forms: IssueForm[]): Proposal[] {
  const adopted = adoptLabels(DEFAULT_CONFIG, labels).labels;
  for (const key of Object.keys(FORM_KINDS) as (keyof typeof FORM_KINDS)[])
    adopted[key] = labelOfForms(forms, FORM_KINDS[key]) ?? adopted[key];
  return (Object.entries(adopted) as [keyof Config['labels'], string][])
    .filter(([key, label]) => !hasName([DEFAULT_CONFIG.labels[key]], label))
    .map(([key, value]) => ({
      key: `labels.${key}`,
      value,
      reason: "This repository's names for Repokeeper's labels.",
    }));
}

/** A glob for each group that has labels to choose between. */
function allowList(labels: string[]): string[] {
  const globs = labels.flatMap((label) => {
    const prefix = GROUP.exec(label)?.[0].toLowerCase();
    if (prefix) return `${prefix.replace(/^!|[*?\\{]/g, '\\$&')}*`;
    return PRIORITY.test(label) ? 'p[0-9]*' : [];
  });
  return [...new Set(globs.filter((glob, at) => globs.indexOf(glob) < at))].sort();
}

/** An area label belongs to the rules that end in a folder of its name, or name a team of its name. */
function teamsOf(labels: string[], rules: OwnerRule[]) {
  const lastName = (path: string) => wordsOf(path.split('/').findLast((name) => /^[^*]+$/.test(name)) ?? '');
  const named = rules.map(({ pattern, unassignable }) => ({
    pattern,
    names: [pattern, ...unassignable].map(lastName),
  }));
  return labels
    .flatMap((label) => {
      const [prefix = '', word, letter] = GROUP.exec(label) ?? [];
      if (!GROUPS_WITH_OWNERS.test(word ?? letter ?? '')) return [];
      const area = wordsOf(label.slice(prefix.length));
      const paths = named.filter(({ names }) => names.includes(area)).map(({ pattern }) => pattern);
      return paths.length > 0 ? { label, paths } : [];
    })
    .slice(0, MAX_TEAMS);
}

export function propose({ labels: onGitHub, forms: written, codeowners }: RepositoryFacts): Proposal[] {
  // A form may name a label that does not exist, and GitHub then leaves it off.
  const forms = written.map(({ name, labels }) => ({
    name,
    labels: labels.filter((label) => label.length <= 50 && (!onGitHub || hasName(onGitHub, label))),
  }));
  const formLabels = [...new Set(forms.flatMap(({ labels }) => labels))];
  const labels = onGitHub ?? formLabels;
  // A rule for every file says nothing about areas.
  const rules = ownerRules(codeowners)
    .filter(({ pattern }) => /[^*/]/.test(pattern))
    .toReversed();
  const triage = [
    {
      key: 'triage.allowedLabels',
      value: allowList(labels),
      reason: 'The model may apply these. Take out any that start automation.',
    },
    {
      key: 'triage.needsTriageLabel',
      value: formLabels.find(isUntriaged),
      reason: 'The issue forms set this label. It comes off when an issue is accepted.',
    },
    {
      key: 'triage.assignCodeOwners',
      value: rules.some(({ people }) => people.length > 0),
      reason: 'Assigns an issue to an owner of the file that has the fault.',
    },
    {
      key: 'triage.teams',
      value: teamsOf(labels, rules),
      reason: 'From CODEOWNERS. An issue whose cause is in these paths gets the label.',
    },
  ];
  return [
    ...labelMapping(labels, forms),
    ...triage.filter(({ value }) => (Array.isArray(value) ? value.length > 0 : value)),
  ];
}

const HEADING = `# Repokeeper reads this file from the default branch. What it leaves out keeps its default.
# \`repokeeper config check\` tests it, and \`repokeeper config schema\` lists every option.

# To try Repokeeper without letting it write to GitHub:
#mode: shadow
`;

export function proposalText(proposals: Proposal[]): string {
  if (proposals.length === 0) return HEADING;
  const { Document, isScalar, visit } = yaml();
  const document = new Document(nested(proposals), { aliasDuplicateObjects: false });
  const unexplained = proposals.filter(({ reason }, at) => reason !== proposals[at - 1]?.reason);
  visit(document, {
    Seq(_, list) {
      list.flow = list.items.every(isScalar);
    },
    // Pairs are visited in the order of the proposals.
    Scalar(role, name) {
      if (role === 'key' && unexplained[0]?.key.endsWith(`.${String(name.value)}`))
        name.commentBefore = ` ${unexplained.shift()?.reason}`;
    },
  });
  return `${HEADING}\n${document.toString({ singleQuote: true, flowCollectionPadding: false, lineWidth: 110 })}`;
}
