/** From an index to the matches of one item: certain evidence, then the model over the best of the rest. */
import * as v from 'valibot';
import { GoneError, ifError } from '../core/errors.ts';
import type { Item } from '../core/subject.ts';
import { readItem } from '../github/conversation.ts';
import { readListedPull } from '../github/index-reads.ts';
import type { JobTools } from '../job.ts';
import { withoutConfidential } from './confidential.ts';
import { confirm, type Question } from './confirm.ts';
import { toEntry, type Entry, type ItemKind } from './entry.ts';
import { gather, type Gathered, type Inquiry } from './gather.ts';
import type { ItemIndex } from './index/item-index.ts';
import { topUp } from './index/sync.ts';
import {
  certainFinding,
  EngineSchema,
  isSameAuthor,
  MatchSchema,
  isSameThing,
  judgedFinding,
  relationByState,
  toMatch,
  withoutSpentClaims,
  type Finding,
} from './matches.ts';
import type { Ranked } from './ranking/ranker.ts';
import { mentionsIn } from './ranking/terms.ts';

export const SHORTLIST = 10;
/** They move up in place of confidential ones. */
const SPARE_CANDIDATES = 3;
const MAX_MATCHES = 5;
const MAX_RELATED = 3;

export const DuplicatesResultSchema = v.object({
  kind: v.picklist(['pulls', 'issues']),
  /** Open items that are the same thing, oldest first. */
  duplicates: v.array(MatchSchema),
  related: v.array(MatchSchema),
  engine: EngineSchema,
  /** How many earlier items were compared, and whether those were all. */
  compared: v.number(),
  isComplete: v.boolean(),
});
export type DuplicatesResult = v.InferOutput<typeof DuplicatesResultSchema>;

type FindTools = Pick<JobTools, 'github' | 'store' | 'model' | 'config' | 'stage' | 'nowMs'>;

/** Not worth a model's time: next to nothing in common, once the form is set aside. */
export const sharesAnything = ({ signals }: Ranked<unknown>) => signals.words >= 0.1;
const looksAlike = ({ signals }: Ranked<Entry>) => signals.words >= 0.55 || signals.hunkOverlap >= 0.5;

function lookalikes(ranked: Ranked<Entry>[], relation: 'series' | 'similar', reason: string): Finding[] {
  return ranked
    .filter(looksAlike)
    .slice(0, MAX_RELATED)
    .map(({ candidate }) => ({ entry: candidate, relation, reason, engine: 'evidence' }));
}

/** The best of `ranked` that may be named. */
async function shortlistOf(
  ranked: Ranked<Entry>[],
  kind: ItemKind,
  tools: FindTools,
): Promise<Ranked<Entry>[]> {
  const best = ranked.slice(0, SHORTLIST + SPARE_CANDIDATES);
  return (await withoutConfidential(best, ({ candidate }) => candidate, kind, tools)).slice(0, SHORTLIST);
}

/** The model's verdicts on a shortlist. */
export async function judge(
  shortlist: Ranked<Entry>[],
  question: Pick<Question, 'kind' | 'query' | 'search' | 'reply'>,
  { model, config, stage }: Pick<FindTools, 'model' | 'config' | 'stage'>,
): Promise<Finding[]> {
  if (!model) return lookalikes(shortlist, 'similar', 'It has much the same words or changed lines.');
  if (shortlist.length === 0) return [];
  const candidates = shortlist.map(({ candidate }) => candidate);
  const { guidance } = config.duplicates;
  const verdicts = await stage('confirm', () => confirm(model, { ...question, candidates, guidance }));
  return verdicts.map((verdict) => judgedFinding(question.query, verdict));
}

async function findAmongPulls(index: ItemIndex, gathered: Gathered, tools: FindTools) {
  const { candidates, corpus } = gathered;
  const query = withoutSpentClaims(gathered.query, corpus);
  const certain = candidates
    .map((pull) => certainFinding(query, pull))
    .filter((found) => found !== undefined);
  const settled = new Set(certain.map(({ entry }) => entry.number));
  const own = candidates.filter((pull) => isSameAuthor(query, pull) && !settled.has(pull.number));
  const series = lookalikes(
    index.ranker.rank(query, own, corpus),
    'series',
    'The same author opened it, on much the same code.',
  );

  const isOpenQuestion = (pull: Entry) => !settled.has(pull.number) && !isSameAuthor(query, pull);
  const ranked = index.ranker.rank(query, candidates.filter(isOpenQuestion), corpus);
  const admit = (found: Item[]) =>
    withoutConfidential(
      found.flatMap((item) => gathered.admit(item) ?? []).filter(isOpenQuestion),
      (entry) => entry,
      'pulls',
      tools,
    );
  const question = { kind: 'pulls' as const, query, search: { github: tools.github, admit } };
  return [
    ...certain,
    ...(await judge(await shortlistOf(ranked, 'pulls', tools), question, tools)),
    ...series,
  ];
}

