import type { Checkout } from '../../code/checkout.ts';
import { findMergeBase, readCommitPatches, readGitDiff } from '../../code/diff-git.ts';
import { runGit } from '../../code/git.ts';
import { InputError } from '../../core/errors.ts';
import type { Tools } from '../../job.ts';
import { loadChangeSet } from './change-set.ts';
import { EMPTY_LEDGER } from '../../review-ledger.ts';
import type { ReviewRequest } from './review.ts';

export interface Range {
  base: string;
  head: string | Checkout;
  /** `base` is the merge base already, so no history is needed. */
  isMergeBase?: boolean;
  /** Left out, the commits' subjects stand in. */
  title?: string;
  body?: string;
}

export function rangeOf(base: Checkout, { gitDirectory, commit, signal }: Checkout) {
  return { gitDirectory, base: base.commit, head: commit, signal };
}

/** Two local commits as a pull request that nobody has reviewed yet. */
export async function requestForRange(tools: Tools, range: Range): Promise<ReviewRequest> {
  const [base, head] = await Promise.all([
    tools.checkout(range.base),
    typeof range.head === 'string' ? tools.checkout(range.head) : range.head,
  ]);
  const commits = rangeOf(base, head);
  const mergeBase = range.isMergeBase ? base.commit : await findMergeBase(commits);
  if (!mergeBase) {
    throw new InputError(
      `${range.base} and ${typeof range.head === 'string' ? range.head : 'HEAD'} share no history. In a shallow clone, run \`git fetch --unshallow\` first.`,
    );
  }
  const logArgs = ['log', '--reverse', '--no-merges', '-50', '--format=%s', `${mergeBase}..${head.commit}`];
  const [diffs, patches, subjects] = await Promise.all([
    readGitDiff({ ...commits, base: mergeBase }),
    readCommitPatches({ ...commits, base: mergeBase }),
    range.title === undefined && tools.model
      ? runGit(head.gitDirectory, logArgs, { signal: tools.signal })
      : '',
  ]);
  return {
    change: await loadChangeSet(head, diffs, tools.config.review.ignorePaths, patches),
    title: range.title ?? 'Commits:',
    description: range.body ?? subjects,
    specs: [],
    annotations: [],
    earlier: EMPTY_LEDGER,
  };
}
