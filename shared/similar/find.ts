/** From an index to the matches of one item: certain evidence, then the model over the best of the rest. */
import { readDocuments } from '../core/documents.ts';
import { GoneError } from '../core/errors.ts';
import { itemId, ITEMS } from '../core/item-record.ts';
import type { Item } from '../core/subject.ts';
import { readItem } from '../github/conversation.ts';
import { readListedPull } from '../github/index-reads.ts';
import type { JobTools } from '../job.ts';
import { confirm, type Question } from './confirm.ts';
import { toEntry, type Entry, type ItemKind } from './entry.ts';
import { gather, type Gathered, type Inquiry } from './gather.ts';
import type { ItemIndex } from './index/item-index.ts';
import {
  certainFinding,
  isSameAuthor,
  isSameThing,
  judgedFinding,
  relationByState,
  toMatch,
  withoutSpentClaims,
  type Finding,
  type Match,
} from './matches.ts';
import type { Ranked } from './ranking/ranker.ts';
import { mentionsIn } from './ranking/terms.ts';

const SHORTLIST = 10;
const MAX_MATCHES = 5;
const MAX_RELATED = 3;

export interface DuplicatesResult {
  kind: ItemKind;
  /** Open items that are the same thing, oldest first. */
  duplicates: Match[];
  related: Match[];
  engine: 'model' | 'evidence';
  /** How many earlier items were compared, and whether those were all. */
  compared: number;
  isComplete: boolean;
}

type FindTools = Pick<JobTools, 'github' | 'store' | 'model' | 'config' | 'stage'>;

/** Not worth a model's time: next to nothing in common, once the form is set aside. */
const sharesAnything = ({ signals }: Ranked<Entry>) => signals.words >= 0.1;
const looksAlike = ({ signals }: Ranked<Entry>) => signals.words >= 0.55 || signals.hunkOverlap >= 0.5;

function lookalikes(ranked: Ranked<Entry>[], relation: 'series' | 'similar', reason: string): Finding[] {
  return ranked
    .filter(looksAlike)
    .slice(0, MAX_RELATED)
    .map(({ candidate }) => ({ entry: candidate, relation, reason, engine: 'evidence' }));
}

/** The model's verdicts on the best of `ranked`. */
async function judge(
  ranked: Ranked<Entry>[],
  question: Pick<Question, 'kind' | 'query' | 'admit'>,
  { model, github, config, stage }: FindTools,
): Promise<Finding[]> {
  if (!model) return lookalikes(ranked, 'similar', 'It has much the same words or changed lines.');
  if (ranked.length === 0) return [];
  const candidates = ranked.slice(0, SHORTLIST).map(({ candidate }) => candidate);
  const { guidance } = config.duplicates;
  const verdicts = await stage('confirm', () =>
    confirm(model, github, { ...question, candidates, guidance }),
  );
  return verdicts.map((verdict) => judgedFinding(question.query, verdict));
}

function findAmongIssues(index: ItemIndex, { query, candidates, corpus }: Gathered, tools: FindTools) {
  const ranked = index.ranker.rank(query, candidates, corpus).filter(sharesAnything);
  return judge(ranked, { kind: 'issues', query, admit: () => [] }, tools);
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
  const admit = (found: Item[]) => found.flatMap((item) => gathered.admit(item) ?? []).filter(isOpenQuestion);
  return [...certain, ...(await judge(ranked, { kind: 'pulls', query, admit }, tools)), ...series];
}

/** An item that may report a vulnerability is named neither as a match nor in the model's reason for another. */
async function withoutConfidential(findings: Finding[], { store, github }: FindTools): Promise<Finding[]> {
  const named = [...new Set(findings.flatMap(({ entry, reason }) => [entry.number, ...mentionsIn(reason)]))];
  const records = await readDocuments(
    store,
    ITEMS,
    named.map((number) => itemId(github.id, number)),
  );
  const hidden = new Set(named.filter((_, at) => records[at]?.confidential));
  return findings
    .filter(({ entry }) => !hidden.has(entry.number))
    .map((finding) =>
      mentionsIn(finding.reason).some((number) => hidden.has(number)) ? { ...finding, reason: '' } : finding,
    );
}

/** A few of each sort. Certain ones come first and the earliest of them stays; the rest are in order of rank. */
function mostTelling(findings: Finding[]): Finding[] {
  const certainty = ({ engine, entry }: Finding) =>
    engine === 'evidence' ? entry.number : Number.MAX_SAFE_INTEGER;
  const same = findings.filter(isSameThing).sort((first, second) => certainty(first) - certainty(second));
  return [
    ...same.slice(0, MAX_MATCHES),
    ...findings.filter((finding) => !isSameThing(finding)).slice(0, MAX_RELATED),
  ];
}

async function readIfThere(github: FindTools['github'], kind: ItemKind, number: number) {
  try {
    return await (kind === 'pulls' ? readListedPull : readItem)(github, number);
  } catch (error) {
    if (error instanceof GoneError) return undefined;
    throw error;
  }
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

export async function findDuplicates(
  index: ItemIndex,
  inquiry: Inquiry,
  tools: FindTools,
): Promise<DuplicatesResult> {
  const gathered = await gather(index, tools.github, inquiry);
  const findings = await (index.kind === 'pulls' ? findAmongPulls : findAmongIssues)(index, gathered, tools);
  const matches: Match[] = [];
  for (const found of await withoutConfidential(mostTelling(findings), tools)) {
    const finding =
      inquiry.asOfMs === undefined && isSameThing(found) ? await asItIsNow(found, index, tools) : found;
    if (finding) matches.push(toMatch(finding, index.kind, tools.github.url));
  }
  return {
    kind: index.kind,
    duplicates: matches
      .filter(({ relation }) => relation === 'duplicate')
      .sort((first, second) => first.number - second.number),
    related: matches.filter(({ relation }) => relation !== 'duplicate'),
    engine: tools.model ? 'model' : 'evidence',
    compared: gathered.candidates.length,
    isComplete: gathered.isComplete,
  };
}
