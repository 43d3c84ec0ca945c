import { anchorRange, type FileDiff, type Side } from '../../code/diff.ts';
import type { ReviewConfig } from '../../config/review.ts';
import { formatCount } from '../../format.ts';
import type { TIERS } from '../../review-ledger.ts';
import { SEVERITIES } from '../../severities.ts';

export type Severity = (typeof SEVERITIES)[number];

export const MODEL_RULE = 'model';

export interface Finding {
  /** Who found it, and after a slash what exactly: `credential`, `oxlint/no-dupe-keys`, `model`. */
  rule: string;
  tier: (typeof TIERS)[number];
  severity: Severity;
  /** Empty for a finding about the whole pull request. */
  file: string;
  /** The last line of the range. Missing for a finding about a whole file. */
  line?: number;
  startLine?: number;
  side: Side;
  /** For a finding that is no longer in the change: the commit that holds it. */
  commit?: string;
  /** Markdown that has not been made safe. */
  message: string;
  /** Certain harm. Only plain code sets it. */
  blocks?: boolean;
  confidence?: number;
  /** False while it rests on code that no model has read. */
  isProven?: boolean;
  /** What should stand in place of the range. */
  suggestion?: string;
  /** The suggestion fits the range and leaves the file parsing. */
  isCommittable?: boolean;
}

export interface Dropped {
  file: string;
  line: number | undefined;
  message: string;
  reason: string;
}

export interface Skipped {
  file: string;
  reason: string;
}

export function ruleFinding(fields: Omit<Finding, 'tier' | 'side'> & { side?: Side }): Finding {
  return { tier: 'P0', side: 'RIGHT', ...fields };
}

export function dropped({ file, line, message }: Finding, reason: string): Dropped {
  return { file, line, message, reason };
}

/** What deserves a comment on its line. Rules and checkers are always sure. */
export function isSureFault({ rule, severity, confidence = 1 }: Finding, config: ReviewConfig): boolean {
  return rule !== MODEL_RULE || (severity !== 'suggestion' && confidence >= config.minConfidence);
}

/** A sure fault on a line that takes comments. It still has to be proven. */
export function canBeInline(finding: Finding, diff: FileDiff | undefined, config: ReviewConfig): boolean {
  const { side, line } = finding;
  if (!diff || line === undefined || !isSureFault(finding, config)) return false;
  return anchorRange(diff, side, { startLine: line, line }) !== undefined;
}

type Ranked = Pick<Finding, 'blocks' | 'severity' | 'confidence'>;

export function byImportance(first: Ranked, second: Ranked): number {
  return (
    Number(second.blocks ?? false) - Number(first.blocks ?? false) ||
    SEVERITIES.indexOf(first.severity) - SEVERITIES.indexOf(second.severity) ||
    (second.confidence ?? 1) - (first.confidence ?? 1)
  );
}

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

const FILLER = new Set(
  'the and that this with for not are was will can when which from into its but has have here should would could'.split(
    ' ',
  ),
);

function wordsOf(message: string): Set<string> {
  const words = message.toLowerCase().match(/[\p{L}\d_]{3,}/gu) ?? [];
  return new Set(words.filter((word) => !FILLER.has(word)));
}

/** The share of their words that two messages have in common, from 0 to 1. */
export function wordOverlap(first: string, second: string): number {
  const [these, those] = [wordsOf(first), wordsOf(second)];
  const shared = [...these].filter((word) => those.has(word)).length;
  return shared / (these.size + those.size - shared || 1);
}
