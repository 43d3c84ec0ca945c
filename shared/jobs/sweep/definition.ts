import { REPOSITORY_JOB, type JobDefinition } from '../../job.ts';

export const sweep: JobDefinition = {
  ...REPOSITORY_JOB,
  schedule: 'sweep',
  load: async () => (await import('./job.ts')).sweepJob,
};
