import { wordOverlap } from '../jobs/review/finding.ts';
import type { ReviewComment } from '../jobs/review/result.ts';

export interface KnownFinding {
  path: string;
  line: number;
  end_line?: number | null | undefined;
  text?: string | null | undefined;
}

/** Reviewers of one fault seldom pick the same line. */
const NEAR_LINES = 3;

export function linesOf({ line, end_line: endLine }: KnownFinding): [first: number, last: number] {
  return [Math.min(line, endLine ?? line), Math.max(line, endLine ?? line)];
}

function isNear(comment: ReviewComment, known: KnownFinding): boolean {
  if (comment.file !== known.path || comment.line === null || comment.side === 'LEFT') return false;
  const [first, last] = linesOf(known);
  return (comment.start_line ?? comment.line) <= last + NEAR_LINES && comment.line >= first - NEAR_LINES;
}

/** Pairs comments with known findings by place, each at most once, the most alike in wording first. */
export function countMatches(comments: ReviewComment[], known: KnownFinding[]): number {
  const pairs = comments.flatMap((comment) =>
    known
      .filter((finding) => isNear(comment, finding))
      .map((finding) => ({ comment, finding, overlap: wordOverlap(comment.message, finding.text ?? '') })),
  );
  const taken = new Set<object>();
  for (const { comment, finding } of pairs.sort((first, second) => second.overlap - first.overlap)) {
    if (!taken.has(comment) && !taken.has(finding)) taken.add(comment).add(finding);
  }
  return taken.size / 2;
}
