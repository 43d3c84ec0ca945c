import { randomBytes } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { silentLog, type Environment, type Queue } from '../../shared/core/ports.ts';
import type { Task } from '../../shared/core/task.ts';
import { systemClock } from '../../shared/core/time.ts';
import { JOBS } from '../../shared/jobs/table.ts';
import { MAX_DELIVERY_BYTES, webhookReceiver } from '../../shared/runner/webhook.ts';
import { FakeGitHub, type WebhookEvent } from '../support/github/index.ts';

function start(env: Environment = {}, enqueue?: Queue['enqueue']) {
  const github = new FakeGitHub();
  const tasks: Task[] = [];
  const queue = { enqueue: enqueue ?? (async (task: Task) => void tasks.push(task)) };
  const receive = webhookReceiver(
    { GITHUB_WEBHOOK_SECRET: github.webhookSecret, ...env },
    { jobs: JOBS, queue, log: silentLog, clock: systemClock },
  );
  const issue = github.openIssue({ title: 'Ça plante', body: 'Private words.' });
  const last = () => github.takeEvents().at(-1)!;
  async function send(
    event: WebhookEvent,
    options?: Parameters<typeof github.signedDelivery>[1],
    headers = {},
  ) {
    const delivery = github.signedDelivery(event, options);
    return (await receive({ headers: { ...delivery.headers, ...headers }, body: Buffer.from(delivery.body) }))
      .status;
  }
  return { github, issue, tasks, receive, send, last };
}

test.each([{ form: false }, { form: true }])(
  'a delivery becomes one task with no issue text: %o',
  async (options) => {
    const { github, issue, tasks, send, last } = start();

    expect(await send(last(), { ...options, id: 'delivery-1' })).toBe(202);
    expect(tasks).toEqual([
      {
        job: 'triage',
        intent: 'new',
        next: ['stale'],
        installationId: github.installationId,
        repositoryId: issue.repository.id,
        repository: 'acme/widgets',
        number: 1,
        cause: 'issues.opened',
        delivery: 'delivery-1',
        firstSeenAt: expect.stringMatching(/Z$/),
      },
    ]);
  },
);

test('both secrets work during a rotation, and no other', async () => {
  const previous = randomBytes(16).toString('hex');
  const { send, last, tasks } = start({ GITHUB_WEBHOOK_SECRET_PREVIOUS: previous });
  const event = last();

  expect([
    await send(event),
    await send(event, { secret: previous }),
    await send(event, { secret: 'another' }),
  ]).toEqual([202, 202, 401]);
  expect(tasks).toHaveLength(2);
});

test.each([undefined, '', 'sha256=', 'sha256=zz', `sha256=${'é'.repeat(64)}`, 'sha1=00'])(
  'the signature %o gets 401',
  async (signature) => {
    const { send, last } = start();
    expect(await send(last(), {}, { 'x-hub-signature-256': signature })).toBe(401);
  },
);

test('it does not start without a secret', () => {
  expect(() => start({ GITHUB_WEBHOOK_SECRET: '' })).toThrow('GITHUB_WEBHOOK_SECRET is missing');
});

test('a signed body that is malformed gets 400, and an oversized one 413', async () => {
  const { send, last, receive, tasks } = start();
  const event = last();

  for (const payload of [
    null,
    [],
    'text',
    { ...event.payload, issue: { number: 'one' } },
    { ...event.payload, repository: { id: 1, full_name: 'a/../b' } },
  ]) {
    expect(await send({ ...event, payload } as WebhookEvent)).toBe(400);
  }
  expect(await send(event, {}, { 'content-type': 'application/x-www-form-urlencoded' })).toBe(400);
  expect((await receive({ headers: {}, body: Buffer.alloc(MAX_DELIVERY_BYTES + 1) })).status).toBe(413);
  expect(tasks).toEqual([]);
});

test('a failed enqueue gets 503', async () => {
  const { send, last } = start({}, () => Promise.reject(new Error('Down.')));
  expect(await send(last())).toBe(503);
});

test("bots' commands, unused events and other owners are dropped", async () => {
  const { github, issue, send, last, tasks } = start({ REPOKEEPER_ALLOWED_OWNERS: 'ACME' });
  const actions = [
    () => github.comment(issue, { author: github.botLogin, body: '/repokeeper triage' }),
    () => github.comment(issue, { author: 'other-app[bot]', body: '/repokeeper triage' }),
    () => github.addLabel(issue, 'bug', github.botLogin),
    () => github.openIssue({ title: 'Hello', repository: github.createRepository({ owner: 'stranger' }) }),
  ];
  for (const act of actions) {
    act();
    expect(await send(last())).toBe(200);
  }
  expect(tasks).toEqual([]);
});

describe('routing', () => {
  const pull = (github: FakeGitHub) => github.openPullRequest({ changes: { 'a.txt': 'a' } });
  test.each<[string, (github: FakeGitHub) => unknown, string[]]>([
    ['a reply', (github) => github.comment(1, { body: 'More.' }), ['triage', 'stale']],
    [
      'a command',
      (github) => github.comment(1, { body: '/repokeeper triage' }),
      ['commands', 'triage', 'stale'],
    ],
    [
      'a reply on a closed issue',
      (github) => github.comment(github.closeItem(1), { body: 'No!' }),
      ['commands', 'triage', 'stale'],
    ],
    ['a pull request', pull, ['duplicates', 'review', 'stale']],
    ['a push', (github) => github.push(pull(github), { changes: { 'a.txt': 'b' } }), ['review', 'stale']],
    ['a comment on a pull request', (github) => github.comment(pull(github), { body: 'Ping.' }), ['stale']],
  ])('%s', async (_name, act, jobs) => {
    const { github, send, last, tasks } = start();
    act(github);
    await send(last());
    await github.close();

    expect(tasks.map((task) => [task.job, ...('next' in task ? (task.next ?? []) : [])])).toEqual([jobs]);
  });
});
