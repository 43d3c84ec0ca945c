import { resolve } from 'node:path';
import * as v from 'valibot';
import type { Checkout } from '../../shared/code/checkout.ts';
import { InputError } from '../../shared/core/errors.ts';
import { groupBy } from '../../shared/core/lists.ts';
import { TIERS } from '../../shared/review-ledger.ts';
import { SEVERITIES } from '../../shared/severities.ts';
import { maskSecrets } from '../../shared/text/secrets.ts';
import { NO_USAGE, totalTokens, type Usage } from '../../shared/core/usage.ts';
import type { Skip } from '../../shared/job.ts';
import type { Severity } from '../../shared/jobs/review/finding.ts';
import { placeOf } from '../../shared/jobs/review/place.ts';
import { labelOf } from '../../shared/jobs/review/messages.ts';
import { toResult, type ReviewResult } from '../../shared/jobs/review/result.ts';
import { reviewChange } from '../../shared/jobs/review/review.ts';
import { EXIT } from '../failure.ts';
import { readItemFile } from '../item-file.ts';
import { parseItemReference, type ItemReference } from '../item-reference.ts';
import { openOffline } from '../local-tools.ts';
import { print, printJson } from '../output.ts';
import { runItemJob } from '../run-job.ts';
import type { Terminal, Flags } from '../terminal.ts';
import { requestForRange } from '../../shared/jobs/review/range.ts';
import { runBranchReview } from './branch.ts';
import { withUncommitted } from './uncommitted.ts';

export interface ReviewOptions extends Flags {
  base?: string;
  head?: string;
  uncommitted?: boolean;
  failOn?: Severity;
}

const CommentSchema = v.object({
  severity: v.picklist(SEVERITIES),
  tier: v.picklist(TIERS),
  file: v.string(),
  line: v.nullable(v.number()),
  side: v.string(),
  message: v.string(),
  confidence: v.optional(v.number()),
  suggestion: v.optional(v.string()),
  placement: v.string(),
});

/** What is printed of a result. A stored one may be that of an earlier release. */
export const PrintedSchema = v.object({
  review_comments: v.array(CommentSchema),
  summary: v.string(),
  look_first: v.optional(v.array(v.object({ file: v.string(), why: v.string() }))),
  event: v.string(),
  skipped: v.array(v.object({ file: v.string(), reason: v.string() })),
  complete: v.boolean(),
});

interface Outcome {
  result: v.InferOutput<typeof PrintedSchema>;
  usage: Usage;
  /** What was done on GitHub, in words. */
  closing?: string;
}

const MAX_FILES_FOR_A_REASON = 10;
const STILL_STAGED = 'A credential is gone from this file, but is still staged. Run `git add` on it again.';

async function reviewBranch(
  terminal: Terminal,
  path: string | undefined,
  options: ReviewOptions,
): Promise<Outcome> {
  const { repo, uncommitted, base = uncommitted ? 'HEAD' : undefined, head = 'HEAD' } = options;
  if (uncommitted && options.head !== undefined)
    throw new InputError('--uncommitted reviews the work tree, so it takes no --head.');
  if (base === undefined) {
    throw new InputError(
      'Name a pull request, as owner/name#N or its address, or pass --base to review a local branch.',
    );
  }
  if (options.apply)
    throw new InputError('--apply needs a pull request on GitHub, as owner/name#N or its address.');
  const described = path === undefined ? undefined : await readItemFile(terminal, path);
  // The base's configuration, so that a change cannot set the rules of its own review.
  const offline = await openOffline(terminal, { repo, rev: base });
  const range = { base, title: described?.title, body: described?.body };
  // The summary is worded for the public, so only this names the cause of a failed turn or checker.
  const warn = ({ error }: { error?: string }, message: string) =>
    print(terminal.stderr, maskSecrets(error ? `${message}: ${error}` : message));

  return runBranchReview(offline, async (tools) => {
    async function reviewAt(target: string | Checkout, staged?: string): Promise<ReviewResult> {
      const request = await requestForRange(tools, { ...range, head: target });
      const review = await reviewChange(request, { ...tools, log: { ...tools.log, warn } });
      for (const { finding } of review.fresh) {
        if (staged && finding.commit === staged) finding.message = STILL_STAGED;
      }
      const result = toResult(review, tools.config.review);
      const hint = uncommitted ? '' : ' Pass --uncommitted to review the work tree too.';
      if (review.fileCount === 0 && result.review_comments.length === 0)
        result.summary = `Nothing has changed since the merge base with ${base}.${hint}`;
      return result;
    }
    if (!uncommitted) return reviewAt(head);
    const directory = resolve(terminal.cwd, repo ?? '.');
    return withUncommitted(directory, await tools.checkout(head), ({ workTree, staged }) =>
      reviewAt(workTree, staged),
    );
  });
}

