import { setTimeout as sleep } from 'node:timers/promises';

/** Repeats `check` until it stops throwing, and gives its result. At the deadline its last error is thrown. */
export async function eventually<Result>(
  check: () => Result | Promise<Result>,
  { timeoutMs = 30_000, everyMs = 50 } = {},
): Promise<Result> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(everyMs);
  }
}
