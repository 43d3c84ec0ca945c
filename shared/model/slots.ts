/** A semaphore. The function that `take` gives returns the slot. */
export function createSlots(count: number) {
  const waiting = new Set<() => void>();
  let free = count;

  function release(): void {
    const [next] = waiting;
    if (next) next();
    else free++;
  }

  return async function take(signal: AbortSignal): Promise<() => void> {
    signal.throwIfAborted();
    if (free > 0) {
      free--;
      return release;
    }
    // A signal of its own: Node warns when many stages listen to the run's.
    const own = AbortSignal.any([signal]);
    return new Promise((resolve, reject) => {
      const giveUp = () => {
        waiting.delete(proceed);
        reject(signal.reason);
      };
      const proceed = () => {
        waiting.delete(proceed);
        own.removeEventListener('abort', giveUp);
        resolve(release);
      };
      waiting.add(proceed);
      own.addEventListener('abort', giveUp, { once: true });
    });
  };
}
