/** The earlier issues that a case of `eval triage` brings with it, in place of a repository's index. */
import * as v from 'valibot';
import { toItem } from '../../shared/github/rest-shapes.ts';
import type { EarlierIssues } from '../../shared/jobs/triage/chain.ts';
import type { TriageSubject } from '../../shared/jobs/triage/decide.ts';
import { toEntry } from '../../shared/similar/entry.ts';

export const EarlierIssueSchema = v.object({
  number: v.number(),
  title: v.string(),
  body: v.nullish(v.string(), ''),
  labels: v.nullish(v.array(v.string()), []),
});

/** Only the quality stage reads them: `eval duplicates` scores the search for duplicates. */
export async function earlierIssuesOf(
  { conversation: { item }, repository }: TriageSubject,
  issues: v.InferOutput<typeof EarlierIssueSchema>[],
): Promise<EarlierIssues | undefined> {
  if (issues.length === 0) return undefined;
  const { Ranker } = await import('../../shared/similar/ranking/ranker.ts');
  const { sharesAnything } = await import('../../shared/similar/find.ts');
  const created_at = new Date(item.createdAtMs).toISOString();
  const entries = issues.map((issue) => toEntry(toItem({ ...issue, user: null, created_at }), repository));
  const ranked = new Ranker('issues').rank(toEntry(item, repository), entries).filter(sharesAnything);
  return {
    nearest: ranked.map(({ candidate }) => candidate),
    findDuplicates: async () => undefined,
    readAnswers: async () => [],
  };
}
