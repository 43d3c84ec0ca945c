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
    return new Promise((resolve, reject) => {
      const giveUp = () => {
        waiting.delete(proceed);
        reject(signal.reason);
      };
      const proceed = () => {
        waiting.delete(proceed);
        signal.removeEventListener('abort', giveUp);
        resolve(release);
      };
      waiting.add(proceed);
      signal.addEventListener('abort', giveUp, { once: true });
    });
  };
}
