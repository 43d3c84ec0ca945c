/** The one stage that answers a question. An answer counts only if code finds its sources. */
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
import type { EarlierAnswer } from './earlier-answers.ts';
import { findPassages } from './passages.ts';

export interface Question {
  /** Its first line counts most in the search, like an issue's title. */
  text: string;
  /** What was said before it, oldest first. `from` is a role, such as `maintainer`. */
  thread?: { from: string; text: string }[];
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

const QUESTION_CHARACTERS = 6000;
const CONTEXT_CHARACTERS = 4000;
const MAX_MESSAGES = 8;

const ReplySchema = v.object({
  answer: v.optional(v.pipe(v.string(), v.maxLength(3000)), ''),
  sources: v.optional(v.pipe(v.array(ClaimedCitationSchema), v.maxLength(5)), []),
  known: v.boolean(),
});
const STAGE = { skill: new URL('SKILL.md', import.meta.url), schema: ReplySchema };

/** One section for each message and each issue, so that nobody's text can pose as another's. */
function contextSections({ thread = [], diff, earlierResult, earlierAnswers = [] }: Question) {
  const sections: Record<string, string> = {};
  for (const { number, title, text } of earlierAnswers) {
    sections[`earlier_issue_${number}`] = `#${number}: ${title}\nMaintainers answered:\n${text}`;
  }
  if (diff) sections['diff'] = shortenReport(diff, CONTEXT_CHARACTERS);
  if (earlierResult) sections['our_earlier_result'] = shortenReport(earlierResult, CONTEXT_CHARACTERS);
  const messages = thread.slice(-MAX_MESSAGES);
  for (const [index, { from, text }] of messages.entries()) {
    const share = Math.floor(CONTEXT_CHARACTERS / messages.length);
    sections[`message_${index + 1}_from_${from}`] = shortenReport(text, share);
  }
  return sections;
}

async function checkSources(
  claims: ClaimedCitation[],
  { earlierAnswers = [] }: Question,
  checkout: Checkout,
) {
  const isQuoted = ({ number, text }: EarlierAnswer) =>
    claims.some(({ path, quote }) => path.trim() === `#${number}` && findQuote(text, quote));
  return {
    sources: await checkCitations(checkout, claims),
    issues: earlierAnswers.filter(isQuoted).map(({ number }) => number),
  };
}

/** Null when the model does not know, or none of its sources holds what it quoted. */
export async function answerQuestion(
  question: Question,
  { model, checkout }: { model: Model; checkout: Checkout },
): Promise<Answer | null> {
  const text = shortenReport(question.text, QUESTION_CHARACTERS);
  const [title = '', ...body] = text.split('\n');
  const passages = await findPassages(checkout, { title, body: body.join('\n') });
  const reply = await model.run(STAGE, {
    untrusted: {
      passages: passages.map((passage) => `# ${passage.path}\n${passage.text}`).join('\n\n') || 'None match.',
      ...contextSections(question),
      question: text,
    },
    guidance: question.guidance,
    tools: codeTools(checkout),
  });
  if (!reply.known || !reply.answer.trim()) return null;
  const { sources, issues } = await checkSources(reply.sources, question, checkout);
  if (sources.length + issues.length === 0) return null;
  return { text: reply.answer.trim(), commit: checkout.commit, sources, issues };
}
