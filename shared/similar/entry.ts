/** What the index keeps of an issue or a pull request. */
import { claimedFixes } from '../text/closing-references.ts';
import { maskSecrets } from '../text/secrets.ts';
import type { Item } from '../core/subject.ts';
import { ownText } from './own-text.ts';

export type ItemKind = 'pulls' | 'issues';

/** The first line and the number of lines, in the file as it was before the change. */
export type Span = [start: number, length: number];

export interface ChangedFile {
  path: string;
  additions: number;
  deletions: number;
  hunks: Span[];
}

export interface ChangeSummary {
  /** The largest, if there are many. */
  files: ChangedFile[];
  /** The commit that was summarised. */
  head?: string;
  fileCount?: number;
  /** Equal for equal patches. Missing unless the whole patch was seen. */
  patchDigest?: string;
  /** The first changed lines, for the model. */
  sample?: string;
}

/** What the ranker compares. */
export interface Comparable {
  number: number;
  title: string;
  text: string;
  createdAtMs: number;
  /** The issues it says it closes. */
  closes: number[];
  change?: ChangeSummary;
}

export interface Entry extends Comparable {
  author: string;
  updatedAtMs: number;
  /** `fixed` is completed or merged, and `closed` is any other ending. `gone` is deleted or transferred. */
  state: 'open' | 'fixed' | 'closed' | 'gone';
  closedAtMs?: number;
  /** Missing from entries that were indexed by 0.1.0 and have not been listed since. */
  labels?: string[];
  /** Of a pull request: the branch it targets, and its newest commit. */
  base?: string;
  head?: string;
}

/** GitHub's own limits. They matter for text that comes from a file. */
const MAX_TITLE_CHARACTERS = 256;
const MAX_BODY_CHARACTERS = 262_144;
const MAX_CLOSED_ISSUES = 50;
/** Stale bots close as "completed" unless they are told otherwise. */
const ABANDONED_LABEL =
  /stale|inactiv|abandon|no.?(response|activity)|needs.info|won.?t.?fix|duplicate|invalid/i;

export function kindOf({ isPullRequest }: Pick<Item, 'isPullRequest'>): ItemKind {
  return isPullRequest ? 'pulls' : 'issues';
}

export function toComparable(
  item: Pick<Item, 'number' | 'title' | 'body' | 'createdAtMs' | 'isPullRequest'>,
  repository: string,
): Comparable {
  const body = item.body.slice(0, MAX_BODY_CHARACTERS);
  const title = maskSecrets(item.title).slice(0, MAX_TITLE_CHARACTERS);
  // A title's keywords count too: a squash merge makes it the commit's message.
  const closes = item.isPullRequest ? claimedFixes(`${title}\n\n${body}`, repository) : [];
  const { number, createdAtMs } = item;
  return { number, title, text: ownText(body), createdAtMs, closes: closes.slice(0, MAX_CLOSED_ISSUES) };
}

function stateOf(item: Item): Entry['state'] {
  if (item.isOpen) return 'open';
  if (item.isPullRequest) return item.isMerged ? 'fixed' : 'closed';
  const isCompleted = (item.stateReason ?? 'completed') === 'completed';
  return isCompleted && !item.labels.some((label) => ABANDONED_LABEL.test(label)) ? 'fixed' : 'closed';
}

export function toEntry(item: Item & Pick<Entry, 'base' | 'head'>, repository: string): Entry {
  const { updatedAtMs, closedAtMs, base, head } = item;
  const author = item.author.login;
  return {
    ...toComparable(item, repository),
    author,
    updatedAtMs,
    state: stateOf(item),
    closedAtMs,
    labels: item.labels,
    base,
    head,
  };
}
