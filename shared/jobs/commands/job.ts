import * as v from 'valibot';
import type { Effect } from '../../core/effect.ts';
import { digest } from '../../core/hash.ts';
import type { ItemFlags } from '../../core/plan.ts';
import { readServedSince } from '../../core/served-since.ts';
import type { Item } from '../../core/subject.ts';
import { MINUTE_MS } from '../../core/time.ts';
import { canTriage, readRole } from '../../github/reads.ts';
import type { Job } from '../../job.ts';
import { answer, type Answer } from './answer.ts';
import { explainForComment } from './explanation.ts';
import type { Command } from '../../text/commands.ts';
import { requestsIn, type Request } from './requests.ts';

interface CommandsSubject {
  item: Item;
  requests: Request[];
}

export type CommandsResult = { command: Command; sender: string; outcome: Answer['outcome'] }[];

const MemorySchema = v.object({
  /** Ids of the comments that have been answered. */
  handled: v.array(v.number()),
});
type CommandsMemory = v.InferOutput<typeof MemorySchema>;

/** Each costs a permission check and a reaction. The rest go to a later run. */
const MAX_REQUESTS_A_RUN = 20;
/** How far back a run looks before any sweep has noted when the repository joined. */
const LATE_DELIVERY_MS = 10 * MINUTE_MS;

const NOT_REOPENED =
  'Repokeeper could not reopen this pull request. GitHub refuses once the branch has been force-pushed or deleted, or has another open pull request. Please open a new pull request, or put the branch back as it was and reply again.';

export const commandsJob: Job<CommandsSubject, CommandsResult, CommandsMemory> = {
  memorySchema: MemorySchema,

  async read(context) {
    const { store, task, previous } = context;
    const [conversation, servedSinceMs] = await Promise.all([
      context.conversation(),
      readServedSince(store, task.repositoryId),
    ]);
    const handled = new Set(previous.memory?.handled);
    const requests = requestsIn(
      conversation,
      servedSinceMs ?? Date.parse(task.firstSeenAt) - LATE_DELIVERY_MS,
    )
      .filter(({ commentId }) => !handled.has(commentId))
      .slice(0, MAX_REQUESTS_A_RUN);
    return requests.length > 0 ? { item: conversation.item, requests } : { skip: 'No new command.' };
  },

  fingerprint: ({ requests }) => requests.map(({ commentId, commands }) => [commentId, commands]),

  // Our closing comment promised a way back, so a refusal must not be silent.
  onGiveUp: ({ item }, reason) =>
    item.isPullRequest && !item.isOpen && /\b422 to PATCH\b/.test(reason)
      ? [{ type: 'comment', key: 'command/not-reopened', body: NOT_REOPENED, mode: 'once' }]
      : [],

  async decide({ item, requests }, tools) {
    const { jobs, config, github, record, previous } = tools;
    const rights = new Map<string, boolean>();
    for (const sender of new Set(requests.map((request) => request.sender))) {
      rights.set(sender, canTriage(await readRole(github, sender)));
    }
    const wantsExplanation = requests.some(
      ({ sender, commands }) => rights.get(sender) && commands.includes('explain'),
    );
    const explanation = wantsExplanation ? await explainForComment(tools) : undefined;

    const result: CommandsResult = [];
    const effects = new Map<string, Effect>();
    const add = (effect: Effect) => effects.set(digest(effect), effect);
    let flags: ItemFlags = {};
    for (const request of requests) {
      const { commentId, sender } = request;
      const situation = { jobs, item, record, config, explanation, mayTriage: rights.get(sender) === true };
      const answers = request.commands.map((command) => ({
        command,
        ...answer(command, request, situation),
      }));
      const isUnderstood = answers.some(({ outcome }) => outcome === 'done');
      for (const { command, outcome, reply, ...given } of answers) {
        result.push({ command, sender, outcome });
        // Keyed by its text: the same mistake is explained once on an item.
        if (reply) add({ type: 'comment', key: `command/${digest(reply)}`, body: reply, mode: 'once' });
        given.effects?.forEach(add);
        flags = { ...flags, ...given.flags, requests: { ...flags.requests, ...given.flags?.requests } };
      }
      add({ type: 'react', commentId, content: isUnderstood ? 'eyes' : 'confused' });
    }

    if (requests.length === MAX_REQUESTS_A_RUN) {
      add({ type: 'enqueue', job: 'commands', number: item.number, cause: 'command', delaySeconds: 60 });
    }
    const handled = [...(previous.memory?.handled ?? []), ...requests.map(({ commentId }) => commentId)];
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
