/** One question being answered: what the model is shown of it, and what comes of it. */
import type { Question as ModelQuestion } from '../../answering/answer.ts';
import { saidBefore, type Comment } from '../../answering/comments.ts';
import type { Effect } from '../../core/effect.ts';
import { withoutMarkers } from '../../core/marker.ts';
import type { RejectedFinding } from '../../core/memory.ts';
import type { ItemFlags } from '../../core/plan.ts';
import type { Model } from '../../core/ports.ts';
import { isMaintainer, sameName, type Conversation } from '../../core/subject.ts';
import type { Role } from '../../github/reads.ts';
import type { JobTools } from '../../job.ts';
import { withRules } from '../../memory/rules.ts';
import type { Question } from './questions.ts';

export interface Turn extends Question {
  conversation: Conversation;
  comments: Comment[];
  role: Role;
  tools: JobTools & { model: Model; rejected: RejectedFinding[] };
}

export interface Response {
  /** For counting: `answered`, `withdrawn`, `quiet`. */
  verdict: string;
  /** Markdown that is safe to post. Left out, we say nothing. */
  reply?: string;
  effects?: Effect[];
  flags?: ItemFlags;
}

export const QUIET: Response = { verdict: 'quiet' };

/** The question and its thread. Bystanders are left out, so that they cannot steer an answer. */
export function modelQuestion(
  { comment, comments, finding, conversation, tools }: Turn,
  files: string[],
): ModelQuestion {
  function speakerOf({ actor }: Comment): string | false {
    if (actor.isUs) return 'us';
    if (sameName(actor.login, conversation.item.author.login)) return 'author';
    return (isMaintainer(actor) || sameName(actor.login, comment.actor.login)) && 'maintainer';
  }
  const thread = saidBefore(comment, comments).flatMap((one) => {
    const from = one !== finding && speakerOf(one);
    return from ? { from, text: withoutMarkers(one.body) } : [];
  });
  const { triage, rules } = tools.config;
  return {
    text: comment.body.replace(/^ ?\/repokeeper\s+ask\S*/im, '').trim(),
    thread,
    diff: comment.hunk,
    guidance: withRules(triage.guidance.answer, rules, files),
  };
}
