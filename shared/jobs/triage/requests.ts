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
import { ANALYSIS_KEY } from '../../spec.ts';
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
const isCommand = ({ body = '' }: ItemEvent) =>
  parseCommands(body).some((command) => command === 'triage' || command === 'plan');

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

/** A plan is asked for whatever our notice says. Only a maintainer's later label outweighs it. */
function wasDuplicateOverruled(conversation: Conversation, commands: ItemEvent[], label: string): boolean {
  const { item, events } = conversation;
  const positionOf = (event?: ItemEvent) => (event ? events.indexOf(event) : -1);
  const labelledAt = hasName(item.labels, label) ? positionOf(lastLabelEvent(conversation, label)) : -1;
  if (positionOf(commands.findLast(asksForPlan)) > labelledAt) return true;

  const markedAt = Math.max(labelledAt, positionOf(noticesIn(conversation).at(-1)?.comment));
  // `--force` leaves no comment but our analysis.
  const analysis = events.find(({ markers }) => markers.includes(ANALYSIS_KEY));
  return markedAt >= 0 && [commands.at(-1), analysis].some((event) => positionOf(event) > markedAt);
}

export function requestsIn(
  conversation: Conversation,
  commands: ItemEvent[],
  { record, config, forced = false }: { record?: ItemRecord; config: Config; forced?: boolean },
): Requests {
  const last = commentsIn(conversation).find(({ id }) => id !== undefined && id === record?.requests?.triage);
  const { duplicate } = config.labels;
  const isKnownDuplicate =
    postedNotices(conversation, record).length > 0 || hasName(conversation.item.labels, duplicate);
  return {
    commands,
    objection: last && !isCommand(last) ? last : undefined,
    plansFeature: commands.some(asksForPlan),
    despiteDuplicate:
      (forced && isKnownDuplicate) || wasDuplicateOverruled(conversation, commands, duplicate),
  };
}
