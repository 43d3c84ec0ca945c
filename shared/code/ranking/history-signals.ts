import { shortTextScores } from '../indexing/postings.ts';
import { noScores, relative, type Search } from './search.ts';

const TITLE_MEMORY_COMMITS = 1500;
const RECENT_COMMITS = 150;

/** Which files earlier commits changed when their messages were like the issue. */
export function historySignals(search: Search) {
  const { history } = search.index;
  const messages = history.map(({ terms }) => terms);
  const issueLikeness = shortTextScores(messages, search.issueTerms, search.commitPostings);
  const titleLikeness = shortTextScores(messages, search.titleTerms, search.commitPostings);
  const likeIssue = noScores(search);
  const likeTitle = noScores(search);
  const changes = noScores(search);
  const recent = noScores(search);
  history.forEach(({ files }, age) => {
    const focus = 1 / Math.sqrt(Math.max(1, files.filter((file) => search.isProduct[file]).length));
    // The powers let a few close messages outweigh many distant ones.
    const issue = focus * issueLikeness[age]! ** 3;
    const title = focus * titleLikeness[age]! ** 4 * Math.exp(-age / TITLE_MEMORY_COMMITS);
    const recency = focus * Math.exp(-age / RECENT_COMMITS);
    for (const file of files) {
      likeIssue[file]! += issue;
      likeTitle[file]! += title;
      changes[file]! += focus;
      recent[file]! += recency;
    }
  });
  return {
    // A file that every commit touches would otherwise match every issue.
    commitsLikeIssue: relative(
      search,
      likeIssue.map((score, file) => Math.sqrt(score / (changes[file]! + 5))),
    ),
    commitsLikeTitle: relative(search, likeTitle.map(Math.sqrt)),
    recentlyChanged: relative(search, recent.map(Math.log1p)),
  };
}

/** How often each file changed in the same commit as the given ones, which count by their weights. */
export function changedWith(search: Search, weights: ReadonlyMap<number, number>): Float64Array {
  const { history } = search.index;
  const scores = noScores(search);
  for (const [anchor, weight] of weights) {
    const commits = history.filter(({ files }) => files.includes(anchor));
    for (const { files } of commits) {
      const others = files.filter((file) => file !== anchor);
      const rivals = Math.max(1, others.filter((file) => search.isProduct[file]).length);
      for (const file of others) scores[file]! += weight / (commits.length + 2) / rivals;
    }
  }
  return scores.map(Math.sqrt);
}
