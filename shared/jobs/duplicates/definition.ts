import * as v from 'valibot';
import { isMaintainer, isPerson } from '../../core/subject.ts';
import { REPOSITORY_JOB, type JobDefinition } from '../../job.ts';
import type { DuplicatesResult } from '../../similar/find.ts';

const Matches = v.array(v.object({ number: v.number(), title: v.string(), reason: v.string() }));
const ResultSchema = v.object({ duplicates: Matches, related: Matches });

function linesOf(matches: v.InferOutput<typeof Matches>) {
  return matches.map(({ number, title, reason }) => ({
    text: [`#${number} ${title}`.trim(), reason].filter(Boolean).join(': '),
  }));
}

export const duplicates: JobDefinition<v.InferOutput<typeof ResultSchema>, DuplicatesResult> = {
  load: async () => (await import('./job.ts')).duplicatesJob,

  runsOn: {
    closed: 'when-forced',
    ignored: 'when-forced',
    needingPerson: 'always',
    confidential: 'never',
    refusal({ item, config, forced }) {
      const { enabled, pullRequests, issues } = config.duplicates;
      if (!enabled || !(item.isPullRequest ? pullRequests : issues))
        return { skip: 'Finding duplicates is turned off.' };
      if (forced) return undefined;
      if (!isPerson(item.author)) return { skip: 'A bot opened it.' };
      return isMaintainer(item.author) ? { skip: 'A maintainer opened it.' } : undefined;
    },
  },

  // An issue is searched once it has passed triage, which enqueues this job.
  events: { 'pull_request.opened': {}, 'pull_request.reopened': {}, 'pull_request.ready_for_review': {} },

  missed: {
    firstRun: ({ item, record }) =>
      (item.isPullRequest || record?.jobs.triage?.state === 'TRIAGED') && 'not checked for duplicates',
  },

  resultSchema: ResultSchema,

  explain: (result) => [
    { title: 'Duplicates', lines: linesOf(result.duplicates) },
    { title: 'Related', lines: linesOf(result.related) },
  ],

  likelyTokens: [{ tier: 'cheap', inputTokens: 6000, outputTokens: 1000 }],
};

export const index: JobDefinition = {
  ...REPOSITORY_JOB,
  load: async () => (await import('./index-job.ts')).indexJob,
};
