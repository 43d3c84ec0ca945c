import { DeferredError, messageOf } from '../../shared/core/errors.ts';
import { QUEUE_NAMES, type QueueName } from '../../shared/core/task.ts';
import { workOn } from '../../shared/runner/worker.ts';
import type { LocalServices } from '../local.ts';

const EVENT_WORKERS = 8;
const SCHEDULED_WORKERS = 2;
/** For delayed tasks, and those that another process enqueued. A delivery wakes the workers at once. */
const POLL_MS = 250;

/** A flood gets the workers that events leave idle. An event never waits for a flood, or for scheduled work. */
export function hasFreeWorker(name: QueueName, running: Record<QueueName, { size: number }>): boolean {
  if (name === 'scheduled') return running.scheduled.size < SCHEDULED_WORKERS;
  return running.events.size + (name === 'overflow' ? running.overflow.size : 0) < EVENT_WORKERS;
}

export function startWorkers(services: LocalServices) {
  const { queue, log } = services;
  const tasks = () => new Map<AbortController, Promise<void>>();
  const running = { events: tasks(), overflow: tasks(), scheduled: tasks() };
  const logFault = (error: unknown) => log.error({ reason: messageOf(error) }, 'queue failed');
  let isStopped = false;

  function fill(name: QueueName) {
    while (hasFreeWorker(name, running)) {
      const taken = queue.take(name);
      if (!taken) return;
      // One for each task, because a signal that outlives its jobs would keep their memory.
      const shutdown = new AbortController();
      const work = workOn({ ...services, shutdown: shutdown.signal }, queue, taken)
        .catch(logFault)
        .finally(() => {
          running[name].delete(shutdown);
          setImmediate(wake);
        });
      running[name].set(shutdown, work);
    }
  }

  function wake() {
    try {
      if (!isStopped) for (const name of QUEUE_NAMES) fill(name);
    } catch (error) {
      logFault(error);
    }
  }

  const poll = setInterval(wake, POLL_MS);
  wake();
  return {
    wake,
    /** Takes no more tasks. A job that is still running after `graceMs` is put off, which costs it no attempt. */
    async stop(graceMs: number) {
      isStopped = true;
      clearInterval(poll);
      const stopping = new DeferredError('busy', 'The server is stopping.', 0);
      const jobs = QUEUE_NAMES.flatMap((name) => [...running[name]]);
      const timer = setTimeout(() => jobs.forEach(([shutdown]) => shutdown.abort(stopping)), graceMs);
      await Promise.all(jobs.map(([, work]) => work));
      clearTimeout(timer);
    },
  };
}
