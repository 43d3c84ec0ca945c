/** One replayed issue or pull request: what we would have done, beside what happened. */
import type { RunRecord } from '../core/run-record.ts';
import type { Item } from '../core/subject.ts';
import type { Usage } from '../core/usage.ts';
import type { TriageRow, TriageTruth } from '../eval/measures.ts';
import type { KnownFinding } from '../eval/review-score.ts';

export const REPLAYED_JOBS = ['triage', 'duplicates', 'review'] as const;
export type ReplayedJob = (typeof REPLAYED_JOBS)[number];

export interface ReplayedTriage {
  /** The default branch's head when the issue was opened, if it had one. */
  commit: string | undefined;
  truth: TriageTruth;
  row: TriageRow;
  reasoning: string;
  ranked: string[];
}

export interface ReplayedDuplicates {
  isMarked: boolean;
  /** The originals that people named. GitHub's REST API does not say, so they come from comments. */
  originals: number[];
  /** What a notice would have named. */
  noticed: number[];
  /** Those, then the merely related. */
  ranked: number[];
}

export interface ReplayedReview {
  base: string;
  head: string;
  /** What people wrote on the lines of that commit. Their silence is no evidence that ours are wrong. */
  known: KnownFinding[] | undefined;
  comments: number;
  /** Those of our comments that are at the place of one of theirs. */
  matched: number;
  blocks: boolean;
  /** That very commit was merged. */
  wasMerged: boolean;
}

/** The title, body and labels are as it was filed. */
export interface ReplayedCase extends Pick<
  Item,
  'number' | 'url' | 'isPullRequest' | 'title' | 'body' | 'labels' | 'createdAtMs' | 'updatedAtMs'
> {
  /** What became of it, in a few words. */
  ending: string;
  triage?: ReplayedTriage;
  duplicates?: ReplayedDuplicates;
  review?: ReplayedReview;
  runs: RunRecord[];
  usage: Usage;
}
