import { createRequire } from 'node:module';
import * as v from 'valibot';
import { describe, expect, test } from 'vitest';
import { silentLog } from '../../shared/core/ports.ts';
import { JobTaskSchema, type Task } from '../../shared/core/task.ts';
import { systemClock } from '../../shared/core/time.ts';
import { JOBS } from '../../shared/jobs/table.ts';
import { webhookReceiver } from '../../shared/runner/webhook.ts';
import { FakeGitHub, type WebhookEvent } from '../support/github/index.ts';

type Payload = WebhookEvent['payload'] & {
  installation?: { id: number };
  repository?: { id: number; full_name: string };
  issue?: { number: number };
  pull_request?: { number: number };
  sender?: { type: string };
  changes?: { base?: object };
};

const definitions = createRequire(import.meta.url)('@octokit/webhooks-examples') as {
  name: string;
  examples: Payload[];
}[];

// Written out, not read from the router, so that losing a route fails here.
const USED = [
  'issues.opened',
  'issues.reopened',
  'issues.edited',
  'issue_comment.created',
  'issue_comment.edited',
  'pull_request.opened',
  'pull_request.reopened',
  'pull_request.ready_for_review',
  'pull_request.synchronize',
  'pull_request_review.submitted',
  'pull_request_review_comment.created',
];

const github = new FakeGitHub();

async function deliver(event: WebhookEvent, options: { form?: boolean; secret?: string }) {
  const tasks: Task[] = [];
  const queue = { enqueue: async (task: Task) => void tasks.push(task) };
  const receive = webhookReceiver(github.environment, {
    jobs: JOBS,
    queue,
    log: silentLog,
    clock: systemClock,
  });
  const { headers, body } = github.signedDelivery(event, options);
  const { status } = await receive({ headers, body: Buffer.from(body) });
  return { status, tasks };
}

test('GitHub has published an example of every event we use', () => {
  const causes = definitions.flatMap(({ name, examples }) =>
    examples.map(({ action }) => `${name}.${action}`),
  );
  expect(causes).toEqual(expect.arrayContaining(USED));
});

describe.each(definitions)('$name', ({ name, examples }) => {
  test.each(examples)(
    'example %# ($action) gives one task if a job uses it, and else is dropped',
    async (example) => {
      // Many examples were captured from a repository's own hook. An App's deliveries name the installation.
      for (const payload of [example, { installation: { id: 7 }, ...example }]) {
        const cause = `${name}.${payload.action}`;
        const isRouted = USED.includes(cause) || (cause === 'pull_request.edited' && payload.changes?.base);
        const isHeeded =
          payload.sender?.type !== 'Bot' || (name === 'pull_request' && payload.action !== 'reopened');
        const isUsed = isRouted && isHeeded && payload.installation;
        const task = {
          cause,
          installationId: payload.installation?.id,
          repositoryId: payload.repository?.id,
          repository: payload.repository?.full_name,
          number: (payload.issue ?? payload.pull_request)?.number,
        };
        for (const form of [false, true]) {
          const { status, tasks } = await deliver({ name, payload }, { form });
          expect(status).toBe(isUsed ? 202 : 200);
          expect(v.parse(v.array(JobTaskSchema), tasks)).toMatchObject(isUsed ? [task] : []);
        }
      }
      expect(await deliver({ name, payload: example }, { secret: 'another' })).toEqual({
        status: 401,
        tasks: [],
      });
    },
  );
});
