/** Writes replayed items as the case files that `eval` reads. */
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { ReplayedCase } from '../../shared/replay/case.ts';

function caseFiles(repo: string, cases: ReplayedCase[]): Record<string, object[]> {
  const common = ({ number, title, body }: ReplayedCase) => ({
    id: `${repo}#${number}`,
    repo,
    number,
    title,
    body,
  });
  const triage = cases.flatMap(({ triage: one, ...item }) =>
    one ? [{ ...common(item), base_commit: one.commit, filed_labels: item.labels, ...one.truth }] : [],
  );
  const issues = cases.filter(({ isPullRequest }) => !isPullRequest);
  const numbers = new Set(issues.map(({ number }) => number));
  return {
    'triage.jsonl': triage,
    'locate.jsonl': triage.filter(({ files }) => files?.length),
    'review.jsonl': cases.flatMap(({ review, ...item }) =>
      review
        ? [{ ...common(item), base_commit: review.base, head_commit: review.head, findings: review.known }]
        : [],
    ),
    'duplicates/items.jsonl': issues.map((item) => ({
      ...common(item),
      created_at: new Date(item.createdAtMs).toISOString(),
    })),
    // An original from before the replayed stretch is not among the items, so nothing could find it.
    'duplicates/cases.jsonl': issues.flatMap(({ number, duplicates }) => {
      const originals = duplicates?.originals.filter((original) => numbers.has(original)) ?? [];
      return duplicates && (originals.length > 0 || !duplicates.isMarked)
        ? [{ repo, number, duplicate_of: originals }]
        : [];
    }),
  };
}

export async function exportCases(folder: string, repository: string, cases: ReplayedCase[]): Promise<void> {
  await mkdir(join(folder, 'duplicates'), { recursive: true });
  for (const [name, rows] of Object.entries(caseFiles(repository, cases)))
    await writeFile(join(folder, name), rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
}
