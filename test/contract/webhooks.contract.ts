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
};

const definitions = createRequire(import.meta.url)('@octokit/webhooks-examples') as {
  name: string;
  examples: Payload[];
}[];

// Written out, not read from the router, so that losing a route fails here.
const FROM_ANYONE = [
  'issues.closed',
  'issues.reopened',
  'issues.deleted',
  'issues.transferred',
  'merge_group.checks_requested',
  'pull_request.opened',
  'pull_request.closed',
  'pull_request.reopened',
  'pull_request.ready_for_review',
  'pull_request.synchronize',
];
const FROM_PEOPLE = [
  'issues.opened',
  'issues.edited',
  'issues.labeled',
  'issues.unlabeled',
  'issue_comment.created',
  'issue_comment.edited',
  'pull_request.labeled',
  'pull_request.unlabeled',
  'pull_request.converted_to_draft',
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
  // There is none of `issues.closed`.
  const used = [...FROM_ANYONE, ...FROM_PEOPLE].filter((cause) => cause !== 'issues.closed');
  expect(causes).toEqual(expect.arrayContaining(used));
});

describe.each(definitions)('$name', ({ name, examples }) => {
  test.each(examples)(
    'example %# ($action) gives one task if a job uses it, and else is dropped',
    async (example) => {
      // Many examples were captured from a repository's own hook. An App's deliveries name the installation.
      for (const payload of [example, { installation: { id: 7 }, ...example }]) {
        const cause = `${name}.${payload.action}`;
        const isHeeded =
          FROM_ANYONE.includes(cause) || (FROM_PEOPLE.includes(cause) && payload.sender?.type !== 'Bot');
        const isUsed = isHeeded && payload.installation;
        const task = {
          cause,
          installationId: payload.installation?.id,
          repositoryId: payload.repository?.id,
          repository: payload.repository?.full_name,
          number: name === 'merge_group' ? 104 : (payload.issue ?? payload.pull_request)?.number,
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
