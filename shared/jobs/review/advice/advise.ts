/** The model's part of a review: read the change, filter the findings, and look up what the gravest assume. */
import type { Checkout } from '../../../code/checkout.ts';
import { DeferredError, messageOf } from '../../../core/errors.ts';
import { digest } from '../../../core/hash.ts';
import type { Model, Stage, StageInput } from '../../../core/ports.ts';
import type { Tools } from '../../../job.ts';
import type { ChangedFile } from '../change-set.ts';
import { byImportance, canBeInline, dropped, type Dropped, type Finding, type Skipped } from '../finding.ts';
import { filterFindings, mergeRepeats, toCandidate, type Candidate, type Drop } from './filter.ts';
import type { Part } from './parts.ts';
import { findingsToJudge, reviewRequest, type Background } from './prompts.ts';
import { VERIFY_STAGE, type Answer } from './stages.ts';
import { checkSuggestion } from './suggestion.ts';
import { applyVerdict, verifyInput } from './verify.ts';

export interface Advice {
  findings: Finding[];
  dropped: Dropped[];
  unfinished: Skipped[];
  /** Ids of earlier findings that the model saw fixed. */
  fixed: string[];
  /** Each with the files of its part, whose review thus came to its end. */
  answers: (Answer & { files: ChangedFile[] })[];
  /** Set when waiting would help. */
  deferral?: DeferredError;
}

export const NO_ADVICE: Advice = {
  findings: [],
  dropped: [],
  unfinished: [],
  fixed: [],
  answers: [],
};

// Answers are stored in the item's record, which holds 1 MB.
const MAX_COMMENTS_IN_ALL = 150;
const MAX_TEXT_CHARACTERS = 900;

/** Masks and cuts every text of an answer. Code is of no use once cut, so a long suggestion is left out. */
function bounded<Value>(answer: Value, { redactor }: Background): Value {
  return JSON.parse(JSON.stringify(answer), (key, value: unknown) => {
    if (Array.isArray(value)) return value.slice(0, MAX_COMMENTS_IN_ALL);
    if (typeof value !== 'string' || key === 'file') return value;
    if (key === 'suggestion' && value.length > MAX_TEXT_CHARACTERS) return undefined;
    return redactor.mask(value).slice(0, MAX_TEXT_CHARACTERS);
  }) as Value;
}

function reasonFor(error: unknown): string {
  if (!(error instanceof DeferredError)) return 'the model gave no usable answer';
  return error.reason === 'budget'
    ? 'the daily spending limit was reached'
    : 'the model could not be reached';
}

export async function advise(
  parts: Part[],
  head: Checkout,
  background: Background,
  tools: Tools & { model: Model },
): Promise<Advice> {
  const advice: Advice = structuredClone(NO_ADVICE);

  /** Gives the answer, or why there is none. A failed request costs its own files, never the whole review. */
  async function ask<Value extends object>(name: string, stage: Stage<Value>, input: StageInput<Value>) {
    try {
      return await tools.stage(`${name}-${digest(input.untrusted, input.guidance).slice(0, 10)}`, async () =>
        bounded(await tools.model.run(stage, input), background),
      );
    } catch (error) {
      tools.signal.throwIfAborted();
      if (error instanceof DeferredError) advice.deferral ??= error;
      tools.log.warn({ stage: name, error: messageOf(error) }, 'A turn of the review failed');
      return reasonFor(error);
    }
  }

  const drop: Drop = (finding, reason) => {
    advice.dropped.push(dropped(finding, reason));
    return [];
  };

  const answers = await Promise.all(parts.map((part) => ask('read', ...reviewRequest(part, background))));
  const views: Part = [];
  const candidates: Candidate[] = [];
  for (const [index, part] of parts.entries()) {
    const answer = answers[index] ?? '';
    if (typeof answer === 'string') {
      advice.unfinished.push(...part.map(({ file }) => ({ file: file.path, reason: answer })));
      continue;
    }
    views.push(...part);
    advice.answers.push({ ...answer, files: part.map(({ file }) => file) });
    const own = findingsToJudge(part, background).filter(({ status }) => status === 'open');
    advice.fixed.push(...own.map(({ id }) => id).filter((id) => answer.fixed?.includes(id)));
    // A fixed finding must not silence a new one in its place.
    const earlier = background.earlier.filter(({ id }) => !advice.fixed.includes(id));
    candidates.push(
      ...filterFindings(answer.review_comments.map(toCandidate), part, { ...background, earlier }, drop),
    );
  }

  let findings = candidates.sort(byImportance).slice(0, MAX_COMMENTS_IN_ALL);
  const viewOf = (finding: Candidate) => views.find(({ file }) => file.path === finding.file)!;
  const { config } = background;
  const doubtful = findings
    .filter((finding) => !finding.isProven && canBeInline(finding, viewOf(finding).file, config))
    .slice(0, config.maxComments);
  if (doubtful.length > 0) {
    const verdict = await ask('verify', VERIFY_STAGE, verifyInput(doubtful, views, head, background));
    // Without a verdict they stay unproven, which keeps them off their lines.
    if (typeof verdict !== 'string')
      findings = [
        ...findings.filter((one) => !doubtful.includes(one)),
        ...applyVerdict(doubtful, verdict, drop),
      ];
  }

  findings = findings.flatMap((one) => (one.objection && !one.isProven ? drop(one, one.objection) : one));
  // Only now, or a true finding could be merged into one that is then refuted.
  const provenFirst = (first: Candidate, second: Candidate) =>
    Number(second.isProven) - Number(first.isProven) || byImportance(first, second);
  for (const finding of mergeRepeats(findings.sort(provenFirst), drop).sort(byImportance))
    advice.findings.push(await checkSuggestion(finding, viewOf(finding)));
  return advice;
}
