/** The stage that answers a question. An answer counts only if code finds its sources. */
import * as v from 'valibot';
import type { Checkout } from '../code/checkout.ts';
import {
  checkCitations,
  ClaimedCitationSchema,
  findQuote,
  type Citation,
  type ClaimedCitation,
} from '../code/citations.ts';
import { shortenReport } from '../code/shorten-report.ts';
import { codeTools } from '../code/tools.ts';
import type { Model } from '../core/ports.ts';
import { maskSecrets } from '../text/secrets.ts';
import type { EarlierAnswer } from './earlier-answers.ts';
import { findPassages, QUESTION_CHARACTERS } from './passages.ts';

export interface Question {
  /** Its first line counts most in the search, like an issue's title. */
  text: string;
  /** What was said before it, oldest first. `from` is a role, such as `maintainer`. */
  thread?: { from: string; text: string }[];
  /** The title and body of the issue or pull request that it was asked on. */
  item?: string;
  diff?: string;
  /** What we decided earlier on the same item. */
  earlierResult?: string;
  earlierAnswers?: EarlierAnswer[];
  guidance?: string;
}

export interface Answer {
  /** A model wrote it: see `answerText`. */
  text: string;
  commit: string;
  sources: Citation[];
  /** The earlier issues that it rests on. */
  issues: number[];
}

const CONTEXT_CHARACTERS = 4000;
const MAX_MESSAGES = 8;

/** What every answering stage gives. */
export const CLAIMED_ANSWER = {
  answer: v.optional(v.pipe(v.string(), v.maxLength(3000)), ''),
  sources: v.optional(v.pipe(v.array(ClaimedCitationSchema), v.maxLength(5)), []),
};
const ReplySchema = v.object({ ...CLAIMED_ANSWER, known: v.boolean() });
const SKILL = new URL('SKILL.md', import.meta.url);

const CommentReplySchema = v.object({
  comment_is: v.pipe(
    v.picklist(['question', 'objection', 'nothing']),
    v.description(
      '`objection`: it says that the cause in our_earlier_result is wrong. `nothing`: thanks, a status note, or words meant for another person. Answer only a `question`.',
    ),
  ),
  ...CLAIMED_ANSWER,
  known: v.optional(v.boolean(), false),
});

export interface AnswerTools {
  model: Model;
  checkout: Checkout;
}

/** Masked first, or the cut could leave half a credential that nothing recognises. */
export const shorten = (text: string, characters: number) => shortenReport(maskSecrets(text), characters);

/** One section for each message and each issue, so that nobody's text can pose as another's. */
export function contextSections({ thread = [], item, diff, earlierResult, earlierAnswers = [] }: Question) {
  const sections: Record<string, string> = {};
  for (const { number, title, text } of earlierAnswers) {
    sections[`earlier_issue_${number}`] = `#${number}: ${title}\nMaintainers answered:\n${text}`;
  }
  if (item) sections['issue_or_pull_request'] = shorten(item, CONTEXT_CHARACTERS);
  if (diff) sections['diff'] = shorten(diff, CONTEXT_CHARACTERS);
  if (earlierResult) sections['our_earlier_result'] = shorten(earlierResult, CONTEXT_CHARACTERS);
  const messages = thread.slice(-MAX_MESSAGES);
  for (const [index, { from, text }] of messages.entries()) {
    const share = Math.floor(CONTEXT_CHARACTERS / messages.length);
    sections[`message_${index + 1}_from_${from}`] = shorten(text, share);
  }
  return sections;
}

/** Null when there is no answer, or none of its sources holds what it quoted. */
export async function checkAnswer(
  { answer, sources: claims }: { answer: string; sources: ClaimedCitation[] },
  { earlierAnswers = [] }: Question,
  checkout: Checkout,
): Promise<Answer | null> {
  const isQuoted = ({ number, text }: EarlierAnswer) =>
    claims.some(({ path, quote }) => path.trim() === `#${number}` && findQuote(text, quote));
  const sources = await checkCitations(checkout, claims);
  const issues = earlierAnswers.filter(isQuoted).map(({ number }) => number);
  if (!answer.trim() || sources.length + issues.length === 0) return null;
  return { text: answer.trim(), commit: checkout.commit, sources, issues };
}

async function ask<Reply extends v.InferOutput<typeof ReplySchema>>(
  schema: v.GenericSchema<unknown, Reply>,
  question: Question,
  { model, checkout }: AnswerTools,
) {
  const passages = await findPassages(
    checkout,
    [question.text, ...(question.item?.split('\n', 1) ?? [])].join('\n'),
  );
  const untrusted = {
    passages: passages.map((passage) => `# ${passage.path}\n${passage.text}`).join('\n\n') || 'None match.',
    ...contextSections(question),
    question: shorten(question.text, QUESTION_CHARACTERS),
  };
  const input = { untrusted, guidance: question.guidance, tools: codeTools(checkout) };
  const reply = await model.run({ skill: SKILL, schema }, input);
  return { reply, answer: reply.known ? await checkAnswer(reply, question, checkout) : null };
}

/** Null when the model does not know. */
export async function answerQuestion(question: Question, tools: AnswerTools): Promise<Answer | null> {
  return (await ask(ReplySchema, question, tools)).answer;
}

/** For a comment addressed to us, which may be no question at all. */
export async function answerComment(question: Question, tools: AnswerTools) {
  const { reply, answer } = await ask(CommentReplySchema, question, tools);
  return { kind: reply.comment_is, answer };
}
