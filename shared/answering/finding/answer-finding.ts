/** The stage that answers a reply to one of our review findings. The caller decides what follows from it. */
import * as v from 'valibot';
import type { Checkout } from '../../code/checkout.ts';
import { numberedLines, splitLines } from '../../code/excerpts.ts';
import { codeTools } from '../../code/tools.ts';
import { maskSecrets } from '../../text/secrets.ts';
import {
  checkAnswer,
  CLAIMED_ANSWER,
  contextSections,
  shorten,
  type AnswerTools,
  type Question,
} from '../answer.ts';
import { QUESTION_CHARACTERS } from '../passages.ts';

export interface FindingReply extends Question {
  finding: { path: string; line: number | undefined; text: string };
  /** Their objection is a ruling, so the model is not asked to weigh it. */
  isFromMaintainer: boolean;
  /** A rule that we offered to keep, earlier in the thread. */
  proposedRule?: string;
}

export type FindingAnswer = Awaited<ReturnType<typeof answerFinding>>;

const LINES_AROUND = 50;

const STAGE = {
  skill: new URL('SKILL.md', import.meta.url),
  schema: v.object({
    reply_is: v.picklist(['nothing', 'question', 'objection']),
    ...CLAIMED_ANSWER,
    finding_is: v.optional(v.picklist(['right', 'wrong', 'unclear']), 'unclear'),
    rule: v.optional(v.pipe(v.string(), v.maxLength(300), v.description('Only when asked for.'))),
  }),
};

const AFTER_PROPOSAL = {
  ...STAGE,
  schema: v.object({
    ...STAGE.schema.entries,
    agrees_to_rule: v.optional(
      v.pipe(
        v.boolean(),
        v.description('True only if the reply plainly says yes to our_proposed_rule, as it is.'),
      ),
    ),
  }),
};

const FROM_MAINTAINER =
  'The reply is from a maintainer, whose objection is final: do not check it or answer it. If its reason would hold for other code too, put it in `rule`, as one sentence that tells a reviewer what not to report.';

async function codeAround({ path, line = 1 }: FindingReply['finding'], checkout: Checkout): Promise<string> {
  const text = (await checkout.readTexts([path])).get(path);
  if (text === undefined) return `${path} is no longer there.`;
  const lines = numberedLines(
    splitLines(maskSecrets(text)),
    Math.max(1, line - LINES_AROUND),
    line + LINES_AROUND,
    200,
  );
  return `# ${path}\n${lines.join('\n')}`;
}

export async function answerFinding(reply: FindingReply, { model, checkout }: AnswerTools) {
  const { finding, isFromMaintainer, proposedRule } = reply;
  const said = await model.run<v.InferOutput<typeof AFTER_PROPOSAL.schema>>(
    proposedRule ? AFTER_PROPOSAL : STAGE,
    {
      untrusted: {
        code_now: await codeAround(finding, checkout),
        our_finding: `${finding.path}:${finding.line ?? 1}\n${shorten(finding.text, QUESTION_CHARACTERS)}`,
        ...contextSections(reply),
        ...(proposedRule && { our_proposed_rule: proposedRule }),
        reply: shorten(reply.text, QUESTION_CHARACTERS),
      },
      facts: isFromMaintainer ? FROM_MAINTAINER : undefined,
      guidance: reply.guidance,
      tools: codeTools(checkout),
    },
  );
  const answer = await checkAnswer(said, reply, checkout);
  return {
    kind: said.reply_is,
    answer,
    /** Anything but `unclear` rests on a checked source. */
    findingIs: answer ? said.finding_is : 'unclear',
    /** A maintainer's general reason, in the model's words. */
    rule: (isFromMaintainer && said.rule?.trim()) || undefined,
    agreesToRule: said.agrees_to_rule === true,
  };
}
