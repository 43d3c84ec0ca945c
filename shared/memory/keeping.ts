/** Proposing, keeping, forgetting and listing rules. The caller checks that the sender has write access. */
import * as v from 'valibot';
import { saidBefore, type Comment } from '../answering/comments.ts';
import { CONFIG_PATH, MAX_RULE_CHARACTERS, MAX_RULES, RuleSchema } from '../config/schema.ts';
import { marker } from '../core/marker.ts';
import { readMemory, type Memory, type MemoryChange } from '../core/memory.ts';
import type { Item } from '../core/subject.ts';
import { dayOf } from '../core/time.ts';
import { yaml } from '../core/yaml.ts';
import { codeBlock, codeSpan, safeLine, paragraphs, folded } from '../github/safe-markdown.ts';
import type { ReadContext } from '../job.ts';
import { markdownLines } from '../text/markdown.ts';
import { cleanText } from '../text/visible.ts';
import { ruleId, type Rule } from './rules.ts';

export interface Keeping {
  item: Item;
  memory: Memory;
  /** The rules in the configuration. */
  committed: Rule[];
  /** Those are never quoted, since the shared file may be private. */
  hasSharedRules?: boolean;
  /** False in a workflow, whose store ends with the run. */
  isStoreKept: boolean;
}

/** With no `change`, nothing was kept or forgotten, and `reply` says why. */
export interface MemoryAnswer {
  reply: string;
  change?: MemoryChange;
}

const PROPOSAL_KEY = 'rule-proposal';
const LISTED_REJECTIONS = 30;
const USAGE = `Write the rule after the command, in at most ${MAX_RULE_CHARACTERS} characters, as in \`/repokeeper remember for test/**: Do not ask for error handling.\``;
const SCOPE = /^for ((?:[^\s,:]+, ?)*[^\s,:]+): /i;

export async function readKeeping(context: ReadContext): Promise<Keeping> {
  const { store, github, config, isStoreKept } = context;
  const { hasSharedRules } = config;
  const [item, memory] = await Promise.all([context.item(), readMemory(store, github.id)]);
  return { item, memory, committed: hasSharedRules ? [] : config.rules, hasSharedRules, isStoreKept };
}

/** Who said it, where and when. */
export function originOf({ id, threadId, actor, atMs }: Comment, { url }: Item) {
  return { by: actor.login, url: `${url}#${threadId ? 'discussion_r' : 'issuecomment-'}${id}`, atMs };
}

