/**
 * Runs the real workers one step at a time. A worker stops before each call to the store, the queue, GitHub or
 * the model, and the schedule chooses who goes on, and whether that call fails or is the worker's last.
 */
import { AsyncLocalStorage } from 'node:async_hooks';
import { DeferredError } from '../../../shared/core/errors.ts';
import type { Queue, Store } from '../../../shared/core/ports.ts';
import type { Services } from '../../../shared/runner/services.ts';
import { workOn } from '../../../shared/runner/worker.ts';
import type { App } from '../../support/app.ts';
import type { Random } from './random.ts';

/** `lost` takes effect and then reports a failure, or at GitHub may instead have its answer cut short. */
export type Fate = 'fine' | 'error' | 'lost' | 'crash-before' | 'crash-after';

interface Worker {
  isDead: boolean;
  /** Its calls that wait for their turn. */
  waiting: (() => void)[];
  /** Tells the schedule that this worker has stopped at a call, or ended. */
  onStop(): void;
}

const current = new AsyncLocalStorage<Worker>();

class Crash extends Error {}

export class Workers {
  /** The chance that a call goes wrong. */
  faultRate = 0;
  readonly faults: Record<string, number> = {};
  readonly #live = new Set<Worker>();
  readonly #random: Random;
  readonly #trace: (line: string) => void;

  constructor(random: Random, trace: (line: string) => void) {
    this.#random = random;
    this.#trace = trace;
  }

  get count(): number {
    return this.#live.size;
  }

  /**
   * Awaited before a call to the outside. A write to GitHub does not wait its turn: GitHub has no conditional
   * write, so nothing can guard the moment between the last look and the write's arrival.
   */
  async fateOf(kind: string, detail: string, { waits = true, isWrite = false } = {}): Promise<Fate> {
    const worker = current.getStore();
    if (!worker) return 'fine';
    if (waits && !worker.isDead) {
      await new Promise<void>((resume) => {
        worker.waiting.push(resume);
        worker.onStop();
      });
    }
    // A dead worker's code runs on to its end, but nothing that it tries reaches the outside.
    if (worker.isDead) throw new Crash();
    // Writes are few, and are where the harm is.
    if (!this.#random.chance(this.faultRate * (isWrite ? 5 : 1))) return 'fine';
    const fate = this.#random.pick(['error', 'lost', 'crash-before', 'crash-after'] as const);
    this.faults[`${kind} ${fate}`] = (this.faults[`${kind} ${fate}`] ?? 0) + 1;
    this.#trace(`${fate}: ${kind} ${detail}`);
    if (fate.startsWith('crash')) {
      worker.isDead = true;
      for (const resume of worker.waiting.splice(0)) resume();
    }
    if (fate === 'crash-before') throw new Crash();
    return fate;
  }

  async #call<Value>(kind: string, detail: string, call: () => Promise<Value>): Promise<Value> {
    const fate = await this.fateOf(kind, detail);
    const value = fate === 'error' ? undefined : await call();
    if (fate !== 'fine') throw new DeferredError('outage', `The ${kind} failed.`);
    return value as Value;
  }

  /** The app's services, with every call under the schedule's control. */
  servicesFor({ services, github, store, queue }: App): Services {
    const fates = new WeakMap<object, Fate>();
    github.onRequest = async (request) => {
      // Workers share these requests, so one that waited here would hold up the others unseen.
      if (request.path.startsWith('/app')) return undefined;
      const isWrite = request.method !== 'GET' && request.operation !== 'graphql';
      const fate = await this.fateOf('GitHub', `${request.method} ${request.path}`, {
        waits: !isWrite,
        isWrite,
      });
      fates.set(request, fate);
      if (fate !== 'error') return undefined;
      const limited = {
        status: 403,
        headers: { 'retry-after': '60' },
        body: { message: 'Secondary rate limit' },
      };
      return this.#random.pick([{ status: 500, body: {} }, limited]);
    };
    github.onResponse = (request, answer) => {
      if ((fates.get(request) ?? 'fine') === 'fine') return undefined;
      return this.#random.pick([
        { status: 502, body: {} },
        { ...answer, isCut: true },
      ]);
    };

    const gatedStore: Store = {
      get: (...args) => this.#call('store', `get ${args[0]}`, () => store.get(...args)),
      put: (...args) => this.#call('store', `put ${args[0]} ${args[1]}`, () => store.put(...args)),
      delete: (...args) => this.#call('store', `delete ${args[0]}`, () => store.delete(...args)),
      list: (...args) => this.#call('store', `list ${args[0]}`, () => store.list(...args)),
      close: () => store.close(),
    };
    const gatedQueue: Queue = {
      enqueue: (...args) => this.#call('queue', args[0].job, () => queue.enqueue(...args)),
    };
    return { ...services, store: gatedStore, queue: gatedQueue };
  }

  #untilStopped(worker: Worker, go: () => void): Promise<void> {
    return new Promise((resolve) => {
      worker.onStop = resolve;
      go();
      // Work done side by side may end without another call, while its twin already waits at one.
      if (worker.waiting.length > 0) setImmediate(resolve);
    });
  }

  /** Starts a worker on a due task, if there is one, and runs it up to its first call. */
  async start({ queue }: App, openServices: () => Services): Promise<boolean> {
    const taken = queue.take('events') ?? queue.take('overflow') ?? queue.take('scheduled');
    if (!taken) return false;
    this.#trace(
      `start ${taken.task.job} ${'number' in taken.task ? `#${taken.task.number} ${taken.task.cause}` : ''}`,
    );
    const worker: Worker = { isDead: false, waiting: [], onStop() {} };
    this.#live.add(worker);
    // A dead worker answers the queue nothing, so its task comes again after the deadline.
    const ifAlive =
      <Args extends unknown[]>(call: (...args: Args) => void) =>
      (...args: Args) => {
        if (!worker.isDead) call(...args);
      };
    const answering = {
      ...queue,
      finish: ifAlive(queue.finish.bind(queue)),
      retry: ifAlive(queue.retry.bind(queue)),
    };
    await this.#untilStopped(worker, () => {
      void current
        .run(worker, () => workOn(openServices(), answering, taken))
        .then(() => {
          this.#live.delete(worker);
          worker.onStop();
        });
    });
    return true;
  }

  /** Lets one worker, or the newest, make its next call and run on to the one after. */
  async step({ newest = false } = {}): Promise<void> {
    const live = [...this.#live];
    const worker = newest ? live.at(-1) : this.#random.pick(live);
    if (worker) await this.#untilStopped(worker, () => worker.waiting.shift()?.());
  }
}