async function reviewPull(
  terminal: Terminal,
  reference: ItemReference,
  options: ReviewOptions,
): Promise<Outcome | Skip> {
  if (options.base !== undefined || options.head !== undefined || options.uncommitted) {
    throw new InputError(
      '--base, --head and --uncommitted are for a local branch. A pull request has its own.',
    );
  }
  const output = await runItemJob(terminal, 'review', PrintedSchema, reference, options);
  const { plan, usage, changes, withheld } = output;
  if (!plan.result) return { skip: plan.summary };
  const done = changes.map(({ type }) => type.replace('-', ' ')).join(', ') || 'nothing had to change';
  if (withheld)
    return { result: plan.result, usage, closing: `With --apply, nothing is posted. ${withheld.reason}` };
  const closing = options.apply ? `On GitHub: ${done}.` : 'This was a dry run. Pass --apply to post it.';
  return { result: plan.result, usage, closing };
}

function describeComment(comment: v.InferOutput<typeof CommentSchema>): string[] {
  const notes = [
    ...(comment.confidence === undefined ? [] : [`${Math.round(comment.confidence * 100)}% sure`]),
    ...(comment.side === 'LEFT' && comment.line ? ['removed line'] : []),
    ...(comment.placement === 'earlier' ? ['posted earlier'] : []),
  ];
  const suggestion = comment.suggestion?.split('\n').map((line) => `+ ${line}`) ?? [];
  return [
    `${placeOf(comment) || 'The whole change'}  ${[labelOf(comment), ...notes].join(', ')}`,
    ...[...comment.message.split('\n'), ...suggestion].map((line) => `  ${line}`.trimEnd()),
    '',
  ];
}

function describe({ result, usage, closing }: Outcome): string[] {
  const skipped = [...groupBy(result.skipped, ({ reason }) => reason)].map(([reason, own]) => {
    const files = own.map(({ file }) => file);
    const rest =
      files.length > MAX_FILES_FOR_A_REASON ? ` and ${files.length - MAX_FILES_FOR_A_REASON} more` : '';
    return `Not read (${reason}): ${files.slice(0, MAX_FILES_FOR_A_REASON).join(', ')}${rest}`;
  });
  return [
    ...result.review_comments.flatMap(describeComment),
    result.summary,
    ...(result.look_first ?? []).map(({ file, why }) => `Look first at ${file}: ${why}`),
    ...(result.event === 'REQUEST_CHANGES' ? ['Changes are requested.'] : []),
    ...skipped,
    ...(usage.turns > 0
      ? [`Model turns: ${usage.turns}, tokens: ${totalTokens(usage)}, cost: $${usage.dollars.toFixed(4)}.`]
      : []),
    ...(closing ? [closing] : []),
  ];
}

export async function runReview(
  terminal: Terminal,
  item: string | undefined,
  options: ReviewOptions,
): Promise<void> {
  const reference = item === undefined ? undefined : parseItemReference(item);
  const outcome = reference
    ? await reviewPull(terminal, reference, options)
    : await reviewBranch(terminal, item, options);
  if ('skip' in outcome) {
    const summary = `Not reviewed: ${outcome.skip.replace(/\.$/, '')}.`;
    const nothing = { review_comments: [], summary, event: null, skipped: [], engine: null, usage: NO_USAGE };
    return options.json ? printJson(terminal, nothing) : print(terminal.stdout, summary);
  }
  const failing = options.failOn ? SEVERITIES.slice(0, SEVERITIES.indexOf(options.failOn) + 1) : [];
  if (outcome.result.review_comments.some(({ severity }) => failing.includes(severity)))
    terminal.exitCode = EXIT.needsPerson;
  else if (!outcome.result.complete) terminal.exitCode = EXIT.tryAgain;
  if (options.json) printJson(terminal, { ...outcome.result, usage: outcome.usage });
  else print(terminal.stdout, ...describe(outcome));
}
