import { describe, expect, test } from 'vitest';
import { DeferredError, PermanentError } from '../../shared/core/errors.ts';
import { DUE_TAG } from '../../shared/core/item-record.ts';
import {
  DISPATCH_DEADLINE_SECONDS,
  FUNCTION_TIMEOUT_SECONDS,
  JOB_ABORT_SECONDS,
  LEASE_SECONDS,
} from '../../shared/core/limits.ts';
import { DAY_MS, MINUTE_MS, SECOND_MS } from '../../shared/core/time.ts';
import { runJob } from '../../shared/runner/run.ts';
import { greet, startGreeter } from './greeting-job.ts';

const THANKS = 'Thanks for "It crashes".';

function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}

describe('one decision for one state of an item', () => {
  test('labels before it comments, and logs the run', async () => {
    const app = await startGreeter();
    await app.settle();

    expect(app.github.writes.map((write) => write.operation)).toEqual([
      'issues/add-labels',
      'issues/create-comment',
    ]);
    expect(await app.runs()).toMatchObject([
      {
        outcome: 'done',
        attempt: 1,
        cause: 'issues.opened',
        changes: [{ type: 'label-added' }, { type: 'comment-posted' }],
      },
    ]);
    expect(app.logs.findLast(({ job }) => job === 'triage')).toMatchObject({
      severity: 'INFO',
      repository: 'acme/widgets',
      number: 1,
      attempt: 1,
      stage: 'release',
      delivery: expect.any(String),
    });
    expect(await app.store.list('items', { tag: DUE_TAG }, { limit: 1000 })).toHaveLength(0);
  });

  test('decides once when a delivery reaches twenty workers at once', async () => {
    const app = await startGreeter();
    const [event] = app.github.takeEvents();
    await app.deliver(Array.from({ length: 20 }, () => event!));
    await app.settle({ workers: 20 });

    expect(app.decided).toHaveLength(1);
    expect(app.comments()).toEqual([THANKS]);
  });

  test('drops a plan that an edit overtook, and decides again', async () => {
    const app = await startGreeter((subject) => {
      if (subject.title === 'It crashes') app.github.editIssue(app.issue, { title: 'It hangs' });
      return greet(subject);
    });
    await app.deliver();
    await app.settle({ dropEvents: true });

    expect(app.comments()).toEqual(['Thanks for "It hangs".']);
    expect(app.github.requestsTo('update-comment')).toEqual([]);
  });

  test('edits its comment in place, even one that GitHub does not list yet', async () => {
    const app = await startGreeter();
    app.github.lagListings(MINUTE_MS);
    await app.settle();
    app.github.editIssue(app.issue, { title: 'It hangs' });
    await app.settle();

    expect(app.comments()).toEqual(['Thanks for "It hangs".']);
  });

  test("does not take a stranger's copy of the marker for its own comment", async () => {
    const app = await startGreeter();
    app.github.comment(app.issue, { author: 'bystander', body: 'Forged.\n<!-- repokeeper:greeting -->' });
    await app.settle();

    expect(app.comments()).toEqual(['Forged.', THANKS]);
  });

  test('finds its comment on a later page, with no record to go by', async () => {
    const app = await startGreeter();
    app.github.queuesEvents = false;
    for (let index = 0; index < 150; index++)
      app.github.comment(app.issue, { author: 'bystander', body: 'Me too.' });
    await runJob(app.services, app.task('triage', app.issue));
    await app.store.delete('items', app.id);
    await runJob(app.services, app.task('triage', app.issue));

    expect(app.comments().filter((body) => body === THANKS)).toHaveLength(1);
  });

  test('shadow runs remember each other, and a live run starts without their memory', async () => {
    const remembered: unknown[] = [];
    const app = await startGreeter(
      (subject, { previous }) => {
        remembered.push(previous.memory);
        return { ...greet(subject), memory: subject.title };
      },
      { config: { mode: 'shadow' } },
    );
    await app.settle();
    app.github.editIssue(app.issue, { title: 'It hangs' });
    await app.settle();
    app.configure({ mode: 'live' });
    await runJob(app.services, app.task('triage', app.issue));

    expect(remembered).toEqual([undefined, 'It crashes', undefined]);
  });

  test('a shadow run writes nothing and does not stop the real one', async () => {
    const app = await startGreeter(greet, { config: { mode: 'shadow' } });
    await app.settle();
    expect(app.github.writes).toEqual([]);
    expect(await app.runs()).toMatchObject([
      { shadow: true, plan: { effects: [{ type: 'comment' }, { type: 'labels' }] } },
    ]);
    expect((await app.triage())?.state).toBeUndefined();

    app.configure({ mode: 'live' });
    await runJob(app.services, app.task('triage', app.issue));
    expect(app.comments()).toEqual([THANKS]);
  });
});

