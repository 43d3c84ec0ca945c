/** What each command does. Pure: the job reads what it needs first. */
import { admitListed, IGNORE_KEYS } from '../../admit.ts';
import { refusalTo, replyTo, type Comment } from '../../answering/comments.ts';
import type { Config } from '../../config/schema.ts';
import { followUp, forcedRun, type Effect } from '../../core/effect.ts';
import { digest } from '../../core/hash.ts';
import type { ItemFlags } from '../../core/plan.ts';
import type { JobKind } from '../../core/task.ts';
import { canTriage, canWrite, type Role } from '../../github/reads.ts';
import { paragraphs } from '../../github/safe-markdown.ts';
import { isSkip, type ReadContext } from '../../job.ts';
import {
  forget,
  listRules,
  proposalBefore,
  remember,
  type Keeping,
  type MemoryAnswer,
} from '../../memory/keeping.ts';
import { COMMANDS, commandTable, type WrittenCommand } from '../../text/commands.ts';
import { EXPLAIN_KEY } from './explanation.ts';
import type { Request } from './requests.ts';

export interface Situation extends Keeping, Pick<ReadContext, 'jobs' | 'record' | 'config'> {
  comments: Comment[];
  role: Role;
  /** A maintainer or the configuration has told us to leave the item alone. */
  isIgnored: boolean;
  /** Undefined when there is nothing that may be shown. */
  explanation: string | undefined;
}

export interface CommandOutcome {
  outcome: 'done' | 'refused' | 'not-applicable';
  effects?: Effect[];
  flags?: ItemFlags;
}

const HELP = paragraphs(
  commandTable(),
  "To ask about a finding or dispute it, reply in its thread. A mention of Repokeeper's App works like `ask`.",
);
const UNKNOWN = 'That is not a command of Repokeeper. `/repokeeper help` lists them.';
const IGNORED = 'A maintainer asked Repokeeper to leave this alone.';

function cannot({ comment }: Request, why: string): CommandOutcome {
  return { outcome: 'not-applicable', effects: [replyTo(comment, why)] };
}

function whyNot(
  job: JobKind,
  forced: boolean,
  { jobs, item, record, config }: Situation,
): string | undefined {
  const admission = admitListed(jobs, job, { item, record, config, forced });
  return isSkip(admission) ? admission.skip : undefined;
}

function requestJob(job: JobKind, request: Request, situation: Situation): CommandOutcome {
  const { item, role, isIgnored } = situation;
  const refusal =
    (isIgnored && !canTriage(role) && IGNORED) ||
    whyNot(job, true, situation) ||
    (!item.isOpen && `\`${job}\` works on open items only.`);
  if (refusal) return cannot(request, refusal);
  return { outcome: 'done', ...forcedRun(job, item.number, 'command', request.comment.id) };
}

/** Only the labels that we put on come off. */
function removeMarks({ labels, stale }: Config, ...others: string[]): Effect {
  const remove = [
    labels.stale,
    labels.autoClose,
    ...others,
    ...(stale.closedLabel ? [stale.closedLabel] : []),
  ];
  return { type: 'labels', add: [], remove };
}

function setIgnored(ignored: boolean, { comment }: Request, { config }: Situation): CommandOutcome {
  const effects = ignored ? [removeMarks(config)] : [];
  // Other jobs look for this command in the conversation alone, so one in a review thread is confirmed there.
  if (comment.threadId) {
    const key = `${ignored ? IGNORE_KEYS.on : IGNORE_KEYS.off}${comment.id}`;
    const body = ignored ? IGNORED : 'A maintainer asked Repokeeper to take this up again.';
    effects.push({ type: 'comment', key, body, mode: 'once' });
  }
  return { outcome: 'done', flags: { ignored }, effects };
}

function reopen(request: Request, { item, config }: Situation): CommandOutcome {
  if (!request.followsOurClose)
    return item.isOpen
      ? { outcome: 'not-applicable' }
      : cannot(request, 'Repokeeper reopens only what it closed itself.');
  const effects: Effect[] = [{ type: 'reopen' }, removeMarks(config, config.labels.duplicate)];
  // GitHub's event for our own reopening is dropped like any bot's, and the reply may be an answer.
  if (!item.isPullRequest) effects.push(followUp('triage', item.number, 'reopened'));
  return { outcome: 'done', effects };
}

/** For maintainers' commands, whose answer may have changed and changed back since it was last given. */
function replyAgain({ comment }: Request, body: string): Effect {
  return replyTo(comment, body, `command/${digest(comment.id, body)}`);
}

function fromMemory(request: Request, { reply, change }: MemoryAnswer): CommandOutcome {
  const said = replyAgain(request, reply);
  return change
    ? { outcome: 'done', effects: [{ type: 'remember', ...change }, said] }
    : { outcome: 'not-applicable', effects: [said] };
}

export function carryOut(
  { command, text }: WrittenCommand,
  request: Request,
  situation: Situation,
): CommandOutcome {
  const { comment, isFromAuthor } = request;
  const { role, explanation, comments, isIgnored } = situation;
  if (command === 'unknown') return cannot(request, UNKNOWN);
  const { needs } = COMMANDS[command];
  const rights = { author: isFromAuthor || canTriage(role), triage: canTriage(role), write: canWrite(role) };
  if (needs !== 'anyone' && !rights[needs])
    return { outcome: 'refused', effects: [refusalTo(comment, needs)] };

  switch (command) {
    case 'ask': {
      // The answer job finds the question for itself.
      const refusal = isIgnored ? IGNORED : whyNot('answer', false, situation);
      return refusal ? cannot(request, refusal) : { outcome: 'done' };
    }
    case 'triage':
    case 'review':
    case 'duplicates':
      return requestJob(command, request, situation);
    case 'plan':
      return requestJob('triage', request, situation);
    case 'ignore':
    case 'ignore off':
      return setIgnored(command === 'ignore', request, situation);
    case 'explain':
      if (!explanation) return { outcome: 'not-applicable' };
      return {
        outcome: 'done',
        effects: [
          comment.threadId
            ? replyTo(comment, explanation)
            : { type: 'comment', key: EXPLAIN_KEY, body: explanation, mode: 'status' },
        ],
      };
    case 'reopen':
      return reopen(request, situation);
    case 'remember':
      return fromMemory(
        request,
        remember(text || (proposalBefore(comment, comments) ?? ''), comment, situation),
      );
    case 'forget':
      return fromMemory(request, forget(text, situation));
    case 'rules':
      return { outcome: 'done', effects: [replyAgain(request, listRules(situation))] };
    case 'help':
      return { outcome: 'done', effects: [replyTo(comment, HELP)] };
  }
}
