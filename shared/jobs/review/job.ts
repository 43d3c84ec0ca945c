import type { Checkout } from '../../code/checkout.ts';
import { readGitDiff } from '../../code/diff-git.ts';
import type { FileDiff } from '../../code/diff.ts';
import { fileKindOf } from '../../code/file-kinds.ts';
import type { ReviewConfig } from '../../config/review.ts';
import { withMemory } from '../../memory/rules.ts';
import { readSpec } from '../../spec.ts';
import { closingReferences } from '../../text/closing-references.ts';
import { CHECKED } from '../../core/plan.ts';
import { HOUR_MS } from '../../core/time.ts';
import {
  listAnnotations,
  listPullFiles,
  listThreads,
  readCommitPatches,
  readMergeBase,
  readPullRequest,
  type PullRequest,
  mayBeTheDiff,
} from '../../github/pulls.ts';
import type { Job, JobTools } from '../../job.ts';
import { loadChangeSet } from './change-set.ts';
import { blockingReviewIds } from './definition.ts';
import { CHECK_NAME, checkEffect, effectsOf, type Destination } from './effects.ts';
import {
  closeFindings,
  dismissedBlocks,
  latestLedger,
  LedgerSchema,
  SUMMARY_KEY,
  tickedByHand,
  WITHDRAWN_KEY,
  type Ledger,
} from '../../review-ledger.ts';
import { failedSummaryBody, failureNote, RULES_ONLY } from './messages.ts';
import { rangeOf } from './range.ts';
import { forStorage, headline, openEntries, toResult, type ReviewResult } from './result.ts';
import { reviewChange, type Review } from './review.ts';

export interface ReviewSubject extends Destination {
  pull: PullRequest;
  description: string;
  ledger: Ledger;
  /** Marker keys of the findings that a person ticked in the summary. */
  ticked: string[];
  /** The time for which the last review scheduled a retry, once that time has come. */
  retryAtMs?: number;
}

type ReviewTools = JobTools<ReviewResult, Ledger>;

const MAX_LINKED_ISSUES = 3;

/** GitHub's patches say which lines take comments. Git fills in for the files that it lists with none, or not at all. */
async function completeDiff(listed: FileDiff[], pull: PullRequest, head: Checkout, tools: ReviewTools) {
  const isMissing = ({ path, isOpaque }: FileDiff) => isOpaque && fileKindOf(path) !== 'binary';
  if (listed.length >= Math.max(pull.fileCount, 1) && !listed.some(isMissing)) return listed;
  const base = await tools.checkout(await readMergeBase(tools.github, pull));
  const range = rangeOf(base, head);
  const patched = listed.filter(({ takesComments }) => takesComments);
  const known = new Set(patched.flatMap(({ path, previousPath = path }) => [path, previousPath]));
  const rest = (await readGitDiff(range)).filter(({ path }) => !known.has(path));
  return [...patched, ...rest.map((file) => ({ ...file, takesComments: false }))];
}

async function readSpecs({ title, description, repository }: ReviewSubject, tools: ReviewTools) {
  const numbers = closingReferences(`${title}\n\n${description}`, repository).slice(0, MAX_LINKED_ISSUES);
  const specs = await Promise.all(numbers.map((number) => readSpec(tools, number)));
  return specs.filter((spec) => spec !== undefined);
}

/** An outage puts the review off. After an hour it goes ahead without the commits, and says so. */
async function readHistory(pull: PullRequest, { github, task, nowMs }: ReviewTools) {
  try {
    return { patches: await readCommitPatches(github, pull) };
  } catch (error) {
    if (mayBeTheDiff(error) && nowMs - Date.parse(task.firstSeenAt) > HOUR_MS) return { hasFailed: true };
    throw error;
  }
}

/** Neither the model nor a checker can fail the check. */
function forRulesAlone(tools: ReviewTools) {
  const review = { ...tools.config.review, checkers: false };
  return { ...tools, model: undefined, config: { ...tools.config, review }, rejected: [] };
}

