import { REPOSITORY_JOB, type JobDefinition } from '../../job.ts';

export const inbox: JobDefinition = {
  ...REPOSITORY_JOB,
  load: async () => (await import('./job.ts')).inboxJob,
};
