/** What a likeness amounts to. These rules hold whatever the model says. */
import * as v from 'valibot';
import { sameName } from '../core/subject.ts';
import type { Verdict } from './confirm.ts';
import type { Entry, ItemKind } from './entry.ts';

/**
 * `duplicate`: the same as an open item. `regression`: the same as an issue that was fixed. `refiled`: the same
 * as one closed without a fix. `series`: the same author's other pull request. `similar`: by score alone.
 */
const RELATIONS = ['duplicate', 'regression', 'refiled', 'related', 'series', 'similar'] as const;
export type Relation = (typeof RELATIONS)[number];

/** One merge may have been a fix that did not hold. */
const SPENT_AFTER_MERGES = 2;

/** Who found it. */
export const EngineSchema = v.picklist(['model', 'evidence']);

export const MatchSchema = v.object({
  number: v.number(),
  title: v.string(),
  url: v.string(),
  relation: v.picklist(RELATIONS),
  reason: v.string(),
  engine: EngineSchema,
});
export type Match = v.InferOutput<typeof MatchSchema>;

export interface Finding extends Pick<Match, 'relation' | 'reason' | 'engine'> {
  entry: Entry;
}

/** Only these are worth a comment. */
export function isSameThing({ relation }: Pick<Match, 'relation'>): boolean {
  return relation === 'duplicate' || relation === 'regression' || relation === 'refiled';
}

export function isSameAuthor(query: Entry, other: Entry): boolean {
  // Every deleted account is shown as this one.
  return query.author !== 'ghost' && sameName(query.author, other.author);
}

function isBackport(query: Entry, other: Entry): boolean {
  return query.base !== undefined && other.base !== undefined && query.base !== other.base;
}

/**
 * An issue that merged pull requests have closed time and again is a template's example ("Fixes #123") or a list of
 * many tasks. Naming it says nothing about the work.
 */
export function withoutSpentClaims(query: Entry, earlier: Entry[]): Entry {
  const isSpent = (issue: number) =>
    earlier.filter(({ state, closes }) => state === 'fixed' && closes.includes(issue)).length >=
    SPENT_AFTER_MERGES;
  return { ...query, closes: query.closes.filter((issue) => !isSpent(issue)) };
}

/** What needs no judgement: the same patch, or someone else's claim to close the same issue. */
export function certainFinding(query: Entry, other: Entry): Finding | undefined {
  const patch = query.change?.patchDigest;
  // A summary from before the last push proves nothing about the patch as it is now.
  const isSamePatch =
    patch !== undefined && patch === other.change?.patchDigest && other.change.head === other.head;
  const shared = other.closes.filter((issue) => query.closes.includes(issue));
  if (!isSamePatch && (shared.length === 0 || isSameAuthor(query, other))) return undefined;

  const reason = [
    isSamePatch && 'Both make exactly the same change.',
    shared.length > 0 && `Both say they close ${shared.map((issue) => `#${issue}`).join(', ')}.`,
    isBackport(query, other) && 'They target different branches.',
  ];
  const relation = isBackport(query, other) ? 'related' : 'duplicate';
  return { entry: other, relation, reason: reason.filter(Boolean).join(' '), engine: 'evidence' };
}

export function relationByState({ state }: Pick<Entry, 'state'>): Relation {
  if (state === 'open') return 'duplicate';
  return state === 'fixed' ? 'regression' : 'refiled';
}

export function judgedFinding(query: Entry, { entry, verdict, reason }: Verdict): Finding {
  const closeOtherIssues =
    query.closes.length > 0 &&
    entry.closes.length > 0 &&
    !entry.closes.some((issue) => query.closes.includes(issue));
  const isSame = verdict === 'duplicate' && !closeOtherIssues && !isBackport(query, entry);
  return { entry, relation: isSame ? relationByState(entry) : 'related', reason, engine: 'model' };
}

export function toMatch({ entry, ...finding }: Finding, kind: ItemKind, repositoryUrl: string): Match {
  const { number, title } = entry;
  return {
    number,
    title,
    url: `${repositoryUrl}/${kind === 'pulls' ? 'pull' : 'issues'}/${number}`,
    ...finding,
  };
}
