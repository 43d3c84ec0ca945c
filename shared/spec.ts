/** The fix spec of an issue, which triage writes and other jobs read. */
import * as v from 'valibot';
import { GoneError, ifError } from './core/errors.ts';
import { readRecord } from './core/item-record.ts';
import { commentsIn, isConfidential } from './core/subject.ts';
import { readConversation } from './github/conversation.ts';
import type { ReadContext } from './job.ts';

/** The marker of the comment with the likely cause and the spec. There is one, edited in place. */
export const ANALYSIS_KEY = 'triage';

const StoredSchema = v.object({
  workable_spec: v.looseObject({ implementation_plan: v.object({ steps: v.array(v.string()) }) }),
});

export interface Spec {
  text: string;
  steps: string[];
}

type Context = Pick<ReadContext, 'store' | 'github'>;

export async function readPostedSpec({ github }: Pick<Context, 'github'>, number: number) {
  const conversation = await readConversation(github, number).catch(ifError(GoneError, undefined));
  if (!conversation || isConfidential(conversation.item, undefined)) return undefined;
  const { body = '' } =
    commentsIn(conversation).findLast(({ markers }) => markers.includes(ANALYSIS_KEY)) ?? {};
  const [, text] = /<summary>Fix spec[^<]*<\/summary>([^]*)<\/details>/.exec(body) ?? [];
  if (!text) return undefined;
  const [, list = ''] = /\n\*\*Steps\*\*\n([^]*?)\n\*\*Verification\*\*/.exec(text) ?? [];
  const steps = list.split(/^\d+\. /m).slice(1);
  return { text: text.trim(), steps: steps.map((step) => step.trim()) };
}

/** From the store, or from our comment when the store has none, as in a workflow. Never a vulnerability's. */
export async function readSpec(context: Context, number: number): Promise<Spec | undefined> {
  const record = await readRecord(context.store, context.github.id, number);
  if (record?.confidential) return undefined;
  const result = record?.jobs.triage?.result;
  if (result === undefined) return readPostedSpec(context, number);
  if (!v.is(StoredSchema, result)) return undefined;
  const { implementation_plan: plan, ...rest } = result.workable_spec;
  return { text: JSON.stringify(rest), steps: plan.steps };
}
