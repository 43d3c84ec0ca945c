import { admitListed } from '../../admit.ts';
import type { Config } from '../../config/schema.ts';
import { isConfidential } from '../../core/confidential.ts';
import type { Effect } from '../../core/effect.ts';
import type { ItemRecord } from '../../core/item-record.ts';
import type { ItemFlags } from '../../core/plan.ts';
import type { Item } from '../../core/subject.ts';
import type { JobKind } from '../../core/task.ts';
import { isSkip, type JobTable } from '../../job.ts';
import { COMMAND_NAMES, type Command } from '../../text/commands.ts';
import { EXPLAIN_KEY } from './explanation.ts';
import type { Request } from './requests.ts';

export interface Situation {
  jobs: JobTable;
  item: Item;
  record: ItemRecord | undefined;
  config: Config;
  mayTriage: boolean;
  /** Undefined when there is nothing that may be shown. */
  explanation: string | undefined;
}

export interface Answer {
  outcome: 'done' | 'refused' | 'not-applicable';
  /** Said to a sender with the right to ask, when the command cannot be carried out. */
  reply?: string;
  effects?: Effect[];
  flags?: ItemFlags;
}

const USAGE = `Repokeeper's commands are ${COMMAND_NAMES.map((name) => `\`${name}\``).join(', ')}.`;

const cannot = (reply?: string): Answer => ({ outcome: 'not-applicable', reply });

function requestJob(job: JobKind, request: Request, { jobs, item, record, config }: Situation): Answer {
  const admission = admitListed(jobs, job, { item, record, config, forced: true });
  // A reply must not tell the public that an item is confidential.
  if (isSkip(admission)) return cannot(isConfidential(item, record) ? undefined : admission.skip);
  if (!item.isOpen) return cannot(`\`${job}\` works on open items only.`);
  return {
    outcome: 'done',
    flags: { requests: { [job]: request.commentId } },
    effects: [{ type: 'enqueue', job, number: item.number, cause: 'command' }],
  };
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

export function answer(command: Command, request: Request, situation: Situation): Answer {
  const { item, config, mayTriage, explanation } = situation;
  if (!mayTriage && !(command === 'reopen' && request.isFromAuthor)) return { outcome: 'refused' };
  switch (command) {
    case 'triage':
    case 'review':
    case 'duplicates':
      return requestJob(command, request, situation);
    case 'ignore':
      return { outcome: 'done', flags: { ignored: true }, effects: [removeMarks(config)] };
    case 'ignore off':
      return { outcome: 'done', flags: { ignored: false } };
    case 'explain':
      if (!explanation) return cannot();
      return {
        outcome: 'done',
        effects: [{ type: 'comment', key: EXPLAIN_KEY, body: explanation, mode: 'status' }],
      };
    case 'reopen': {
      if (!request.followsOurClose) {
        return cannot(
          item.isOpen || !mayTriage ? undefined : 'Repokeeper reopens only what it closed itself.',
        );
      }
      const effects: Effect[] = [{ type: 'reopen' }, removeMarks(config, config.labels.duplicate)];
      // GitHub's event for our own reopening is dropped like any bot's, and the reply may be an answer.
      if (!item.isPullRequest)
        effects.push({ type: 'enqueue', job: 'triage', number: item.number, cause: 'reopened' });
      return { outcome: 'done', effects };
    }
    case 'unknown':
      return cannot(USAGE);
  }
}
