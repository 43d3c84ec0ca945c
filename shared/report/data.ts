/** Everything that the page shows, as plain data. A period and a replay both end up here. */
import { describeActions, findingsFixedBy } from '../explain.ts';
import { isAction } from '../feedback.ts';
import { hasFinished, type RunOutcome, type RunRecord } from '../core/run-record.ts';
import type { JobKind } from '../core/task.ts';
import type { Coverage, InboxItem } from '../inbox/inbox.ts';
import { postedTexts, type PostedText } from '../posted.ts';
import { definitionsIn, readResult, type JobDefinition, type Section } from '../job.ts';
import { JOBS } from '../jobs/table.ts';
import { oneLine } from '../format.ts';
import type { ListedItem } from '../listings.ts';

/** The jobs on items. Those that decide come before those that only answer. */
export function reportedJobs(): JobKind[] {
  return definitionsIn(JOBS)
    .filter(([, { runsOn }]) => runsOn)
    .sort(([, first], [, second]) => Number(!first.explain) - Number(!second.explain))
    .map(([job]) => job);
}

const MAX_TEXT_CHARACTERS = 300;

/** What a row opens to show. */
export interface Details {
  reasons: Section[];
  texts: PostedText[];
}

export type ReportRun = ReturnType<typeof toReportRun> & { details?: Details };

export interface Score {
  label: string;
  value: string;
  note?: string;
}

export interface ReportData {
  /** The repository, or a phrase for several. */
  subject: string;
  serverUrl: string;
  fromMs: number;
  toMs: number;
  madeAtMs: number;
  /** Oldest first. */
  runs: ReportRun[];
  inbox: { items: (InboxItem & { details?: Details })[]; repositories: Coverage[] };
  /** Set for a replay, in which nothing was written and history stands in for feedback. */
  replay?: { scores: Score[]; wouldHaveClosed: ListedItem[] };
}

const OUTCOME_WORDS: Partial<Record<RunOutcome, string>> = { deferred: 'put off', done: 'no verdict' };

function verdictOf(run: RunRecord): string {
  const { isUndo, outcome, plan } = run;
  if (isUndo) return 'undo';
  const decided = hasFinished(run) ? plan?.verdict : undefined;
  const verdict = (decided ?? OUTCOME_WORDS[outcome] ?? outcome).toLowerCase().replace(/[_-]/g, ' ');
  return verdict === 'ok' ? 'OK' : verdict;
}

export function detailsOf(run: RunRecord): Details {
  const definition: JobDefinition = JOBS[run.job];
  const result = hasFinished(run) ? readResult(definition, run.plan?.result) : undefined;
  const reasons = result === undefined ? [] : (definition.explain?.(result) ?? []);
  return { reasons: reasons.filter(({ lines }) => lines.length > 0), texts: postedTexts(run) };
}

export function toReportRun(run: RunRecord, isReplay = false) {
  const { repository, number, job, cause, usage } = run;
  const isDecision = hasFinished(run) && !run.isUndo;
  const actions = describeActions(run);
  const isAnswer = isDecision && actions.length > 0 && (isReplay || cause.endsWith('.opened'));
  return {
    repository,
    number,
    title: oneLine(run.title, MAX_TEXT_CHARACTERS),
    job,
    atMs: run.startedAtMs,
    /** False for a run that failed, was put off, or undid another. */
    isDecision,
    verdict: verdictOf(run),
    // The verdict has its own column.
    summary: oneLine(run.summary, MAX_TEXT_CHARACTERS).replace(`${run.plan?.verdict}: `, ''),
    actions,
    isShadow: run.shadow && !isReplay,
    /** Whether it counts towards the reversal rate. */
    isJudged: isReplay ? isDecision : isAction(run),
    reversals: run.reversals ?? [],
    findingsFixed: run.shadow ? 0 : findingsFixedBy(JOBS, run),
    /** From the item's opening to this run's answer. Set on runs that answered an opening. */
    responseMs: isAnswer ? run.finishedAtMs - (isReplay ? run.startedAtMs : run.firstSeenAtMs) : undefined,
    turns: usage.turns,
    dollars: usage.dollars,
  };
}
