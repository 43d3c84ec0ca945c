/** Runs the jobs on one past item, as dry runs that see it as it was filed. */
import { locate } from '../code/locate.ts';
import type { Config } from '../config/schema.ts';
import { digest } from '../core/hash.ts';
import type { RunRecord } from '../core/run-record.ts';
import { JOB_ABORT_SECONDS } from '../core/limits.ts';
import type { Conversation, Item } from '../core/subject.ts';
import { SECOND_MS } from '../core/time.ts';
import { addUsage, NO_USAGE } from '../core/usage.ts';
import { readConversation } from '../github/conversation.ts';
import type { Job } from '../job.ts';
import { finished } from '../runner/finish.ts';
import { runJob } from '../runner/run.ts';
import { isSameThing } from '../similar/matches.ts';
import type { Services } from '../runner/services.ts';
import type { Connected } from '../runner/connect.ts';
import { isDismissal, isRealReport, triageRowOf } from '../eval/measures.ts';
import { countMatches } from '../eval/review-score.ts';
import type { ReplayedCase, ReplayedJob } from './case.ts';
import * as past from './past.ts';

export interface Replay extends Connected {
  config: Config;
  jobs: readonly ReplayedJob[];
}

interface Scene extends Replay {
  /** All of it, and the part that the jobs may see. */
  whole: Conversation;
  filed: Conversation;
  runs: RunRecord[];
}

/** Undefined when the job does not apply. `reversals` is for the caller to fill in. */
async function dryRun<Kind extends ReplayedJob>(
  scene: Scene,
  kind: Kind,
  { job, ...replaced }: { job?: Job } & Partial<Pick<Services, 'checkout'>> = {},
) {
  const { services, config, filed } = scene;
  const { number, createdAtMs } = filed.item;
  const asOf = { conversation: filed, timeMs: createdAtMs, config, job };
  const task = scene.task(kind, number, 'replay');
  const { plan, run } = finished(await runJob({ ...services, ...replaced }, task, { asOf }));
  if (!plan || !run) return undefined;

  const reversals: string[] = [];
  scene.runs.push({
    ...run,
    id: digest(kind, number),
    firstSeenAtMs: createdAtMs,
    startedAtMs: createdAtMs,
    finishedAtMs: createdAtMs + run.finishedAtMs - run.startedAtMs,
    shadow: true,
    reversals,
  });
  return { plan, reversals };
}

async function replayTriage(scene: Scene, fix: past.Fix | undefined) {
  const { services, github, installationId, whole, filed, config } = scene;
  const commit = await past.readCommitOfDay(github, filed.item.createdAtMs);
  const checkout: Services['checkout'] = (request) =>
    commit
      ? services.checkout({ ...request, commit })
      : Promise.reject(new Error('The default branch has no commit as old as this issue.'));
  const run = await dryRun(scene, 'triage', { checkout });
  const plan = run?.plan;
  const passes = plan?.effects.some(({ type }) => type === 'enqueue') ?? false;
  if (!run || !plan?.result) return { passes };

  const truth = past.triageTruthOf(whole, fix, config);
  let ranked: string[] = [];
  if (fix && commit) {
    const signal = AbortSignal.timeout(JOB_ABORT_SECONDS * SECOND_MS);
    const code = await checkout({ installationId, repository: github, commit, signal });
    truth.files = await past.filesToFind(fix.files, code);
    // The ranking is scored whatever the verdict was, as `eval locate` scores it.
    if (truth.files.length > 0) {
      ranked = (await locate(code, filed.item)).files.map(({ path }) => path);
    }
  }
  const row = triageRowOf(plan);
  if (isRealReport(truth) && (row.closes || isDismissal(row.quality))) {
    run.reversals.push(`it was ${past.endingOf(whole, fix)}`);
  }
  return { passes, triage: { commit, truth, row, ranked, reasoning: plan.result.triage_metadata.reasoning } };
}

async function replayDuplicates(scene: Scene): Promise<ReplayedCase['duplicates']> {
  const run = await dryRun(scene, 'duplicates');
  if (!run?.plan.result) return undefined;
  const matches = [...run.plan.result.duplicates, ...run.plan.result.related];
  const truth = past.duplicateTruthOf(scene.whole, scene.github.fullName);
  if (run.plan.result.duplicates.length > 0 && scene.whole.item.isMerged) run.reversals.push('it was merged');
  return {
    ...truth,
    noticed: matches.filter(isSameThing).map(({ number }) => number),
    ranked: matches.map(({ number }) => number),
  };
}

async function replayReview(scene: Scene): Promise<ReplayedCase['review']> {
  const { readReviewedRange, readReviewerComments, reviewJobAt } = await import('./review-of-day.ts');
  const range = await readReviewedRange(scene.github, scene.whole);
  const run = await dryRun(scene, 'review', { job: reviewJobAt(range) });
  if (!run?.plan.result) return undefined;
  const blocks = run.plan.result.event === 'REQUEST_CHANGES';
  if (blocks && range.wasMerged) run.reversals.push('it was merged as it was');
  const known = await readReviewerComments(scene.github, scene.whole, range.head);
  const ours = run.plan.result.review_comments;
  return {
    ...range,
    blocks,
    known: known.length > 0 ? known : undefined,
    comments: ours.length,
    matched: countMatches(ours, known),
  };
}

export async function replayItem(replay: Replay, { number, updatedAtMs }: Item): Promise<ReplayedCase> {
  const { github, jobs } = replay;
  const whole = await readConversation(github, number);
  const scene: Scene = { ...replay, whole, filed: past.asFiled(whole), runs: [] };
  const { url, isPullRequest, title, body, labels, createdAtMs } = scene.filed.item;
  const fix = isPullRequest ? undefined : await past.readFix(github, whole);

  // As in service, an issue is searched for duplicates only once it has passed triage.
  const { passes, triage } =
    !isPullRequest && jobs.includes('triage')
      ? await replayTriage(scene, fix)
      : { passes: true, triage: undefined };
  const duplicates = passes && jobs.includes('duplicates') ? await replayDuplicates(scene) : undefined;
  const review = isPullRequest && jobs.includes('review') ? await replayReview(scene) : undefined;
  return {
    number,
    url,
    isPullRequest,
    title,
    body,
    labels,
    createdAtMs,
    updatedAtMs,
    ending: past.endingOf(whole, fix),
    triage,
    duplicates,
    review,
    runs: scene.runs,
    usage: scene.runs.map(({ usage }) => usage).reduce(addUsage, NO_USAGE),
  };
}
