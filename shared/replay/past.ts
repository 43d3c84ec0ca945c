/** Reads a repository's history: each item as it was filed, and what people then did with it. */
import type { Checkout } from '../code/checkout.ts';
import { NO_COMMIT } from '../code/empty-checkout.ts';
import { fileKindOf, isTestPath } from '../code/file-kinds.ts';
import type { Config } from '../config/schema.ts';
import { ifRefused } from '../github/errors.ts';
import { listItems } from '../github/lists.ts';
import { request } from '../github/rest.ts';
import { closingReferences } from '../text/closing-references.ts';
import { ownWords } from '../text/markdown.ts';
import {
  commentsIn,
  hasName,
  isMaintainer,
  isOurLabel,
  isPerson,
  sameName,
  type Conversation,
  type Item,
} from '../core/subject.ts';
import { MINUTE_MS } from '../core/time.ts';
import { listPullFiles } from '../github/pulls.ts';
import type { Repository } from '../github/repository.ts';
import { effortLabels } from '../jobs/triage/labels.ts';
import { EFFORTS } from '../jobs/triage/result.ts';
import type { TriageTruth } from '../eval/measures.ts';

/** The newest items that people opened, oldest first, so that each commit's index builds on the last. */
export async function listLastItems(github: Repository, count: number, isWanted: (item: Item) => boolean) {
  const items: Item[] = [];
  let next: string | undefined;
  do {
    const page = await listItems(github, { state: 'all', sort: 'created', direction: 'desc' }, next);
    items.push(...page.rows.filter((item) => isPerson(item.author) && isWanted(item)));
    next = page.next;
  } while (next && items.length < count);
  return items.slice(0, count).reverse();
}

/** Nothing that happened later is left, except edits to the body: the REST API keeps no earlier text. */
export function asFiled({ item, events }: Conversation): Conversation {
  const filing = events.filter(
    ({ kind, actor, atMs }) =>
      kind === 'labeled' && sameName(actor?.login, item.author.login) && atMs <= item.createdAtMs + MINUTE_MS,
  );
  return {
    events: filing,
    item: {
      ...item,
      title: events.find(({ previousTitle }) => previousTitle !== undefined)?.previousTitle ?? item.title,
      labels: filing.flatMap(({ label }) => label ?? []),
      assignees: [],
      milestone: undefined,
      isOpen: true,
      stateReason: undefined,
      closedAtMs: undefined,
      isMerged: false,
      isLocked: false,
      thumbsUp: 0,
      commentCount: 0,
      updatedAtMs: item.createdAtMs,
    },
  };
}

export async function readCommitOfDay(github: Repository, timeMs: number): Promise<string | undefined> {
  const until = new Date(timeMs).toISOString();
  const query = { sha: github.defaultBranch, until, per_page: 1 };
  // GitHub answers 409 for a repository that nothing was ever pushed to.
  const commits = await request(github, 'GET /commits', query).catch(ifRefused(undefined, 409));
  return commits ? commits.data[0]?.sha : NO_COMMIT;
}

export interface Fix {
  /** `#12`, or a short commit id. */
  name: string;
  /** Those that existed before it, under their earlier names. */
  files: string[];
}

/** The merged pull request that says it closes the issue, or else the commit that closed it. */
export async function readFix(github: Repository, { item, events }: Conversation): Promise<Fix | undefined> {
  const pull = events.findLast(
    ({ source }) =>
      source?.isMerged &&
      sameName(source.repository ?? github.fullName, github.fullName) &&
      closingReferences(`${source.title}\n${source.body}`, github.fullName).includes(item.number),
  )?.source;
  if (pull) {
    const changed = (await listPullFiles(github, pull.number)).filter(({ status }) => status !== 'added');
    return { name: `#${pull.number}`, files: changed.map(({ path, previousPath }) => previousPath ?? path) };
  }
  const commit = item.isOpen ? undefined : events.findLast(({ kind }) => kind === 'closed')?.commit;
  if (!commit) return undefined;
  const name = commit.slice(0, 7);
  // The commit can be another repository's, and then GitHub refuses it here.
  const answer = await request(github, 'GET /commits/{ref}', { ref: commit }).catch(unlessUnknownCommit);
  const changed = (answer?.data.files ?? []).filter(({ status }) => status !== 'added');
  return { name, files: changed.map((file) => file.previous_filename ?? file.filename) };
}

