/** Tells the author of a new pull request or issue about earlier ones that are the same. */
import * as v from 'valibot';
import { readDocument } from '../../core/documents.ts';
import type { Effect } from '../../core/effect.ts';
import { GoneError } from '../../core/errors.ts';
import { itemId, ITEMS } from '../../core/item-record.ts';
import type { Plan } from '../../core/plan.ts';
import { hasName, type Conversation, type Item } from '../../core/subject.ts';
import { readItem } from '../../github/conversation.ts';
import type { Job, JobTools, ReadContext } from '../../job.ts';
import { isStillOriginal, pendingClosing, proposeClosing } from '../../similar/closing.ts';
import { kindOf } from '../../similar/entry.ts';
import { findDuplicates, type DuplicatesResult } from '../../similar/find.ts';
import { ItemIndex } from '../../similar/index/item-index.ts';
import { topUp } from '../../similar/index/sync.ts';
import { isSameThing } from '../../similar/matches.ts';
import { closedText, noticeText } from '../../similar/messages.ts';
import { keyOf, noticesIn, parseKey, rejectedNumbers } from '../../similar/notices.ts';
import { readCurrentTeam, seemsOnTeam, TEAM_PATH } from '../../similar/team.ts';

interface Subject {
  conversation: Conversation;
  /** When an announced closing falls due. */
  closesAtMs?: number;
  /** Set once it is due, if the original still stands. */
  original?: Pick<Item, 'id' | 'number'>;
}

type DuplicatesPlan = Plan<DuplicatesResult>;

const ON_THE_TEAM = `Its author is listed in ${TEAM_PATH}.`;

async function readOriginal(
  { github, store, config }: ReadContext,
  number: number,
): Promise<Subject['original']> {
  if ((await readDocument(store, ITEMS, itemId(github.id, number)))?.confidential) return undefined;
  try {
    const original = await readItem(github, number);
    return isStillOriginal(original, config) ? { id: original.id, number } : undefined;
  } catch (error) {
    if (error instanceof GoneError) return undefined;
    throw error;
  }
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
async function search(conversation: Conversation, tools: JobTools): Promise<DuplicatesResult | undefined> {
  const { item } = conversation;
  const { store, github, nowMs, forced, asOf } = tools;
  const index = await ItemIndex.open(store, github.id, kindOf(item));
  try {
    if (!forced && (await seemsOnTeam(index, github, item.author.login, nowMs))) return undefined;
    await topUp(index, github, nowMs);
    return await findDuplicates(
      index,
      { item, isLive: !asOf, asOfMs: asOf?.timeMs, rejected: rejectedNumbers(conversation) },
      tools,
    );
  } finally {
    await index.save(nowMs);
  }
}

const listed = (numbers: number[]) => numbers.map((number) => `#${number}`).join(', ');

async function noticePlan({ conversation, closesAtMs }: Subject, tools: JobTools): Promise<DuplicatesPlan> {
  const { item } = conversation;
  const { config, nowMs, forced, record, asOf } = tools;
  const isReplay = asOf?.timeMs !== undefined;
  // The record knows of a comment that GitHub does not list yet, or that someone deleted.
  const recorded = isReplay ? [] : Object.keys(record?.posted ?? {}).flatMap((key) => parseKey(key) ?? []);
  const told = [...new Set([...noticesIn(conversation), ...recorded].flatMap(({ numbers }) => numbers))];
  if (told.length > 0 && !forced) {
    return { summary: `Its author has been told of ${listed(told)}.`, effects: [], wakeAtMs: closesAtMs };
  }

  const result = await search(conversation, tools);
  if (!result) return { summary: ON_THE_TEAM, effects: [] };
  const same = [...result.duplicates, ...result.related].filter(isSameThing);
  const plan: DuplicatesPlan = {
    summary:
      same.length > 0
        ? `It may be the same as ${listed(same.map(({ number }) => number))}.`
        : 'No duplicate was found.',
    result,
    verdict: same[0]?.relation ?? 'none',
    engine: result.engine,
    effects: labelEffects(item, tools),
    wakeAtMs: closesAtMs,
  };
  const news = same.filter(({ number }) => !told.includes(number));
  if (!item.isOpen) return { ...plan, effects: [] };
  if (news.length === 0) return plan;

  // Closing depends on the whole timeline, which was not read if there are no comments.
  const mayAnnounce = config.duplicates.closeIssues && told.length === 0 && !asOf;
  const closing = mayAnnounce ? proposeClosing(await tools.conversation(), news, config, nowMs) : undefined;
  const key = keyOf({ numbers: news.map(({ number }) => number), closing });
  const comment: Effect = {
    type: 'comment',
    key,
    body: noticeText(kindOf(item), news, closing),
    mode: 'once',
  };
  return {
    ...plan,
    effects: [...plan.effects, comment],
    wakeAtMs: closing ? Date.parse(closing.day) : closesAtMs,
  };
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
