/** An error's class decides the run's outcome. Any other error counts as a failed attempt. */

/** Bad arguments, files or settings. The message tells the user what to change. */
export class InputError extends Error {
  override name = 'InputError';
}

export type DeferralReason = 'busy' | 'rate-limit' | 'outage' | 'budget' | 'configuration';

/** A transient failure: the work is retried later, and the attempt is not counted. */
export class DeferredError extends Error {
  override name = 'DeferredError';
  readonly reason: DeferralReason;
  /** How long the other side told us to wait, when it did. */
  readonly retryAfterMs: number | undefined;

  constructor(reason: DeferralReason, message: string, retryAfterMs?: number) {
    super(message);
    this.reason = reason;
    this.retryAfterMs = retryAfterMs;
  }
}

/** Trying again cannot help: a person has to look. */
export class PermanentError extends Error {
  override name = 'PermanentError';
}

/** The item was deleted, transferred, locked or archived. */
export class GoneError extends Error {
  override name = 'GoneError';
}

/** We cannot write to it, but it is still there and may need a person. */
export class LockedError extends GoneError {}

/** The item changed while we worked on it. The plan is dropped and the job enqueued again. */
export class SupersededError extends Error {
  override name = 'SupersededError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** For `catch`: an error that passes the test gives `fallback`, and any other is thrown on. */
export function recoverIf<Fallback>(test: (error: unknown) => boolean, fallback: Fallback) {
  return (error: unknown): Fallback => {
    if (test(error)) return fallback;
    throw error;
  };
}

/** `recoverIf` for one class of error. */
export function ifError<Fallback>(kind: new (...args: never[]) => Error, fallback: Fallback) {
  return recoverIf((error) => error instanceof kind, fallback);
}

/** For `catch`: reports a failure to use something that the person named, as in `cannot('write out.html')`. */
export function cannot(action: string) {
  return (error: unknown): never => {
    throw new InputError(`Cannot ${action}: ${messageOf(error)}.`);
  };
}
