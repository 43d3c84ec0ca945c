/** Which comments speak to us. Whether they need an answer is for the model to say. */
import { keyIn, saidBefore, type Comment } from '../../answering/comments.ts';
import { isPerson, sameName } from '../../core/subject.ts';
import { DAY_MS } from '../../core/time.ts';
import { FINDING_KEY } from '../../review-ledger.ts';
import { parseCommands } from '../../text/commands.ts';
import { ownWords } from '../../text/markdown.ts';

export interface Question {
  comment: Comment;
  /** `reply` is in one of our review threads, and does not name us. */
  how: 'ask' | 'mention' | 'reply';
  /** The first comment of its thread, if that is a finding of ours. */
  finding: Comment | undefined;
}

/** Answers to one person in one place. It also ends an exchange with a bot that uses a person's account. */
export const MAX_ROUNDS = 5;
/** Over a shorter time, a bot that takes hours to reply would never reach the limit. */
const ROUNDS_COUNT_FOR_MS = 7 * DAY_MS;

const MENTION = /(?<![\w/])@([\w-]+)(?![\w/-])/g;

function howAsked({ body }: Comment, botLogin: string, isOurThread: boolean): Question['how'] | undefined {
  const commands = parseCommands(body);
  if (commands.length > 0) return commands.includes('ask') ? 'ask' : undefined;
  const words = ownWords(body);
  // With a personal token we have no name of our own: a mention is for its holder.
  if ([...words.matchAll(MENTION)].some(([, name]) => sameName(`${name}[bot]`, botLogin))) return 'mention';
  return isOurThread && !words.startsWith('@') ? 'reply' : undefined;
}

export function questionsIn(comments: Comment[], botLogin: string, sinceMs: number): Question[] {
  const findings = new Map<number | undefined, Comment>(
    comments
      .filter(({ markers }) => markers.some((key) => key.startsWith(FINDING_KEY)))
      .map((one) => [one.threadId, one]),
  );
  return comments.flatMap((comment) => {
    if (!isPerson(comment.actor) || comment.atMs < sinceMs) return [];
    const finding = comment.threadId ? findings.get(comment.threadId) : undefined;
    const how = howAsked(comment, botLogin, finding !== undefined);
    return how ? { comment, how, finding } : [];
  });
}

export const answerKey = ({ id }: Comment) => `answer/${id}`;

/** Tells whether we have answered a comment. `posted` covers the time until GitHub lists the answer. */
export function answeredIn(comments: Comment[], posted: Record<string, number> = {}) {
  const keys = new Set([...Object.keys(posted), ...comments.flatMap(({ markers }) => markers)]);
  return (comment: Comment) => keys.has(keyIn(comment, answerKey(comment)));
}

/** What the same person said in the same place, in the week before the comment. */
export function earlierRounds(comment: Comment, comments: Comment[]): Comment[] {
  return saidBefore(comment, comments).filter(
    ({ actor, atMs }) =>
      sameName(actor.login, comment.actor.login) && atMs > comment.atMs - ROUNDS_COUNT_FOR_MS,
  );
}
