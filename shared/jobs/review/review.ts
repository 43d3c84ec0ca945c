/** Reviews a change, wherever it came from. Nothing here knows of GitHub. */
import { isDeepStrictEqual } from 'node:util';
import type { RejectedFinding } from '../../core/memory.ts';
import type { Annotation } from '../../github/pulls.ts';
import type { Tools } from '../../job.ts';
import { advise, NO_ADVICE } from './advice/advise.ts';
import { readConventions } from '../../code/conventions.ts';
import { DECLARATIONS_ONLY, planParts, reasonToSkip } from './advice/parts.ts';
import type { Background } from './advice/prompts.ts';
import { joinLines, type ChangeSet } from './change-set.ts';
import { runCheckers } from './checkers/run-checkers.ts';
import { dropped, ruleFinding, type Finding } from './finding.ts';
import type { Ledger } from '../../review-ledger.ts';
import { overviewOf, type Overview } from './overview.ts';
import { createRedactor } from './redactor.ts';
import { relocate, type Files } from './relocate.ts';
import { findCredentials } from './rules/credentials.ts';
import { runRules } from './rules/run-rules.ts';
import { digestsOf, hasLostFile, wasRead } from './seen.ts';
import { track } from './track.ts';

export interface ReviewRequest {
  change: ChangeSet;
  title: string;
  description: string;
  /** The fix specs of the issues that it closes. */
  specs: { text: string; steps: string[] }[];
  annotations: Annotation[];
  earlier: Ledger;
  /** By maintainers, in other pull requests. */
  rejected?: RejectedFinding[];
}

export type Review = Awaited<ReturnType<typeof reviewChange>>;

const MAX_ANNOTATIONS = 50;
const MAX_STEPS = 12;
const MAX_STEP_CHARACTERS = 250;

function onAddedLines(annotations: Annotation[], files: Files): Finding[] {
  return annotations
    .filter(({ path, line }) => files.get(path)?.added.some(({ newLine }) => newLine === line))
    .slice(0, MAX_ANNOTATIONS)
    .map(({ check, path, line, isFailure, message }) =>
      ruleFinding({
        rule: 'check-run',
        severity: isFailure ? 'warning' : 'suggestion',
        file: path,
        line,
        message: `${check}: ${message}`,
      }),
    );
}

/** All that comes before the model's first turn. `eval` measures it without a model. */
export async function prepareReview(request: ReviewRequest, tools: Tools, isForModel: boolean) {
  const { change, earlier } = request;
  const config = tools.config.review;
  const files: Files = new Map(change.files.map((file) => [file.path, file]));
  const seen = new Set(earlier.seen);
  const readable = change.files.filter((file) => !reasonToSkip(file));
  const steps = request.specs.flatMap((spec) => spec.steps).slice(0, MAX_STEPS);
  // An issue that is linked later has to be held against the whole change.
  const hasNewSteps = steps.length > (earlier.steps?.length ?? 0);
  // What was said of the whole change may rest on a file that has left it.
  const isOutdated = hasLostFile(readable, seen);
  const said: Overview = isOutdated ? { overview: [] } : earlier;
  const pending = readable.filter((file) => hasNewSteps || isOutdated || !wasRead(file, seen));
  const toRead = isForModel ? pending : [];
  if (toRead.length > 0) tools.model?.warmUp();

  // The checkers and searches run in other processes, so they overlap with the parsing done here.
  const paths = toRead.map(({ path }) => path);
  const [rules, checkers, conventions] = await Promise.all([
    runRules(change, config),
    runCheckers(change, tools),
    toRead.length > 0 ? tools.checkout().then((base) => readConventions(base, paths)) : [],
  ]);
  const credentials = findCredentials(change, earlier.entries);
  const redactor = createRedactor(credentials.values);
  const { mask, redact } = redactor;
  // A credential that leaves with a file the model never reads may still stand bare in another, or in the description.
  for (const { removed } of toRead.length > 0 ? change.files : []) {
    if (removed.length > 0) mask(joinLines(removed.map(({ text }) => text)));
  }
  for (const convention of conventions) convention.text = mask(convention.text);
  const plan = await planParts(toRead, config, redactor, tools.model?.maxPromptTokens);
  const annotations = onAddedLines(request.annotations, files).map((one) => ({
    ...one,
    message: mask(one.message),
  }));
  const found = [...credentials.findings, ...rules, ...checkers.findings].map((finding) => ({
    ...finding,
    message: redact(finding.message),
  }));
  const background: Background = {
    title: mask(request.title),
    description: mask(request.description),
    specs: request.specs.map(({ text }) => mask(text)),
    steps: steps.map((step) => mask(step).slice(0, MAX_STEP_CHARACTERS)),
    conventions,
    files: change.files,
    reported: [...found, ...annotations],
    earlier: relocate(earlier.entries, files, seen),
    earlierSummary: said.overview,
    seen,
    config,
    rules: tools.config.rules,
    redactor,
  };
  return { files, readable, pending, plan, found, annotations, checkers, background, said };
}

