import { messageOf } from '../core/errors.ts';
import { recordReversals, reversalsIn } from '../core/feedback.ts';
import type { Log } from '../core/ports.ts';
import type { Conversation } from '../core/subject.ts';
import type { ReadContext } from '../job.ts';

/** Records reversals from a timeline that the job reads anyway. A failure to do so does not fail the job. */
export function recordingFeedback(context: ReadContext, log: Log): ReadContext {
  async function readAndNote(): Promise<Conversation> {
    const conversation = await context.conversation();
    const reversals = reversalsIn(conversation, context.config.labels);
    await recordReversals(context.store, context.task, reversals).catch((error: unknown) =>
      log.warn({ reason: messageOf(error) }, 'could not record feedback'),
    );
    return conversation;
  }
  let noted: Promise<Conversation> | undefined;
  return { ...context, conversation: () => (noted ??= readAndNote()) };
}
