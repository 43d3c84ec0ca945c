/** The order of the stages: quality beside the search for duplicates, then an answer or the exploration. */
import type { EarlierAnswer } from '../../answering/earlier-answers.ts';
import { both } from '../../core/concurrency.ts';
import { DeferredError } from '../../core/errors.ts';
import { hasName } from '../../core/subject.ts';
import type { Tools } from '../../job.ts';
import { withRules } from '../../memory/rules.ts';
import type { Entry } from '../../similar/entry.ts';
import type { DuplicatesResult } from '../../similar/find.ts';
import { isSameThing } from '../../similar/matches.ts';
import { certainVerdict, judgeQuality, judgeWithoutModel, type Verdict } from './quality.ts';
import { ownTexts, readsAsVulnerability, type Report } from './report.ts';
import { isAcceptable, isDuplicate, likelyFiles, type TriageResult } from './result.ts';
import { routeIssue, type Route, type RouteQuery } from './routing.ts';

export interface Findings {
  result: TriageResult;
  route: Route;
  /** As the model named them. Nothing has checked them yet. */
  proposedLabels: string[];
  hasComparisonFailed?: boolean;
  /** Our earlier question already asks for all that is missing. */
  alreadyAsked: boolean;
  /** Its words suggest a vulnerability, though the model saw none. No clock may start on it. */
  isSensitive: boolean;
}

/** The repository's earlier issues, as one new issue may see them. */
export interface EarlierIssues {
  nearest: Entry[];
  /** Undefined for an author whose issues are not checked. */
  findDuplicates(): Promise<DuplicatesResult | undefined>;
  readAnswers(): Promise<EarlierAnswer[]>;
}

export interface ChainOptions {
  /** Left out for an issue that comes from a file. */
  readEarlier?: () => Promise<EarlierIssues | undefined>;
  /** Goes on although it seems a duplicate, because a maintainer who knows that has asked us to. */
  despiteDuplicate?: boolean;
  /** A maintainer asked for a plan, so a feature request is explored too. */
  plansFeature?: boolean;
  /** Someone asked for this run, so a question is answered although a maintainer has replied. */
  forced?: boolean;
  /** Stops after the quality stage, whatever its verdict, and looks for no duplicates. */
  qualityOnly?: boolean;
}

const isAccepted = ({ quality, vulnerability }: Verdict) => !vulnerability && isAcceptable(quality);

/** A question that was asked and closed before is no regression. */
function forQuestion(found: DuplicatesResult): DuplicatesResult {
  const related = found.related.map((one) =>
    isSameThing(one) ? { ...one, relation: 'related' as const } : one,
  );
  return { ...found, related };
}

async function runGate(report: Report, tools: Tools, { readEarlier, qualityOnly }: ChainOptions) {
  const { config, model } = tools;
  if (!model) return { verdict: await tools.stage('quality', async () => judgeWithoutModel(report, config)) };
  const certain = certainVerdict(report);
  if (certain) return { verdict: certain };

  const earlier = await readEarlier?.();
  const judging = tools.stage('quality', () => judgeQuality(report, earlier?.nearest ?? [], config, model));
  // Neither needs the other, so looking for duplicates adds no turn to wait for.
  const [verdict, found] = await both(
    judging,
    (qualityOnly ? undefined : earlier)?.findDuplicates().catch(async (error: unknown) => {
      // An outage puts the work off. After any other failure the duplicates job tries again by itself.
      if (error instanceof DeferredError && isAccepted(await judging)) throw error;
      tools.signal.throwIfAborted();
      return null;
    }),
  );
  if (!found || !isAccepted(verdict)) return { verdict, earlier, hasComparisonFailed: found === null };
  return { verdict, earlier, similar: verdict.quality === 'QUESTION' ? forQuestion(found) : found };
}

async function answer(
  report: Report,
  earlier: EarlierIssues | undefined,
  tools: Tools,
  { forced }: ChainOptions,
) {
  const { model, config } = tools;
  const thread = report.exchange.filter(({ from }) => from === 'maintainer');
  if (!model || !config.triage.answerQuestions || (thread.length > 0 && !forced)) return undefined;
  const { answerQuestion } = await import('../../answering/answer.ts');
  return tools.stage('answer', async () => {
    const [checkout, earlierAnswers] = await both(tools.checkout(), earlier?.readAnswers());
    const text = [report.title, ...ownTexts(report)].join('\n');
    return answerQuestion(
      { text, thread, earlierAnswers, guidance: withRules(config.triage.guidance.answer, config.rules) },
      { model, checkout },
    );
  });
}

export async function runChain(report: Report, tools: Tools, options: ChainOptions = {}): Promise<Findings> {
  const { config, model } = tools;
  const { verdict: judged, earlier, similar, hasComparisonFailed } = await runGate(report, tools, options);
  // Asking for a plan settles that there is something to build.
  const isPlanned =
    options.plansFeature &&
    model !== undefined &&
    ['FEATURE', 'QUESTION', 'NEEDS_INFO'].includes(judged.quality);
  const verdict: Verdict = isPlanned ? { ...judged, quality: 'FEATURE', comment: '' } : judged;
  const { quality, reasoning, comment, vulnerability = false } = verdict;
  const gate: TriageResult = {
    triage_metadata: { quality, reasoning, comment, effort_estimate: '', effort_reasoning: '' },
    workable_spec: {},
    // A stage that 0.1.0 finished before the upgrade names no engine.
    engine: verdict.engine ?? (model ? 'model' : 'evidence'),
    evidence: { commit: null, files: [] },
    vulnerability,
    ...(similar && { similar }),
  };
  const finish = async (result: TriageResult, located?: RouteQuery['located']) => ({
    result,
    route: await routeIssue({ number: report.number, proposedLabels: verdict.labels, located }, config),
    proposedLabels: verdict.labels,
    hasComparisonFailed,
    alreadyAsked: quality === 'NEEDS_INFO' && verdict.already_asked,
    isSensitive: readsAsVulnerability(report),
  });

  if (!isAccepted(verdict) || (quality === 'FEATURE' && !isPlanned) || options.qualityOnly)
    return finish(gate);
  const isRepeat = isDuplicate(gate) || hasName(report.labels, config.labels.duplicate);
  if (isRepeat && !options.despiteDuplicate) return finish(gate);
  if (quality === 'QUESTION')
    return finish({ ...gate, answer: await answer(report, earlier, tools, options) });

  // Loaded on demand: most of the code that reads a repository is not needed before this point.
  const { analyse } = await import('./explore.ts');
  const { result, checkout } = await analyse(report, gate, tools);
  // A ranking alone is too weak a reason to put an issue on someone's desk.
  return finish(result, model && { checkout, files: likelyFiles(result) });
}