export const unlessUnknownCommit = ifRefused(undefined, 404, 422);

/** The source files, or for a fix that has none, whatever else it changed. Tests and changelogs follow any fix. */
export async function filesToFind(changed: string[], code: Checkout): Promise<string[]> {
  const [existing, attributes] = await Promise.all([code.blobIds(), code.attributes()]);
  const files = changed.filter((path) => existing.has(path) && !isTestPath(path));
  const source = files.filter((path) => fileKindOf(path, attributes(path)) === 'source');
  return source.length > 0
    ? source
    : files.filter((path) => !/^(changelog|changes|history|news)\b/i.test(path));
}

/** In order of weight: spam that came through the bug form carries both labels. */
const KINDS: [kind: string, label: RegExp][] = [
  ['spam', /\bspam\b/i],
  ['invalid', /\b(invalid|not.a.bug)\b/i],
  ['question', /\b(question|support)$/i],
  ['feature', /\b(feature|enhancement)\b/i],
  ['bug', /\b(bug|defect|regression)\b/i],
];

function labelsByPeople(conversation: Conversation): string[] {
  return conversation.item.labels.filter((label) => !isOurLabel(conversation, label));
}

export function triageTruthOf(conversation: Conversation, fix: Fix | undefined, config: Config): TriageTruth {
  const labels = labelsByPeople(conversation);
  const [label] = KINDS.find(([, pattern]) => labels.some((name) => pattern.test(name))) ?? [];
  const { item } = conversation;
  const wasAnswered = commentsIn(conversation).some(({ actor }) => isPerson(actor) && isMaintainer(actor));
  const isRefused = label === 'spam' || label === 'invalid';
  // A form labels junk as a bug too, and that label often stays when the issue is thrown out.
  const wasOnlyFiledSo =
    label !== undefined &&
    !item.isOpen &&
    !wasAnswered &&
    labels.every((name) => hasName(asFiled(conversation).item.labels, name));
  return {
    label: wasOnlyFiledSo && !fix ? undefined : label,
    effort: EFFORTS.find((effort) => hasName(labels, effortLabels(config)[effort])),
    real: fix !== undefined || (item.isOpen && wasAnswered && !isRefused) || undefined,
  };
}

const DUPLICATE_OF =
  /(?<!\bnot (?:an? )?)\b(?:dup(?:licate|e)? of|duplicates|superseded by):? +(?:#|https?:\/\/[\w.:-]+\/([\w.-]+\/[\w.-]+)\/(?:issues|pull)\/)(\d{1,9})\b/gi;

export function duplicateTruthOf(conversation: Conversation, repository: string) {
  const { item, events } = conversation;
  const closer = item.isOpen ? undefined : events.findLast(({ kind }) => kind === 'closed')?.actor;
  const named = commentsIn(conversation)
    .filter(({ actor }) => isPerson(actor) && (isMaintainer(actor) || sameName(actor.login, closer?.login)))
    .flatMap(({ body = '' }) => [...ownWords(body).matchAll(DUPLICATE_OF)])
    .filter(([, home = repository]) => sameName(home, repository))
    .map((match) => Number(match[2]));
  const isMarked =
    named.length > 0 ||
    (item.stateReason === 'duplicate' && !closer?.isUs) ||
    labelsByPeople(conversation).some((label) => /\bduplicate\b/i.test(label));
  // Only an older item could have been found on the day.
  return { isMarked, originals: [...new Set(named)].filter((number) => number < item.number) };
}

export function endingOf(conversation: Conversation, fix: Fix | undefined): string {
  const { isOpen, isMerged, isPullRequest, stateReason } = conversation.item;
  const labels = labelsByPeople(conversation);
  const closed = isPullRequest ? 'closed' : `closed as ${(stateReason ?? 'completed').replace('_', ' ')}`;
  const ending = fix ? `fixed by ${fix.name}` : isMerged ? 'merged' : isOpen ? 'still open' : closed;
  return labels.length > 0 ? `${ending}, labelled ${labels.join(', ')}` : ending;
}
