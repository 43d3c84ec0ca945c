import { MAX_BODY_BYTES } from '../core/documents.ts';
import type { RunContext } from './context.ts';
import type { Lease } from './lease.ts';

/** Answers past this size are not cached, so that the record stays under the store's limit. */
const MAX_KEPT_BYTES = MAX_BODY_BYTES / 3;

/** Gives `Tools.stage`: it notes each stage's duration in `stageMs`, and caches its answer for the next attempt. */
export function stageRunner(
  { services: { clock }, log }: RunContext,
  lease: Lease,
  stageMs: Record<string, number>,
) {
  return async <Answer>(name: string, compute: () => Promise<Answer>): Promise<Answer> => {
    if (Object.hasOwn(lease.attempt.stages, name)) return lease.attempt.stages[name] as Answer;
    const startedAtMs = clock.now();
    const answer = await compute()
      .finally(() => (stageMs[name] = clock.now() - startedAtMs))
      .catch((error: unknown) => {
        log.warn({ stage: name }, 'stage failed');
        throw error;
      });
    log.info({ stage: name, durationMs: stageMs[name] }, 'stage finished');
    if (Buffer.byteLength(JSON.stringify([lease.attempt.stages, answer])) < MAX_KEPT_BYTES)
      await lease.updateAttempt(({ stages }) => ({ stages: { ...stages, [name]: answer } }));
    return answer;
  };
}
