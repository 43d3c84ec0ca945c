/** Turns locate cases into a repository's past, to hold `replay` against `eval locate`. */
import { CUTOFFS, percentage } from '../../shared/eval/locate-score.ts';
import type { Scores } from '../../cli/eval/scores.ts';
import type { FakeGitHub } from './github/index.ts';

export interface LocateCase {
  id: string;
  repo: string;
  base_commit: string;
  title: string;
  body: string;
  files: string[];
}

/**
 * Opens each issue at the moment of its commit, and merges a pull request that changes its files. Gives the
 * cases it could place: a commit that was never the default branch's newest is no day's commit.
 */
export function loadLocateHistory(github: FakeGitHub, cases: LocateCase[]): LocateCase[] {
  const { history } = github.repository;
  github.queuesEvents = false;
  return cases.filter(({ base_commit: commit, title, body, files }) => {
    const createdAt = history.show(commit).committedAt;
    if (history.log(['-1', `--until=${createdAt}`, history.head ?? 'HEAD'])[0]?.sha !== commit) return false;
    const { number } = github.openIssue({ title, body, createdAt });
    const changed = files.map((filename) => ({ filename }));
    github.merge(github.openPullRequest({ body: `Fixes #${number}`, files: changed }));
    return true;
  });
}

/** A replay's scores in the form that `eval locate` prints. */
export function accuracyOf(scores: Scores): Record<string, number | null> {
  return Object.fromEntries(
    CUTOFFS.map((cutoff) => {
      const score = scores[`files_within_top_${cutoff}`];
      return [cutoff, score ? percentage(score.value, 1) : null];
    }),
  );
}
