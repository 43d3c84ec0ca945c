/** What maintainers answered on the issues nearest to a question. */
import { shortenReport } from '../code/shorten-report.ts';
import { GoneError, ifError } from '../core/errors.ts';
import { commentsIn, isMaintainersReply, hasSecurityLabel } from '../core/subject.ts';
import { readConversation } from '../github/conversation.ts';
import type { Repository } from '../github/repository.ts';

export interface EarlierAnswer {
  number: number;
  title: string;
  /** Only maintainers' words, so that a stranger cannot plant an answer for us to repeat. */
  text: string;
}

const READ_ISSUES = 3;
const ANSWER_CHARACTERS = 800;

/** `nearest` comes from `startSearch`, which leaves out confidential issues. */
export async function readEarlierAnswers(
  github: Repository,
  nearest: { number: number }[],
  asOfMs = Infinity,
): Promise<EarlierAnswer[]> {
  async function read({ number }: { number: number }): Promise<EarlierAnswer[]> {
    const conversation = await readConversation(github, number).catch(ifError(GoneError, undefined));
    if (!conversation || hasSecurityLabel(conversation.item.labels)) return [];
    const text = commentsIn(conversation)
      .filter((comment) => isMaintainersReply(comment) && comment.atMs < asOfMs)
      .map(({ body }) => body)
      .join('\n\n');
    return text
      ? [{ number, title: conversation.item.title, text: shortenReport(text, ANSWER_CHARACTERS) }]
      : [];
  }
  return (await Promise.all(nearest.slice(0, READ_ISSUES).map(read))).flat();
}
