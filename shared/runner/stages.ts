import { MAX_BODY_BYTES } from '../core/documents.ts';
import type { Log } from '../core/ports.ts';
import type { Clock } from '../core/time.ts';
import type { Tools } from '../job.ts';
import type { Lease } from './lease.ts';

/** Answers past this size are not cached, so that the record stays under the store's limit. */
const MAX_KEPT_BYTES = MAX_BODY_BYTES / 3;

export interface Stages {
  stage: Tools['stage'];
  stageMs: Record<string, number>;
}

/** Times each stage, and caches its answer for the next attempt. */
export function createStages(clock: Clock, log: Log, lease: Lease): Stages {
  const stageMs: Record<string, number> = {};
  async function stage<Answer>(name: string, compute: () => Promise<Answer>): Promise<Answer> {
    if (Object.hasOwn(lease.attempt.stages, name)) return lease.attempt.stages[name] as Answer;
    const startedAtMs = clock.now();
    let answer: Answer;
    try {
      answer = await compute();
    } catch (error) {
      log.warn({ stage: name }, 'stage failed');
      throw error;
    } finally {
      stageMs[name] = clock.now() - startedAtMs;
    }
    log.info({ stage: name, durationMs: stageMs[name] }, 'stage finished');
    if (Buffer.byteLength(JSON.stringify([lease.attempt.stages, answer])) < MAX_KEPT_BYTES) {
      await lease.updateAttempt(({ stages }) => ({ stages: { ...stages, [name]: answer } }));
    }
    return answer;
  }
  return { stage, stageMs };
}
