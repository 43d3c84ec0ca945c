import { REPOSITORY_JOB, type JobDefinition } from '../../job.ts';

export const feedback: JobDefinition = {
  ...REPOSITORY_JOB,
  schedule: 'stale',
  load: async () => (await import('./job.ts')).feedbackJob,
};
