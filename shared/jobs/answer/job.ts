/** Answers those who speak to us, one answer in each run. */
import {
  readComments,
  readCutOffs,
  refusalTo,
  replyTo,
  roleReader,
  HandledSchema,
  type Comment,
  type Handled,
} from '../../answering/comments.ts';
import { followUp } from '../../core/effect.ts';
import { DeferredError, GoneError, messageOf, PermanentError } from '../../core/errors.ts';
import { MAX_ATTEMPTS } from '../../core/limits.ts';
import { NEEDS_HUMAN } from '../../core/plan.ts';
import { hasName, sameName, type Conversation } from '../../core/subject.ts';
import { canTriage, type Role } from '../../github/reads.ts';
import type { Job, JobTools } from '../../job.ts';
import { withMemory } from '../../memory/rules.ts';
import { suggestsVulnerability } from '../../confidential.ts';
import { answeredIn, answerKey, earlierRounds, MAX_ROUNDS, questionsIn, type Question } from './questions.ts';
import { QUIET, type Response } from './turn.ts';

interface Subject {
  conversation: Conversation;
  comments: Comment[];
  /** Those that no finished run has handled, oldest first. */
  questions: Question[];
  /** Those of them that have no answer. */
  waiting: Comment[];
  isRetry: boolean;
}

/** Each can cost a permission check. The rest go to a later run. */
const MAX_QUESTIONS_A_RUN = 20;

const FAILED = 'Sorry, I could not work out an answer. Please ask again.';
const NO_MODEL = 'No model is configured here, so I cannot answer questions.';
const PARKED = 'This issue waits for a maintainer, so I do not answer here.';
const ENOUGH = `I give one person at most ${MAX_ROUNDS} answers a week in one place, so I will stop here. A maintainer can take it further.`;

async function askModel(
  question: Question,
  role: Role,
  { conversation, comments }: Subject,
  given: JobTools,
): Promise<Response> {
  const { model, record, signal, log } = given;
  if (!model)
    return question.how === 'reply'
      ? QUIET
      : { verdict: 'no-model', effects: [replyTo(question.comment, NO_MODEL)] };
  const turn = { ...question, conversation, comments, role, tools: { ...(await withMemory(given)), model } };
  try {
    // Loaded on demand: most runs end before this point.
    return await (question.finding
      ? (await import('./about-finding.ts')).respondAboutFinding(question.finding, turn)
      : (await import('./about-item.ts')).respondAboutItem(turn));
  } catch (error) {
    // If the runner gave up instead, a question that trips the model would get the item labelled.
    const isLast =
      error instanceof PermanentError || (record?.jobs.answer?.attempt?.count ?? 0) >= MAX_ATTEMPTS;
    if (!isLast || signal.aborted || error instanceof DeferredError || error instanceof GoneError)
      throw error;
    log.warn({ reason: messageOf(error) }, 'could not answer');
    return { verdict: 'failed', reply: FAILED };
  }
}

/** Triage may not have marked the issue as confidential, and the question itself may be the report. */
function mayReportVulnerability(comment: Comment, { conversation: { item }, comments }: Subject): boolean {
  const said = comments.filter((one) => one === comment || sameName(one.actor.login, item.author.login));
  return (
    !item.isPullRequest && suggestsVulnerability(item.title, [item.body, ...said.map(({ body }) => body)])
  );
}

async function respond(question: Question, role: Role, subject: Subject, tools: JobTools): Promise<Response> {
  const { comment, how } = question;
  const { comments } = subject;
  const { item } = subject.conversation;
  if (mayReportVulnerability(comment, subject)) return QUIET;
  if (!sameName(comment.actor.login, item.author.login) && !canTriage(role)) {
    // The commands job refuses an `ask`, and a bystander's reply may not be meant for us.
    return how === 'mention' ? { verdict: 'refused', effects: [refusalTo(comment)] } : QUIET;
  }
  // With no verdict from triage, as in a workflow, this label is all that marks a vulnerability.
  const hasNoVerdict = !item.isPullRequest && !(tools.isStoreKept && tools.record?.jobs.triage);
  if (hasNoVerdict && hasName(item.labels, tools.config.labels.needsHuman))
    return { verdict: 'parked', effects: [replyTo(comment, PARKED)] };
  const rounds = earlierRounds(comment, comments).filter(answeredIn(comments, tools.record?.posted)).length;
  if (rounds >= MAX_ROUNDS) return { verdict: 'enough', effects: [replyTo(comment, ENOUGH)] };
  return askModel(question, role, subject, tools);
}

export const answerJob: Job<Subject, undefined, Handled> = {
  memorySchema: HandledSchema,

  async read(context) {
    const { github, previous, record } = context;
    const [comments, { recentMs }] = await Promise.all([readComments(context), readCutOffs(context)]);
    const handled = new Set(previous.memory?.handled);
    const questions = questionsIn(comments, github.botLogin, recentMs).filter(
      ({ comment }) => !handled.has(comment.id),
    );
    if (questions.length === 0) return { skip: 'No new question.' };
    const isAnswered = answeredIn(comments, record?.posted);
    return {
      conversation: await context.conversation(),
      comments,
      questions,
      waiting: questions.map(({ comment }) => comment).filter((comment) => !isAnswered(comment)),
      isRetry: previous.state === NEEDS_HUMAN,
    };
  },

  // A later question must not drop a half-applied answer. After the runner gave up, it must start the job again.
  fingerprint: ({ questions, isRetry }) =>
    questions.slice(0, isRetry ? undefined : 1).map(({ comment }) => [comment.id, isRetry]),

  onGiveUp: ({ waiting: [first, next], conversation }) => [
    ...(first ? [replyTo(first, FAILED, answerKey(first))] : []),
    ...(next ? [followUp('answer', conversation.item.number, 'next-question')] : []),
  ],

  async decide(subject, tools) {
    const { comments, questions, conversation } = subject;
    const isAnswered = answeredIn(comments, tools.record?.posted);
    const roleOf = roleReader(tools.github);
    const handled = [...(tools.previous.memory?.handled ?? [])].filter((id) =>
      comments.some((one) => one.id === id),
    );
    let response = QUIET;
    const effects = [];
    for (const question of questions.slice(0, MAX_QUESTIONS_A_RUN)) {
      const { comment } = question;
      handled.push(comment.id);
      if (isAnswered(comment)) continue;
      response = await respond(question, await roleOf(comment.actor), subject, tools);
      effects.push(...(response.effects ?? []));
      if (response.reply) effects.push(replyTo(comment, response.reply, answerKey(comment)));
      if (response !== QUIET) break;
    }
    if (questions.some(({ comment }) => !handled.includes(comment.id)))
      effects.push(followUp('answer', conversation.item.number, 'next-question'));
    return {
      summary: `Comment ${handled.at(-1)}: ${response.verdict}`,
      verdict: response.verdict,
      effects,
      flags: response.flags,
      memory: { handled },
    };
  },
};
