/**
 * A merge queue wants every required check again, on a commit of its own. That commit joins pull requests that
 * were each reviewed, so it gets the result of the one that it was made for.
 */
import * as v from 'valibot';
import type { EffectOf } from '../../core/effect.ts';
import { ifRefused } from '../../github/errors.ts';
import { findOurCheckRun, listQueuedCommits, readPullRequest } from '../../github/pulls.ts';
import type { Job } from '../../job.ts';
import { CHECK_NAME } from './effects.ts';

interface Queued {
  commits: string[];
  conclusion: EffectOf<'check-run'>['conclusion'];
}

export const mergeQueueJob: Job<Queued> = {
  memorySchema: v.unknown(),

  async read({ github, task }) {
    const pull = await readPullRequest(github, task.number);
    const [commits, check] = await Promise.all([
      listQueuedCommits(github, pull),
      findOurCheckRun(github, pull.number, CHECK_NAME, pull.head).catch(ifRefused(undefined)),
    ]);
    if (commits.length === 0) return { skip: 'It has left the merge queue.' };
    if (!check) return { skip: 'It has no check of ours to pass on.' };
    const { conclusion } = check;
    return {
      commits,
      conclusion: conclusion === 'success' || conclusion === 'neutral' ? conclusion : 'failure',
    };
  },

  fingerprint: (queued) => queued,

  decide: async ({ commits, conclusion }, { task }) => ({
    summary: 'Passed the check on to the merge queue.',
    verdict: conclusion,
    effects: commits.map((commit) => ({
      type: 'check-run',
      name: CHECK_NAME,
      commit,
      conclusion,
      title: `The result of #${task.number}.`,
      summary: 'A pull request is not reviewed again in the merge queue.',
    })),
  }),
};