/** A few of each sort. Certain ones come first and the earliest of them stays; the rest are in order of rank. */
export function mostTelling(findings: Finding[]): Finding[] {
  const certainty = ({ engine, entry }: Finding) =>
    engine === 'evidence' ? entry.number : Number.MAX_SAFE_INTEGER;
  const same = findings.filter(isSameThing).sort((first, second) => certainty(first) - certainty(second));
  return [
    ...same.slice(0, MAX_MATCHES),
    ...findings.filter((finding) => !isSameThing(finding)).slice(0, MAX_RELATED),
  ];
}

async function readIfThere(github: FindTools['github'], kind: ItemKind, number: number) {
  return (kind === 'pulls' ? readListedPull : readItem)(github, number).catch(ifError(GoneError, undefined));
}

/** No list shows that an item was deleted or transferred, so one that was not just listed is read before it is cited. */
async function asItIsNow(
  finding: Finding,
  index: ItemIndex,
  { github }: FindTools,
): Promise<Finding | undefined> {
  if (index.justListed.has(finding.entry.number)) return finding;
  const item = await readIfThere(github, index.kind, finding.entry.number);
  const entry = index.put(
    item ? toEntry(item, github.fullName) : { ...finding.entry, state: 'gone', title: '', text: '' },
  );
  if (!item || (index.kind === 'pulls' && entry.state !== 'open')) return undefined;
  return { ...finding, entry, relation: relationByState(entry) };
}

/** A model's reason is dropped if it names a third item, which nothing has checked and may be confidential. */
function withoutOtherItems(finding: Finding): Finding {
  const { entry, engine, reason } = finding;
  const isOther = (number: number) => number !== entry.number && !entry.closes.includes(number);
  return engine === 'model' && mentionsIn(reason).some(isOther) ? { ...finding, reason: '' } : finding;
}

async function resultOf(
  findings: Finding[],
  index: ItemIndex,
  { asOfMs }: Inquiry,
  tools: FindTools,
): Promise<Pick<DuplicatesResult, 'duplicates' | 'related'>> {
  const current: Finding[] = [];
  for (const found of mostTelling(findings)) {
    const finding = asOfMs === undefined && isSameThing(found) ? await asItIsNow(found, index, tools) : found;
    if (finding) current.push(finding);
  }
  // Once more: certain evidence passes no shortlist, and an item that was just read may have a new label.
  const matches = (await withoutConfidential(current, ({ entry }) => entry, index.kind, tools))
    .map(withoutOtherItems)
    .map((finding) => toMatch(finding, index.kind, tools.github.url));
  return {
    duplicates: matches
      .filter(({ relation }) => relation === 'duplicate')
      .sort((first, second) => first.number - second.number),
    related: matches.filter(({ relation }) => relation !== 'duplicate'),
  };
}

/** Brings the index up to date and ranks it. No model is asked yet. */
export async function startSearch(index: ItemIndex, inquiry: Inquiry, tools: FindTools) {
  const { kind } = index;
  await topUp(index, tools.github, tools.nowMs);
  const gathered = await gather(index, tools.github, inquiry);
  const { query, candidates, corpus, isComplete } = gathered;
  const ranked = kind === 'issues' ? index.ranker.rank(query, candidates, corpus).filter(sharesAnything) : [];
  const shortlist = await shortlistOf(ranked, kind, tools);
  return {
    /** For an issue, the most similar earlier ones, best first. None is confidential. */
    nearest: shortlist.map(({ candidate }) => candidate),
    /** Takes a model turn if there is a candidate. */
    async findDuplicates(): Promise<DuplicatesResult> {
      const findings =
        kind === 'pulls'
          ? await findAmongPulls(index, gathered, tools)
          : await judge(shortlist, { kind, query, reply: inquiry.reply }, tools);
      const engine = tools.model ? 'model' : 'evidence';
      return {
        kind,
        ...(await resultOf(findings, index, inquiry, tools)),
        engine,
        compared: candidates.length,
        isComplete,
      };
    },
  };
}
