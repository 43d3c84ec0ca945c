/** Like `Promise.all` over a map, with at most `limit` running. After a failure no more are started. */
export async function mapConcurrently<Input, Output>(
  inputs: readonly Input[],
  limit: number,
  work: (input: Input, index: number) => Promise<Output>,
): Promise<Output[]> {
  const outputs: Output[] = [];
  const remaining = inputs.entries();
  const failures: unknown[] = [];
  async function worker() {
    for (const [index, input] of remaining) {
      if (failures.length > 0) return;
      try {
        outputs[index] = await work(input, index);
      } catch (error) {
        failures.push(error);
      }
    }
  }
  // Those already running are awaited, so nothing goes on after the caller has given up its lease.
  await Promise.all(Array.from({ length: Math.min(limit, inputs.length) }, worker));
  if (failures.length > 0) throw failures[0];
  return outputs;
}

export type Mutex = <Result>(work: () => Promise<Result>) => Promise<Result>;

/** Runs each piece of work after the one before has succeeded or failed. */
export function createMutex(): Mutex {
  let last: Promise<unknown> = Promise.resolve();
  return (work) => {
    const result = last.then(work);
    last = result.catch(() => {});
    return result;
  };
}

/** Loads on the first call, and again only after a failure. */
export function lazy<Value>(load: () => Promise<Value>): () => Promise<Value> {
  let pending: Promise<Value> | undefined;
  return () =>
    (pending ??= load().catch((error: unknown) => {
      pending = undefined;
      throw error;
    }));
}

/** Like `Promise.all` for two, but waits for both before it fails, so that a finished stage is kept. */
export async function both<First, Second>(first: First, second: Second) {
  await Promise.allSettled([first, second]);
  return Promise.all([first, second]);
}
