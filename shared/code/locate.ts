import type { Checkout } from './checkout.ts';
import { createExplainer, symbolsOf, type LocatedSymbol } from './ranking/explain.ts';
import type { IssueText } from './ranking/query.ts';
import { rankFiles, type Ranking } from './ranking/rank.ts';

export interface LocatedFile {
  path: string;
  /** Comparable within one ranking only: a point more is about 2.7 times as likely. */
  score: number;
  /** Why it is listed, the weightiest first. */
  reasons: string[];
  /** The functions and classes to read first. */
  symbols: LocatedSymbol[];
}

export const DEFAULT_TOP = 10;

/** The first `top` of the files, leaving out those that nothing in the issue points to. */
export function describeFiles(ranking: Ranking, order: readonly number[], top: number): LocatedFile[] {
  const explain = createExplainer(ranking);
  const described: LocatedFile[] = [];
  for (const file of order) {
    if (described.length >= top) break;
    const reasons = explain(file);
    if (reasons.length === 0) continue;
    const score = Math.round(1000 * ranking.scores[file]!) / 1000;
    described.push({
      path: ranking.search.index.files[file]!.path,
      score,
      reasons,
      symbols: symbolsOf(ranking, file),
    });
  }
  return described;
}

/** The files that a fix for the issue is most likely to touch, best first. No model is asked. */
export async function locate(
  checkout: Checkout,
  issue: IssueText,
  { top = DEFAULT_TOP }: { top?: number } = {},
) {
  const ranking = await rankFiles(checkout, issue);
  return { commit: checkout.commit, files: describeFiles(ranking, ranking.order, top) };
}
