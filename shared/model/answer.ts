import * as v from 'valibot';
import type { StageInput } from '../core/ports.ts';
import { describeIssues } from '../core/validate.ts';
import { repaired } from './repair.ts';

export type Judgement<Answer> = { answer: Answer } | { problem: string };

/** Takes the last candidate of the right shape: a model that quotes JSON does so before it concludes. */
export async function judgeAnswer<Answer>(
  candidates: unknown[],
  schema: v.GenericSchema<unknown, Answer>,
  check: StageInput<Answer>['check'],
): Promise<Judgement<Answer>> {
  const results = candidates.map((candidate) => v.safeParse(schema, repaired(schema, candidate)));
  const result = results.findLast(({ success }) => success) ?? results.at(-1);
  if (!result) return { problem: 'The reply holds no valid JSON object.' };
  if (!result.success) return { problem: describeIssues(result.issues) };
  const problem = await check?.(result.output);
  return problem ? { problem } : { answer: result.output };
}