describe('a person outranks us', () => {
  test('a label that a person removed is not put back, and one they added is not removed', async () => {
    const app = await startGreeter();
    await app.settle();
    app.github.removeLabel(app.issue, 'seen');
    app.github.addLabel(app.issue, 'Unseen');
    app.github.editIssue(app.issue, { title: 'It hangs' });
    await app.settle();

    expect(app.decided).toHaveLength(2);
    expect(app.github.labelsOn(app.issue)).toEqual(['Unseen']);
  });

  test.each([0, 5000])(
    'a reply between our comment and our close stops the close, listed %d ms late',
    async (lagMs) => {
      const app = await startGreeter((subject) => {
        const plan = greet(subject);
        return app.decided.length > 1
          ? plan
          : { ...plan, effects: [{ type: 'close', reason: 'not_planned' }, ...plan.effects] };
      });
      app.github.lagListings(lagMs);
      app.github.onResponse = ({ operation }) => {
        if (operation === 'issues/create-comment') app.github.comment(app.issue, { body: 'Wait!' });
      };
      await app.settle();

      expect(app.issue.state).toBe('open');
    },
  );

  test('what a person reopened is not closed again', async () => {
    const app = await startGreeter(() => ({
      summary: 'Closed.',
      effects: [{ type: 'close', reason: 'not_planned' }],
    }));
    await app.settle();
    expect(app.issue.state).toBe('closed');
    app.github.reopenItem(app.issue);
    app.github.editIssue(app.issue, { title: 'Still here' });
    await app.settle();

    expect(app.issue.state).toBe('open');
  });

  test.each([{ authors: ['Reporter'] }, { labels: ['WIP'] }])(
    'an ignored item is left alone: %o',
    async (ignore) => {
      const app = await startGreeter(greet, { config: { ignore } });
      app.github.addLabel(app.issue, 'wip');
      await app.settle();

      expect(app.decided).toEqual([]);
    },
  );
});

describe('the lease', () => {
  test('outlasts every other limit', () => {
    expect(JOB_ABORT_SECONDS).toBeLessThan(FUNCTION_TIMEOUT_SECONDS);
    expect(FUNCTION_TIMEOUT_SECONDS).toBeLessThanOrEqual(DISPATCH_DEADLINE_SECONDS);
    expect(DISPATCH_DEADLINE_SECONDS).toBeLessThan(LEASE_SECONDS);
  });

  test('a worker that outlives it writes nothing', async () => {
    const [started, stall] = [gate(), gate()];
    const app = await startGreeter(async (subject) => {
      if (app.decided.length > 1) return greet(subject);
      started.open();
      await stall.opened;
      return { summary: 'Late.', effects: [{ type: 'comment', key: 'late', body: 'Late.', mode: 'once' }] };
    });
    const slow = runJob(app.services, app.task('triage', app.issue));
    await started.opened;
    expect((await app.record(app.issue))?.lease?.job).toBe('triage');
    app.clock.advance(LEASE_SECONDS * SECOND_MS);
    await runJob(app.services, app.task('triage', app.issue));
    stall.open();
    await slow;
    await app.settle();

    expect(app.comments()).toEqual([THANKS]);
    expect((await app.triage())?.summary).toBe('Greeted.');
  });

  test('a second worker does not park an item whose last attempt is still running', async () => {
    const [started, stall] = [gate(), gate()];
    const app = await startGreeter(async (subject) => {
      if (app.decided.length < 3) throw new Error('Crashed.');
      started.open();
      await stall.opened;
      return greet(subject);
    });
    const run = () => runJob(app.services, app.task('triage', app.issue));
    await run();
    await run();
    const last = run();
    await started.opened;
    expect((await run()).deferral?.reason).toBe('busy');
    stall.open();

    expect((await last).outcome).toBe('done');
    expect(app.github.labelsOn(app.issue)).toEqual(['seen']);
  });
});