export function planOf(review: Review, subject: ReviewSubject, config: ReviewConfig) {
  const result = forStorage(toResult(review, config));
  const effects = effectsOf(review, subject.ledger, subject, config);
  return { summary: headline(review), result, effects, verdict: result.event, engine: review.engine };
}

export const reviewJob: Job<ReviewSubject, ReviewResult, Ledger> = {
  memorySchema: LedgerSchema,

  async read(context) {
    const { github, forced, previous, nowMs } = context;
    const item = await context.item();

    const [conversation, pull] = await Promise.all([
      context.conversation(),
      readPullRequest(github, item.number),
    ]);
    return {
      repository: github.fullName,
      repositoryUrl: github.url,
      number: item.number,
      title: item.title,
      description: item.body,
      pull,
      ledger: latestLedger(conversation, previous.memory),
      ticked: tickedByHand(conversation),
      blockingReviewIds: blockingReviewIds(conversation),
      dismissed: dismissedBlocks(conversation),
      wasAsked: forced,
      retryAtMs: (previous.wakeAtMs ?? Infinity) <= nowMs ? previous.wakeAtMs : undefined,
    };
  },

  fingerprint: ({ pull, retryAtMs }) => [pull.head, pull.baseRef, ...(retryAtMs ? [retryAtMs] : [])],

  async decide(subject, given) {
    const isCheckOnly = given.scope === 'check';
    const tools = isCheckOnly ? forRulesAlone(given) : await withMemory(given);
    const { github, config, nowMs, rejected } = tools;
    const { pull, number, title, description, ledger } = subject;
    const [head, listed, annotations, threads, specs, history] = await Promise.all([
      tools.checkout(pull.head),
      listPullFiles(github, number),
      config.review.checkers ? listAnnotations(github, pull.head) : [],
      openEntries(subject).some(({ isInline }) => isInline) ? listThreads(github, number) : [],
      tools.model ? readSpecs(subject, tools) : [],
      readHistory(pull, tools),
    ]);
    const diffs = await completeDiff(listed, pull, head, tools);
    const change = await loadChangeSet(head, diffs, config.review.ignorePaths, history.patches);
    const earlier = closeFindings(ledger, {
      resolved: [
        ...subject.ticked,
        ...threads.flatMap(({ isResolved, markers }) => (isResolved ? markers : [])),
      ],
      withdrawn: threads.flatMap(({ markers }) => (markers.includes(WITHDRAWN_KEY) ? markers : [])),
    });
    const review = await reviewChange(
      { change, title, description, specs, annotations, earlier, rejected },
      tools,
    );
    if (isCheckOnly)
      return {
        summary: RULES_ONLY,
        state: CHECKED,
        effects: [checkEffect(review, subject, config.review, true)],
      };
    // The commits are retried once only, since a pull request that is too large fails like an outage.
    const isRetried = review.deferral || (history.hasFailed && !subject.retryAtMs);
    return {
      ...planOf(review, subject, config.review),
      state: review.failures.length === 0 ? 'REVIEWED' : 'INCOMPLETE',
      // In shadow mode nothing is posted, so nothing may count as said.
      memory: config.mode === 'live' ? review.ledger : undefined,
      wakeAtMs: isRetried ? nowMs + (review.deferral?.retryAfterMs ?? HOUR_MS) : undefined,
    };
  },

  onGiveUp: ({ ledger, pull, repositoryUrl }) => [
    {
      type: 'comment',
      key: SUMMARY_KEY,
      mode: 'status',
      body: failedSummaryBody(ledger, pull.head, repositoryUrl),
    },
    // The rules may not have run, so a required check must not pass.
    {
      type: 'check-run',
      name: CHECK_NAME,
      commit: pull.head,
      conclusion: 'failure',
      title: 'The review did not complete.',
      summary: failureNote(pull.head),
    },
  ],
};