/** `for src/**, docs/: …` names paths. `for example: …` does not. */
export function parseRule(written: string): Rule | undefined {
  const text = cleanText(written).replace(/\s+/g, ' ').trim();
  const [scope = '', list = ''] = SCOPE.exec(text) ?? [];
  const globs = list.match(/(?:\{[^}]*\}|[^\s,])+/g) ?? [];
  const arePaths = globs.every((glob) => /[/*.`]/.test(glob));
  const parsed = v.safeParse(
    RuleSchema,
    arePaths
      ? { rule: text.slice(scope.length), paths: globs.map((glob) => glob.replaceAll('`', '')) }
      : { rule: text },
  );
  return parsed.success ? parsed.output : undefined;
}

function asConfiguration(rules: Rule[]): string {
  // A longer list would make the file invalid. The rest stay remembered.
  const entries = rules
    .slice(0, MAX_RULES)
    .map(({ rule, paths }) => ({ rule, ...(paths.length > 0 && { paths }) }));
  return codeBlock(yaml().stringify({ rules: entries }, { lineWidth: 0 }).trimEnd(), 'yaml');
}

function describe({ rule, paths }: Rule): string {
  const scope = paths.length > 0 ? `For ${paths.map(codeSpan).join(', ')}: ` : '';
  return scope + safeLine(rule, 2 * MAX_RULE_CHARACTERS);
}

/** The code block is what gets kept, so a maintainer agrees to exactly what they read. */
export function proposal(written: string): string | undefined {
  const parsed = parseRule(written);
  return (
    parsed &&
    paragraphs(
      'Shall I keep this as a rule for later reviews? Reply yes, or `/repokeeper remember`.',
      codeBlock(cleanText(written).replace(/\s+/g, ' ').trim()),
      marker(PROPOSAL_KEY),
    )
  );
}

/** What a workflow says in place of keeping or proposing a rule. */
export function whatToCommit(written: string): string | undefined {
  const rule = parseRule(written);
  const why = `Repokeeper runs in a workflow here, and remembers nothing between runs. To keep this rule, add it to \`${CONFIG_PATH}\`:`;
  return rule && paragraphs(why, asConfiguration([rule]));
}

/** The rule that we last proposed in that place. */
export function proposalBefore(comment: Comment, comments: Comment[]): string | undefined {
  const ours = saidBefore(comment, comments).findLast(({ markers }) => markers.includes(PROPOSAL_KEY));
  return ours && markdownLines(ours.body).find(({ kind }) => kind === 'code')?.text;
}

export function remember(written: string, comment: Comment, keeping: Keeping): MemoryAnswer {
  const { item, memory, isStoreKept } = keeping;
  const rule = parseRule(written);
  if (!rule || !isStoreKept) return { reply: whatToCommit(written) ?? USAGE };
  const id = ruleId(rule);
  if (memory.rules.filter((kept) => kept.id !== id).length >= MAX_RULES)
    return {
      reply: `Not kept: ${MAX_RULES} rules is the limit. \`/repokeeper rules\` lists them, and \`/repokeeper forget ID\` drops one.`,
    };
  return {
    reply: paragraphs(
      `Kept as rule \`${id}\`. \`/repokeeper forget ${id}\` drops it.`,
      `> ${describe(rule)}`,
    ),
    change: { rule: { ...rule, id, ...originOf(comment, item) } },
  };
}

export function forget(written: string, { memory, committed }: Keeping): MemoryAnswer {
  const id = /\b[\da-f]{6}\b/.exec(written)?.[0];
  const isKept = [...memory.rules, ...memory.rejected].some((kept) => kept.id === id);
  const inFile =
    committed.some((rule) => ruleId(rule) === id) &&
    `\`${id}\` is in \`${CONFIG_PATH}\`, and holds until it is removed there.`;
  if (isKept) return { reply: inFile || `Forgot \`${id}\`.`, change: { forget: id } };
  return { reply: inFile || 'Nothing is remembered under that id. `/repokeeper rules` lists the ids.' };
}

export function listRules({
  memory: { rules, rejected },
  committed,
  hasSharedRules,
  isStoreKept,
}: Keeping): string {
  const origin = ({ by, url, atMs }: Memory['rules' | 'rejected'][number]) =>
    `(${codeSpan(by)}, [${dayOf(atMs)}](${url}))`;
  const remembered = rules.filter(({ id }) => !committed.some((rule) => ruleId(rule) === id));
  const lines = [
    ...committed.map((rule) => `- \`${ruleId(rule)}\` ${describe(rule)} (\`${CONFIG_PATH}\`)`),
    ...remembered.map((rule) => `- \`${rule.id}\` ${describe(rule)} ${origin(rule)}`),
  ];
  const findings = rejected
    .slice(-LISTED_REJECTIONS)
    .map(
      (one) =>
        `- \`${one.id}\` ${codeSpan(one.file.slice(-200))} ${safeLine(one.message, 200)} ${origin(one)}`,
    );
  return paragraphs(
    lines.join('\n') || 'This repository has no rules yet. `/repokeeper remember …` adds one.',
    hasSharedRules &&
      `The rules in the owner's shared configuration hold too, until \`${CONFIG_PATH}\` sets \`rules\`.`,
    !isStoreKept && `Repokeeper runs in a workflow here, so only the rules in \`${CONFIG_PATH}\` count.`,
    remembered.length > 0 &&
      folded(`To commit them, put this in ${CONFIG_PATH}`, asConfiguration([...committed, ...remembered])),
    findings.length > 0 &&
      folded(`Rejected findings (the latest ${findings.length} of ${rejected.length})`, findings.join('\n')),
  );
}