function nextLedger(earlier: Ledger, next: Omit<Ledger, 'round' | 'fixed'>): Ledger {
  const statusBefore = new Map(earlier.entries.map(({ id, status }) => [id, status]));
  const turned = (from: string, to: string) =>
    next.entries.filter(({ id, status }) => status === to && statusBefore.get(id) === from).length;
  const fixed = earlier.fixed + turned('open', 'fixed') - turned('fixed', 'open');
  // Through JSON, as the earlier one came, so that a missing field equals an undefined one.
  const ledger = JSON.parse(JSON.stringify({ ...next, fixed, round: earlier.round })) as Ledger;
  return isDeepStrictEqual(ledger, earlier) ? earlier : { ...ledger, round: earlier.round + 1 };
}

export async function reviewChange(request: ReviewRequest, tools: Tools) {
  const { change, earlier } = request;
  const { model, config, log } = tools;
  const prepared = await prepareReview(request, tools, model !== undefined);
  const { files, background, checkers, found, plan } = prepared;
  const advice = model ? await advise(plan.parts, change.head, background, { ...tools, model }) : NO_ADVICE;
  // An outage is retried later. But a leaked key must not wait, and a spent budget has to be reported.
  if (advice.deferral && advice.deferral.reason !== 'budget' && !found.some(({ blocks }) => blocks))
    throw advice.deferral;

  const answered = new Set(advice.answers.flatMap((answer) => answer.files));
  const unread = new Set(prepared.pending.filter((file) => !answered.has(file)));
  const tracked = track({
    earlier: earlier.entries,
    standing: background.earlier.filter(({ id }) => !advice.fixed.includes(id)),
    findings: [...found, ...advice.findings],
    files,
    silent: checkers.failed,
    config: config.review,
    round: earlier.round,
    rejected: request.rejected ?? [],
  });
  const read = prepared.readable.filter((file) => !unread.has(file));
  const views = new Map(plan.parts.flat().map((view) => [view.file, view]));
  const outlined = read
    .filter((file) =>
      views.has(file) ? views.get(file)?.detail === 'declarations' : earlier.outlined?.includes(file.path),
    )
    .map(({ path }) => path);
  const ledger = nextLedger(earlier, {
    head: change.head.commit,
    entries: tracked.entries,
    seen: digestsOf(read, [...unread], background.seen),
    outlined,
    ...overviewOf(advice.answers, prepared.said, background),
  });

  const gone = [
    ...advice.dropped,
    ...tracked.dropped,
    ...tracked.unlisted.map((finding) => dropped(finding, 'the summary is full')),
  ];
  for (const { file, line, reason } of gone.slice(0, 200))
    log.info({ file, line, reason }, 'Dropped a finding');
  return {
    ledger,
    fresh: tracked.fresh,
    unlisted: tracked.unlisted,
    fileCount: change.files.length + change.ignored.length,
    /** Files that the model has read in their present state, now or earlier. */
    readCount: read.length - outlined.length,
    skipped: [
      ...advice.unfinished,
      ...outlined.map((file) => ({ file, reason: DECLARATIONS_ONLY })),
      ...plan.skipped,
      ...change.files.flatMap((file) => {
        const reason = reasonToSkip(file);
        return reason ? [{ file: file.path, reason }] : [];
      }),
      ...change.ignored.map((file) => ({ file, reason: 'ignored by the configuration' })),
    ],
    /** Why files that the model should have read went unread. Empty when the review is complete. */
    failures: [...new Set(advice.unfinished.map(({ reason }) => reason))],
    deferral: advice.deferral,
    dropped: gone,
    /** GitHub shows these on the diff already, so they are listed and never posted. */
    annotations: prepared.annotations,
    checkers: { ran: checkers.ran, failed: checkers.failed },
    /** False if the commits could not be searched one by one for a credential that a later one removed. */
    hasReadHistory: change.commitPatches !== undefined,
    engine: model ? ('model' as const) : ('evidence' as const),
  };
}
