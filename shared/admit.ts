/** The only answer to "may this job run on this item, and may it write?". */
import type { Config } from './config/schema.ts';
import { GoneError, LockedError } from './core/errors.ts';
import { NEEDS_HUMAN } from './core/plan.ts';
import { commentsIn, isIgnored, isPerson, isConfidential, type Conversation } from './core/subject.ts';
import type { JobKind } from './core/task.ts';
import { canTriage, readRole } from './github/reads.ts';
import type { Repository, RepositoryClient } from './github/repository.ts';
import type { Admission, Applicability, Candidate, JobTable, ReadContext, Refusal, Skip } from './job.ts';
import { parseCommands } from './text/commands.ts';

const TOLD_TO_IGNORE = 'A maintainer asked Repokeeper to leave it alone.';

/** Start the markers of our confirmations of an `ignore` that was given in a review thread. */
export const IGNORE_KEYS = { on: 'command/ignore/', off: 'command/ignore-off/' };

export function mayWrite({ mode }: Config): boolean {
  return mode === 'live';
}

export function refuseIfArchived({ isArchived, fullName }: Repository): void {
  if (isArchived) throw new GoneError(`${fullName} is archived.`);
}

function bars(when: Applicability['closed'], forced: boolean): boolean {
  return when === 'never' || (when === 'when-forced' && !forced);
}

function refusalOf(runsOn: Applicability, kind: JobKind, candidate: Candidate): Refusal | undefined {
  const { item, record, config, forced } = candidate;
  if (bars(runsOn.ignored, forced)) {
    if (record?.ignored) return { skip: TOLD_TO_IGNORE };
    if (isIgnored(item, config.ignore)) return { skip: 'The configuration ignores it.' };
  }
  if (!item.isOpen && bars(runsOn.closed, forced)) return { skip: 'It is closed.' };
  if (runsOn.confidential === 'never' && isConfidential(item, record))
    return { skip: 'It may report a vulnerability.' };
  if (record?.jobs[kind]?.state === NEEDS_HUMAN && bars(runsOn.needingPerson, forced))
    return { skip: 'It waits for a person.' };
  return runsOn.refusal?.(candidate);
}

function withdrawOr(
  refusal: Refusal,
  runsOn: Applicability,
  { item, record }: Candidate,
): Admission | Refusal {
  const mustWithdraw = runsOn.confidential === 'to-withdraw' && isConfidential(item, record);
  return mustWithdraw ? { scope: 'withdraw' } : refusal;
}

/** The answer as far as the item and its record give it. It makes no request, so it can be asked of a whole list. */
export function admitListed(jobs: JobTable, kind: JobKind, candidate: Candidate): Admission | Refusal {
  const { runsOn } = jobs[kind];
  if (!runsOn) return { skip: 'It is a job on the whole repository.' };
  const refusal =
    candidate.item.isLocked && !runsOn.locked
      ? { skip: 'It is locked.' }
      : refusalOf(runsOn, kind, candidate);
  return refusal ? withdrawOr(refusal, runsOn, candidate) : { scope: 'full' };
}

/** Reads `/repokeeper ignore` from the comments, since this store may never have seen it. */
export async function wasToldToIgnore(
  github: RepositoryClient,
  conversation: Conversation,
): Promise<boolean> {
  const latestByPerson = new Map<string, boolean>();
  let confirmed: string | undefined;
  for (const { actor, body = '', markers } of commentsIn(conversation).toReversed()) {
    confirmed = Object.values(IGNORE_KEYS).find((start) => markers.some((key) => key.startsWith(start)));
    if (confirmed) break;
    if (!isPerson(actor) || latestByPerson.has(actor.login)) continue;
    const said = parseCommands(body).findLast((command) => command.startsWith('ignore'));
    if (said) latestByPerson.set(actor.login, said === 'ignore');
  }
  const wasConfirmed = confirmed === IGNORE_KEYS.on;
  if (!wasConfirmed && ![...latestByPerson.values()].includes(true)) return false;
  for (const [login, saidIgnore] of latestByPerson) {
    if (canTriage(await readRole(github, login))) return saidIgnore;
  }
  return wasConfirmed;
}

/** The whole answer, asked before every run. Throws a `GoneError` where GitHub would refuse every write. */
export async function admit(context: ReadContext): Promise<Admission | Skip> {
  const { jobs, task, github, config, record, forced } = context;
  if (!context.asOf) refuseIfArchived(github);
  const { runsOn } = jobs[task.job];
  if (!runsOn) return { scope: 'full' };
  const item = await context.item();
  const candidate = { item, record, config, forced };
  const answer = admitListed(jobs, task.job, candidate);
  // A maintainer often locks a vulnerability report, and our analysis must still come off it.
  if (item.isLocked && 'skip' in answer)
    throw new LockedError(`${github.fullName}#${item.number} is locked.`);
  const isExcepted = 'unless' in answer && answer.unless?.(await context.conversation());
  if ('skip' in answer && !isExcepted) return { skip: answer.skip };
  const mayBeIgnored = bars(runsOn.ignored, forced) && item.commentCount > 0;
  if (mayBeIgnored && (await wasToldToIgnore(github, await context.conversation())))
    return withdrawOr({ skip: TOLD_TO_IGNORE }, runsOn, candidate);
  return { scope: 'skip' in answer || isExcepted ? 'full' : answer.scope };
}
