/** Tells the author of a new pull request or issue about earlier ones that are the same. */
import * as v from 'valibot';
import type { Effect } from '../../core/effect.ts';
import { GoneError, ifError } from '../../core/errors.ts';
import { textDigest, readRecord } from '../../core/item-record.ts';
import type { Plan } from '../../core/plan.ts';
import { hasName, isConfidential, type Conversation, type Item } from '../../core/subject.ts';
import { readItem } from '../../github/conversation.ts';
import type { Job, JobTools, ReadContext } from '../../job.ts';
import { attentionToMatches, planNotice, postedNotices, sameThingsIn } from '../../similar/announce.ts';
import { isStillOriginal, pendingClosing } from '../../similar/closing.ts';
import { kindOf } from '../../similar/entry.ts';
import { DuplicatesResultSchema, startSearch, type DuplicatesResult } from '../../similar/find.ts';
import { inquiryOf } from '../../similar/gather.ts';
import { withIndex } from '../../similar/index/item-index.ts';
import { closedText } from '../../similar/messages.ts';
import { readCurrentTeam, seemsOnTeam, TEAM_PATH } from '../../similar/team.ts';

interface Subject {
  conversation: Conversation;
  /** When an announced closing falls due. */
  closesAtMs?: number;
  /** Set once it is due, if the original still stands. */
  original?: Pick<Item, 'id' | 'number'>;
}

type DuplicatesPlan = Plan<DuplicatesResult>;

const TriageSearchSchema = v.object({ similar: DuplicatesResultSchema });

const ON_THE_TEAM = `Its author is listed in ${TEAM_PATH}.`;

async function readOriginal({ github, store, config }: ReadContext, number: number) {
  const record = await readRecord(store, github.id, number);
  const original = await readItem(github, number).catch(ifError(GoneError, undefined));
  const stands = original && isStillOriginal(original, config) && !isConfidential(original, record);
  return stands ? { id: original.id, number } : undefined;
}

function closingPlan({ id, number }: NonNullable<Subject['original']>, { config }: JobTools): DuplicatesPlan {
  return {
    summary: `Closed as a duplicate of #${number}.`,
    verdict: 'closed',
    effects: [
      { type: 'labels', add: [config.labels.duplicate], remove: [] },
      { type: 'comment', key: `duplicate-closed/${number}`, body: closedText(number), mode: 'once' },
      { type: 'close', reason: 'duplicate', duplicateOfId: id },
    ],
  };
}

function labelEffects({ isPullRequest, author, labels }: Item, { config }: JobTools): Effect[] {
  const label = config.labels.contributor;
  const applies =
    isPullRequest && config.duplicates.labelContributors && author.association === 'CONTRIBUTOR';
  return applies && !hasName(labels, label) ? [{ type: 'labels', add: [label], remove: [] }] : [];
}

/** Undefined if the author is on the team. */
function search(conversation: Conversation, tools: JobTools): Promise<DuplicatesResult | undefined> {
  const { item } = conversation;
  const { github, nowMs, forced, asOf } = tools;
  return withIndex(kindOf(item), tools, async (index) => {
    if (!forced && (await seemsOnTeam(index, github, item.author.login, nowMs))) return undefined;
    return (await startSearch(index, inquiryOf(conversation, asOf), tools)).findDuplicates();
  });
}

/** What triage found for this same text, unless it holds a match that the author has yet to hear of. */
function searchByTriage(
  item: Item,
  told: number[],
  { record, forced }: JobTools,
): DuplicatesResult | undefined {
  const { finished, result } = record?.jobs.triage ?? {};
  const found = v.is(TriageSearchSchema, result) ? result.similar : undefined;
  if (!found || forced || finished?.text !== textDigest(item)) return undefined;
  return sameThingsIn(found).every(({ number }) => told.includes(number)) ? found : undefined;
}

const listed = (numbers: number[]) => numbers.map((number) => `#${number}`).join(', ');

async function noticePlan({ conversation, closesAtMs }: Subject, tools: JobTools): Promise<DuplicatesPlan> {
  const { item } = conversation;
  const { config, nowMs, forced, record, asOf } = tools;
  const notices = postedNotices(conversation, asOf?.timeMs === undefined ? record : undefined);
  const told = [...new Set(notices.flatMap(({ numbers }) => numbers))];
  // Triage's notice may be too new for GitHub to list.
  const announcedAtMs = notices.flatMap(({ closing }) => (closing ? Date.parse(closing.day) : []));
  const wakeAtMs = closesAtMs ?? announcedAtMs.find((atMs) => atMs > nowMs);
  const known = searchByTriage(item, told, tools);
  if (told.length > 0 && !forced && !known) {
    return { summary: `Its author has been told of ${listed(told)}.`, effects: [], wakeAtMs };
  }

  const result = known ?? (await search(conversation, tools));
  if (!result) return { summary: ON_THE_TEAM, effects: [] };
  const same = sameThingsIn(result);
  const plan: DuplicatesPlan = {
    summary:
      same.length > 0
        ? `It may be the same as ${listed(same.map(({ number }) => number))}.`
        : 'No duplicate was found.',
    result,
    verdict: same[0]?.relation ?? 'none',
    engine: result.engine,
    attention: attentionToMatches(result, nowMs),
    effects: labelEffects(item, tools),
    wakeAtMs,
  };
  const news = same.filter(({ number }) => !told.includes(number));
  if (!item.isOpen) return { ...plan, effects: [] };
  if (news.length === 0) return plan;

  const mayClose = config.duplicates.closeIssues && told.length === 0 && !asOf;
  // Closing depends on the whole timeline, which was not read if there are no comments.
  const notice = planNotice(mayClose ? await tools.conversation() : conversation, news, {
    config,
    nowMs,
    mayClose,
  });
  return { ...plan, effects: [...plan.effects, notice.comment], wakeAtMs: notice.closesAtMs ?? wakeAtMs };
}

export const duplicatesJob: Job<Subject, DuplicatesResult> = {
  memorySchema: v.unknown(),

  async read(context) {
    const item = await context.item();
    // Notices and objections are all comments, so most new items need no timeline.
    const hasHistory = item.commentCount > 0;
    const conversation = hasHistory ? await context.conversation() : { item, events: [] };
    const closing = item.isOpen ? pendingClosing(conversation, context.config, context.nowMs) : undefined;
    if (!closing || context.nowMs < closing.dueAtMs) return { conversation, closesAtMs: closing?.dueAtMs };
    // The runner reads again just before it writes, so the original is checked at that moment too.
    return { conversation, original: await readOriginal(context, closing.original) };
  },

  fingerprint: ({ conversation: { item }, original }) => [
    item.title,
    item.body,
    item.isDraft,
    original?.number,
  ],

  async decide(subject, tools) {
    if (subject.original) return closingPlan(subject.original, tools);
    const plan = await noticePlan(subject, tools);
    const { login } = subject.conversation.item.author;
    const isOnTeam =
      plan.effects.length > 0 && !tools.forced && hasName(await readCurrentTeam(tools.github), login);
    return isOnTeam ? { summary: ON_THE_TEAM, effects: [] } : plan;
  },
};