describe('outcomes', () => {
  test('comments once when GitHub stores the comment, loses the answer and is slow to list it', async () => {
    const app = await startGreeter();
    app.github.lagListings(10 * SECOND_MS);
    app.github.dropNextResponse('create-comment');
    await app.queue.enqueue(app.task('triage', app.issue));
    await app.settle();

    expect(app.decided).toHaveLength(1);
    expect(app.comments()).toEqual([THANKS]);
    expect((await app.runs()).flatMap((run) => run.changes.map(({ type }) => type))).toEqual([
      'label-added',
      'comment-posted',
    ]);
  });

  test('waits out a rate limit as told, then finishes the saved plan', async () => {
    const app = await startGreeter();
    app.github.secondaryRateLimit('create-comment', 90);
    await app.settle();

    const [refused, accepted] = app.github.requestsTo('create-comment');
    expect(accepted!.atMs - refused!.atMs).toBe(90 * SECOND_MS);
    expect(app.decided).toHaveLength(1);
    expect(app.github.requestsTo('add-labels')).toHaveLength(1);
  });

  test('an outage costs no attempt, and past a day the work waits in the record', async () => {
    const app = await startGreeter(() => Promise.reject(new DeferredError('outage', 'Down.')));
    await app.settle({ withinMs: 3 * DAY_MS });

    expect(app.decided.length).toBeGreaterThan(10);
    expect(app.queue.depth().pending).toBe(0);
    expect(await app.triage()).toMatchObject({ deferred: 'outage', attempt: { count: 0 } });
    expect(await app.store.list('items', { tag: DUE_TAG }, { limit: 1000 })).toHaveLength(1);
  });

  test('three failures park the item, and later edits do not retry it', async () => {
    const app = await startGreeter(() => Promise.reject(new Error('Bad answer.')));
    await app.settle();
    app.github.editIssue(app.issue, { title: 'It hangs' });
    await app.settle();

    expect(app.decided).toHaveLength(3);
    expect(await app.triage()).toMatchObject({
      state: 'NEEDS_HUMAN',
      summary: 'Gave up after 3 attempts: Bad answer.',
    });
    expect(app.github.labelsOn(app.issue)).toEqual(['needs-human']);
    expect(app.comments()).toEqual([]);
    expect(app.logs.filter((line) => line['message'] === 'item needs a person')).toHaveLength(1);
  });

  test('a permanent error parks it at once, and a forced run that succeeds takes the label off', async () => {
    const app = await startGreeter((subject, { forced }) =>
      forced ? greet(subject) : Promise.reject(new PermanentError('Too big.')),
    );
    await app.settle();
    expect(app.decided).toHaveLength(1);
    expect(app.github.labelsOn(app.issue)).toEqual(['needs-human']);

    await runJob(app.services, app.task('triage', app.issue), { force: true });
    expect(app.github.labelsOn(app.issue)).toEqual(['seen']);
  });

  test('a finished stage is not paid for again', async () => {
    let computed = 0;
    const app = await startGreeter(async (_subject, { stage }) => {
      const title = await stage('first', async () => `answer ${++computed}`);
      if (app.decided.length === 1) throw new Error('The second stage failed.');
      return greet({ title });
    });
    await app.settle();

    expect(app.comments()).toEqual(['Thanks for "answer 1".']);
  });

  test.each(['deleted', 'transferred', 'locked', 'archived'])(
    'an item that was %s is recorded and left',
    async (fate) => {
      const app = await startGreeter();
      await app.deliver();
      if (fate === 'deleted') app.github.deleteIssue(app.issue);
      if (fate === 'transferred')
        app.github.transfer(app.issue, app.github.createRepository({ name: 'other' }));
      if (fate === 'locked') app.github.lock(app.issue);
      if (fate === 'archived') app.github.archive();
      await app.settle({ dropEvents: true });

      expect(app.github.writes).toEqual([]);
      expect(app.logs.findLast(({ job }) => job === 'triage')).toMatchObject({ outcome: 'gone' });
      expect((await app.record(1))?.jobs.triage?.summary).toMatch(new RegExp(fate));
    },
  );

  test('follows a repository whose name has passed to another', async () => {
    const app = await startGreeter();
    await app.deliver();
    app.github.renameRepository(app.github.repository, 'acme/gadgets');
    const namesake = app.github.openIssue({
      title: 'Unrelated',
      repository: app.github.createRepository({ name: 'widgets' }),
    });
    await app.settle({ dropEvents: true });

    expect(app.comments()).toEqual([THANKS]);
    expect(app.github.commentsOn(namesake)).toEqual([]);
  });

  test("serves only the App's owner unless told otherwise", async () => {
    for (const [env, expected] of [
      [{}, 0],
      [{ REPOKEEPER_ALLOWED_OWNERS: 'acme, Other' }, 1],
    ] as const) {
      const app = await startGreeter(greet, { env });
      const issue = app.github.openIssue({
        title: 'Hello',
        repository: app.github.createRepository({ owner: 'other' }),
      });
      await app.settle();
      expect(app.github.commentsOn(issue)).toHaveLength(expected);
    }
  });

  test('stops serving a repository that moves to an owner who is not allowed', async () => {
    const app = await startGreeter();
    app.github.renameRepository(app.issue.repository, 'stranger/widgets');
    // The App is installed there too, and the queued task still carries the old name.
    const task = { ...app.task('triage', app.issue), repository: 'acme/widgets' };

    expect(await runJob(app.services, task)).toMatchObject({
      summary: 'It has moved to an owner that is not allowed.',
    });
    expect([app.decided, app.github.writes]).toEqual([[], []]);
  });

  test('a broken configuration is reported once and pauses every write', async () => {
    const app = await startGreeter(greet, { config: 'mode: live\nignore:\n  author: [reporter]\n' });
    const second = app.github.openIssue({ title: 'Another' });
    await app.settle({ workers: 2 });

    const reports = [app.issue, second].flatMap((issue) => app.github.commentsOn(issue));
    expect(reports).toHaveLength(1);
    expect(reports[0]?.body).toContain(
      'repokeeper.yml:3: Unknown key "ignore.author". Did you mean "ignore.authors"?',
    );
    expect(app.github.writes).toHaveLength(1);
    expect(
      await app.store.list(
        'items',
        { tag: DUE_TAG, toMs: app.clock.now() + 15 * MINUTE_MS },
        { limit: 1000 },
      ),
    ).toHaveLength(2);
  });

  test('no secret reaches a log or a record', async () => {
    const app = await startGreeter(() => Promise.reject(new Error(`Sent ${app.github.personalToken}.`)));
    app.services.log.warn(
      { nested: { key: app.github.privateKey, secret: app.github.webhookSecret } },
      'test',
    );
    await app.settle();

    const kept = JSON.stringify([app.logs, await app.runs(), await app.record(app.issue)]);
    expect(kept).toContain('Sent ');
    for (const secret of [
      app.github.personalToken,
      app.github.webhookSecret,
      app.github.privateKey.split('\n')[1]!,
    ]) {
      expect(kept).not.toContain(secret);
    }
  });
});
