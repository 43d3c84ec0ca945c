import * as v from 'valibot';
import { itemId } from '../../shared/core/item-record.ts';
import type { Plan } from '../../shared/core/plan.ts';
import type { Job, JobTools } from '../../shared/job.ts';
import { startApp, type AppOptions } from '../support/app.ts';

interface Subject {
  title: string;
}

export type Decide = (subject: Subject, tools: JobTools) => Plan | Promise<Plan>;

export const greet = ({ title }: Subject): Plan => ({
  summary: 'Greeted.',
  state: 'TRIAGED',
  result: { title },
  effects: [
    { type: 'comment', key: 'greeting', body: `Thanks for "${title}".`, mode: 'status' },
    { type: 'labels', add: ['seen'], remove: ['unseen'] },
  ],
});

/** The app with the smallest job in triage's place, so that what is tested is the runner. */
export async function startGreeter(decide: Decide = greet, options: AppOptions = {}) {
  const decided: string[] = [];
  const job: Job<Subject> = {
    memorySchema: v.unknown(),
    read: async (context) => ({ title: (await context.item()).title }),
    fingerprint: (subject) => subject,
    async decide(subject, tools) {
      decided.push(subject.title);
      return decide(subject, tools);
    },
  };
  const app = await startApp({ only: [], jobs: { triage: async () => job }, ...options });
  const issue = app.github.openIssue({ title: 'It crashes', body: 'Since yesterday.' });
  const comments = () => app.github.commentsOn(issue).map(({ body }) => body.split('\n')[0]);
  const triage = async () => (await app.record(issue))?.jobs.triage;
  return { ...app, issue, decided, comments, triage, id: itemId(issue.repository.id, issue.number) };
}
