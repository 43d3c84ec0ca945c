/** What maintainers have asked of triage. It is read from the timeline, so it holds for later edits and with no store. */
import { roleReader } from '../../answering/comments.ts';
import type { Config } from '../../config/schema.ts';
import type { ItemRecord } from '../../core/item-record.ts';
import {
  commentsIn,
  hasName,
  isPerson,
  lastLabelEvent,
  type Conversation,
  type ItemEvent,
} from '../../core/subject.ts';
import { canTriage } from '../../github/reads.ts';
import type { RepositoryClient } from '../../github/repository.ts';
import { postedNotices } from '../../similar/announce.ts';
import { noticesIn } from '../../similar/notices.ts';
import { parseCommands } from '../../text/commands.ts';

export interface Requests {
  /** The comments with `/repokeeper triage` or `plan`, from people who may give them. */
  commands: ItemEvent[];
  /** The comment that disputes our analysis, unless a command came after it. */
  objection: ItemEvent | undefined;
  plansFeature: boolean;
  /** Someone who knew that it seems a duplicate asked us to go on. */
  despiteDuplicate: boolean;
}

const asksForPlan = ({ body = '' }: ItemEvent) => parseCommands(body).includes('plan');
const isCommand = (event: ItemEvent) =>
  asksForPlan(event) || parseCommands(event.body ?? '').includes('triage');

export async function readTriageCommands(
  github: RepositoryClient,
  conversation: Conversation,
): Promise<ItemEvent[]> {
  const roleOf = roleReader(github);
  const commands: ItemEvent[] = [];
  for (const event of commentsIn(conversation).filter(isCommand)) {
    if (isPerson(event.actor) && canTriage(await roleOf(event.actor))) commands.push(event);
  }
  return commands;
}

export function requestsIn(
  conversation: Conversation,
  commands: ItemEvent[],
  { record, config, forced }: { record?: ItemRecord; config: Config; forced?: boolean },
): Requests {
  const { item, events } = conversation;
  const last = commentsIn(conversation).find(({ id }) => id !== undefined && id === record?.requests?.triage);
  const plansFeature = commands.some(asksForPlan);

  const { duplicate } = config.labels;
  const isKnownDuplicate = postedNotices(conversation, record).length > 0 || hasName(item.labels, duplicate);
  const marks = [
    ...noticesIn(conversation).map(({ comment }) => comment),
    lastLabelEvent(conversation, duplicate),
  ];
  const markedAt = events.findLastIndex((event) => marks.includes(event));
  const wasAskedSince = markedAt >= 0 && commands.some((command) => events.indexOf(command) > markedAt);
  return {
    commands,
    objection: last && !isCommand(last) ? last : undefined,
    plansFeature,
    despiteDuplicate: plansFeature || (isKnownDuplicate && (forced || wasAskedSince)),
  };
}
