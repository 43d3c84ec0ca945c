/** One seeded run of the real runner and jobs, on a virtual clock, under faults and meddling. */
import { LEASE_SECONDS } from '../../../shared/core/limits.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../../shared/core/time.ts';
import { WHOLE_REPOSITORY } from '../../../shared/core/task.ts';
import { tokenAccess } from '../../../shared/github/client.ts';
import { createApp } from '../../support/app.ts';
import type { WebhookEvent } from '../../support/github/index.ts';
import { TRIAGE_FILES } from '../../support/triage-answers.ts';
import { checkoutsOf } from './code.ts';
import { violationsIn, type Violation } from './invariants.ts';
import { revisionIn, simulatedModel } from './model.ts';
import { People } from './people.ts';
import { seededRandom } from './random.ts';
import { Talk } from './talk.ts';
import { Workers } from './workers.ts';

const MAX_WORKERS = 3;
const LEASE_MS = LEASE_SECONDS * SECOND_MS;
/** Every period is a day, so that a schedule of a few days reaches warnings and closes. */
const DAILY = { warnAfterDays: 1, closeAfterDays: 1 };
const CONFIG = {
  review: { checkers: false },
  stale: { autoCloseDays: 1, pullRequests: DAILY, needsInfo: DAILY },
};

export interface ScheduleResult {
  violations: Violation[];
  trace: string[];
  /** How often each fault and each kind of write happened. */
  counts: Record<string, number>;
}

export async function runSchedule(seed: number): Promise<ScheduleResult> {
  const random = seededRandom(seed);
  const trace: string[] = [];
  const note = (line: string) =>
    void trace.push(`${new Date(app.clock.now()).toISOString().slice(8, 19)} ${line}`);
  const workers = new Workers(random, note);
  const outdated = new Map<number, number>();
  // One for each worker, as on separate instances: a shared one would make them queue for the budget out of sight.
  const openModel = () =>
    simulatedModel(workers, random, (revision) => {
      const texts = people.items.map((item) =>
        [
          item.body,
          ...item.comments.filter(({ author }) => author === 'reporter').map(({ body }) => body),
        ].join(),
      );
      if (!texts.some((text) => revisionIn(text) === revision) && !outdated.has(revision))
        outdated.set(revision, app.github.writes.length);
    });
  const app = await createApp({ files: TRIAGE_FILES, config: CONFIG, model: openModel() });
  app.services.checkout = checkoutsOf(app.github);
  const { github, clock, queue } = app;
  // Signing in as the App is a fifth of a schedule's time, and has its own tests.
  const connection = { apiUrl: github.apiUrl, clock, fetch: github.fetch };
  app.services.github.api = (id, signal) =>
    tokenAccess(connection, { token: github.installationToken() }).api(id, signal);
  const startSchedule = (job: 'sweep' | 'stale-scan') =>
    queue.enqueue({ ...app.task(job, WHOLE_REPOSITORY, 'schedule'), queue: 'scheduled' });
  const talk = new Talk(github, () => clock.now(), random.chance(0.2));
  const people = new People(github, random, talk);
  const services = workers.servicesFor(app);
  const startWorker = () => workers.start(app, () => ({ ...services, model: openModel() }));
  const undelivered: WebhookEvent[] = [];
  const dropRate = random.pick([0, 0.1, 0.5]);
  github.lagListings(random.pick([0, 0, 5 * SECOND_MS]));

  async function deliverOne() {
    const event = random.pick(undelivered);
    if (!random.chance(0.25)) undelivered.splice(undelivered.indexOf(event), 1);
    if (random.chance(dropRate)) note(`drop ${event.name}`);
    else await app.deliver([event]);
  }

  /** Runs until the queue is dry, with up to `actions` things done by people on the way. */
  async function turmoil(actions: number, only?: 'ask') {
    for (const untilMs = clock.now() + HOUR_MS; ;) {
      talk.echo(people.items);
      undelivered.push(...github.takeEvents());
      if (actions > 0 && random.chance(workers.count > 0 ? 0.03 : 0.3)) {
        actions--;
        clock.advance(random.below(3) * SECOND_MS);
        note(people.items.length < 3 && random.chance(0.1) ? people.open() : people.act(only));
      } else if (undelivered.length > 0 && random.chance(0.2)) await deliverOne();
      else if (workers.count < MAX_WORKERS && random.chance(0.3) && (await startWorker())) continue;
      else if (workers.count > 0 && random.chance(workers.faultRate / 3)) await stall();
      else if (workers.count > 0) await workers.step();
      else if (actions === 0 && undelivered.length === 0) {
        const dueMs = queue.nextDueAtMs() ?? Infinity;
        if (dueMs > untilMs) return;
        clock.advance(dueMs - clock.now());
      }
    }
  }

  /** The workers hang past their leases. Their tasks come again, and a new worker gets some way ahead. */
  async function stall() {
    note('stall');
    workers.faults['stall'] = (workers.faults['stall'] ?? 0) + 1;
    clock.advance(LEASE_MS + SECOND_MS);
    const stalled = workers.count;
    await startWorker();
    for (let steps = random.below(30); steps > 0 && workers.count > stalled; steps--)
      await workers.step({ newest: true });
  }

  try {
    // The first sweep is what marks the repository as served.
    await queue.enqueue({ job: 'schedule', schedule: 'sweep' });
    await app.drainQueue();
    clock.advance(MINUTE_MS);
    workers.faultRate = random.pick([0.005, 0.02, 0.04]);
    note(people.open());
    await turmoil(random.below(5));
    // By now a pull request has findings to reply to.
    await turmoil(random.pick([0, 0, 2]), 'ask');
    for (let days = random.pick([0, 0, 2, 3]); days > 0; days--) {
      clock.advance(DAY_MS + HOUR_MS * 15);
      await startSchedule('stale-scan');
      await turmoil(random.pick([0, 0, 1, 2]));
    }

    // The faults end, and no delivery comes again. Only the sweep can find what was lost.
    for (let sweeps = 0; sweeps < 2; sweeps++) {
      // Long enough for a budget that crashes have spent to come back at midnight.
      await app.settle({ withinMs: DAY_MS + HOUR_MS, dropEvents: true });
      clock.advance(HOUR_MS);
      await startSchedule('sweep');
      await app.settle({ dropEvents: true });
    }
    const violations = [...talk.violations(people.items), ...(await violationsIn(app, people.items))];
    const counts = { ...workers.faults, ...talk.counts } as Record<string, number>;
    for (const [index, { operation, body, atMs, path }] of github.writes.entries()) {
      counts[operation] = (counts[operation] ?? 0) + 1;
      const revision = revisionIn(JSON.stringify(body) ?? '');
      trace.push(
        `${new Date(atMs).toISOString().slice(8, 19)} WRITE ${operation} ${path} ${JSON.stringify(body)?.replace(/(?<=^.{60}).*(?=.{110}$)/, '…')}`,
      );
      if (index >= (outdated.get(revision) ?? Infinity))
        violations.push({
          rule: 'judged the current text',
          detail: `${operation} about revision ${revision}`,
        });
    }
    for (const line of violations.length > 0 ? app.logs : []) {
      if (line['message'] === 'job ended')
        trace.push(
          `log ${String(line['job'])} #${String(line['number'])} ${String(line['cause'])}: ${String(line['outcome'])}, ${String(line['summary'])}`,
        );
    }
    return { violations, trace, counts };
  } finally {
    await app.close();
  }
}
