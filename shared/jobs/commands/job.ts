import { wasToldToIgnore } from '../../admit.ts';
import {
  readComments,
  readCutOffs,
  roleReader,
  HandledSchema,
  type Comment,
  type Handled,
} from '../../answering/comments.ts';
import { followUp, type Effect } from '../../core/effect.ts';
import { digest } from '../../core/hash.ts';
import { changedMemory } from '../../core/memory.ts';
import type { ItemFlags } from '../../core/plan.ts';
import { isIgnored, isConfidential, type Item } from '../../core/subject.ts';
import type { Job, ReadContext } from '../../job.ts';
import { readKeeping } from '../../memory/keeping.ts';
import { missedWork } from '../../missed.ts';
import type { Command } from '../../text/commands.ts';
import { carryOut, type CommandOutcome, type Situation } from './carry-out.ts';
import { explainForComment } from './explanation.ts';
import { requestsIn, type Request } from './requests.ts';

interface CommandsSubject {
  item: Item;
  comments: Comment[];
  requests: Request[];
  servedMs: number;
}

export type CommandsResult = { command: Command; sender: string; outcome: CommandOutcome['outcome'] }[];

/** Each costs a permission check and a reaction. The rest go to a later run. */
const MAX_REQUESTS_A_RUN = 20;

const NOT_REOPENED =
  'Repokeeper could not reopen this pull request. GitHub refuses once the branch has been force-pushed or deleted, or has another open pull request. Please open a new pull request, or put the branch back as it was and reply again.';

const namesIn = ({ commands }: Request) => commands.map(({ command }) => command);

async function readSituation(
  { item, comments, requests }: CommandsSubject,
  context: ReadContext,
): Promise<Omit<Situation, 'role'>> {
  const { jobs, config, github, record } = context;
  const asked = requests.flatMap(namesIn);
  return {
    ...(await readKeeping(context)),
    jobs,
    record,
    config,
    comments,
    explanation: asked.includes('explain') ? await explainForComment(context) : undefined,
    isIgnored:
      record?.ignored === true ||
      isIgnored(item, config.ignore) ||
      ((asked.includes('review') || asked.includes('ask')) &&
        (await wasToldToIgnore(github, await context.conversation()))),
  };
}

export const commandsJob: Job<CommandsSubject, CommandsResult, Handled> = {
  memorySchema: HandledSchema,

  async read(context) {
    const [comments, cutOffs] = await Promise.all([readComments(context), readCutOffs(context)]);
    const conversation = await context.conversation();
    const handled = new Set(context.previous.memory?.handled);
    // A workflow has no record, so there our reaction is what shows that an earlier run took a command.
    const wasTaken = ({ eyes = 0, atMs }: Comment) =>
      !context.isStoreKept && eyes > 0 && atMs < Date.parse(context.task.firstSeenAt);
    const requests = requestsIn(conversation, comments, cutOffs)
      .filter(({ comment }) => !handled.has(comment.id) && !wasTaken(comment))
      .slice(0, MAX_REQUESTS_A_RUN);
    return requests.length > 0
      ? { item: conversation.item, comments, requests, servedMs: cutOffs.servedMs }
      : { skip: 'No new command.' };
  },

  fingerprint: ({ requests }) => requests.map((request) => [request.comment.id, namesIn(request)]),

  // Our closing comment promised a way back, so a refusal must not be silent.
  onGiveUp: ({ item }, { reason }) =>
    item.isPullRequest && !item.isOpen && /\b422 to PATCH\b/.test(reason)
      ? [{ type: 'comment', key: 'command/not-reopened', body: NOT_REOPENED, mode: 'once' }]
      : [],

  async decide(subject, tools) {
    const { item, requests, servedMs } = subject;
    const { record } = tools;
    const situation = await readSituation(subject, tools);
    const roleOf = roleReader(tools.github);
    const result: CommandsResult = [];
    const effects = new Map<string, Effect>();
    function add(effect: Effect) {
      // A reply must not tell the public that an item is confidential.
      const speaks = effect.type === 'comment' || effect.type === 'reply';
      if (speaks && isConfidential(item, record)) return;
      if (effect.type === 'remember') situation.memory = changedMemory(situation.memory, effect);
      effects.set(digest(effect), effect);
    }
    let flags: ItemFlags = {};
    for (const request of requests) {
      const { id: commentId, actor, threadId } = request.comment;
      const role = await roleOf(actor);
      let isUnderstood = false;
      for (const written of request.commands) {
        const { outcome, ...given } = carryOut(written, request, { ...situation, role });
        result.push({ command: written.command, sender: actor.login, outcome });
        isUnderstood ||= outcome === 'done';
        given.effects?.forEach(add);
        flags = { ...flags, ...given.flags, requests: { ...flags.requests, ...given.flags?.requests } };
      }
      add({
        type: 'react',
        commentId,
        content: isUnderstood ? 'eyes' : 'confused',
        ...(threadId && { inThread: true }),
      });
    }

    // The sweep passed over the item while it was ignored, and looks again only when it changes.
    if (record?.ignored && flags.ignored === false) {
      const owed = missedWork(item, { ...record, ignored: false }, { ...tools, openedSinceMs: servedMs });
      for (const { job } of owed) add(followUp(job, item.number, 'command'));
    }
    if (requests.length === MAX_REQUESTS_A_RUN) add(followUp('commands', item.number, 'command', 60));
    const handled = [...(tools.previous.memory?.handled ?? []), ...requests.map(({ comment }) => comment.id)];
    return {
      summary: result
        .map(({ command, sender, outcome }) => `${command} from ${sender}: ${outcome}`)
        .join('; '),
      verdict: result.at(-1)?.command,
      result,
      effects: [...effects.values()],
      flags,
      isRequested: true,
      memory: { handled },
    };
  },
};
