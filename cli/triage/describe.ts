/** A triage, for a person at a terminal. */
import { totalTokens } from '../../shared/core/usage.ts';
import { specOf, type StoredTriage, type WorkableSpec } from '../../shared/jobs/triage/result.ts';
import { describeWrites, type JobOutput } from '../effects.ts';
import { table } from '../output.ts';

const SHOWN_FILES = 5;

function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? ['', title, ...lines.map((line) => line.replace(/^/gm, '  '))] : [];
}

function numbered(steps: string[]): string[] {
  return steps.map((step, index) => `  ${index + 1}. ${step}`);
}

function describeSpec({ summary, implementation_plan: plan, testing_strategy: testing }: WorkableSpec) {
  return [
    `Problem: ${summary.problem}`,
    `Root cause: ${summary.root_cause}`,
    `Context: ${summary.context}`,
    `Modify: ${plan.files_to_modify.join(', ') || 'no file matches the report'}`,
    ...numbered(plan.steps),
    `Test: ${testing.test_file} (framework: ${testing.framework})`,
    ...numbered(testing.verification_steps),
    `Expected: ${testing.expected_behavior}`,
  ];
}

export function describeTriage(
  result: StoredTriage,
  output: JobOutput<StoredTriage>,
  applied: boolean,
): string[] {
  const { triage_metadata: metadata, evidence, exploration } = result;
  const { plan, usage } = output;
  const spec = specOf(result);
  const files = evidence.files.slice(0, SHOWN_FILES).map(({ path, reasons }) => [path, reasons[0] ?? '']);
  const writes = describeWrites(output, applied);
  return [
    `Verdict: ${metadata.quality}. ${metadata.reasoning}`,
    ...(metadata.effort_estimate
      ? [`Effort: ${metadata.effort_estimate}. ${metadata.effort_reasoning}`]
      : []),
    ...(result.answer === null ? ['No answer was found in the docs, the code or earlier issues.'] : []),
    `State: ${plan.state}`,
    ...section(`Likely files at ${evidence.commit?.slice(0, 7)}`, table(files)),
    ...(spec ? section(`Spec for ${spec.issue_id}`, describeSpec(spec)) : []),
    ...(exploration && !spec ? section('No spec', [exploration.exploration_notes]) : []),
    '',
    ...writes.filter((line) => !line.startsWith('    | <!-- repokeeper:')),
    '',
    result.engine === 'model'
      ? `${usage.turns} model turns, ${totalTokens(usage)} tokens, $${usage.dollars.toFixed(4)}.`
      : 'No model ran, so this rests on evidence alone. Set GEMINI_API_KEY for the cause, the effort and a real spec.',
  ];
}
