import { setTimeout as sleep } from 'node:timers/promises';

const FIRST_PAUSE_MS = 20;
/** Most checks open connections, so one that is repeated without pause takes a core from what it waits for. */
const LONGEST_PAUSE_MS = 250;

/** Repeats `check` until it stops throwing, and gives its result. At the deadline its last error is thrown. */
export async function eventually<Result>(
  check: () => Result | Promise<Result>,
  { timeoutMs = 120_000, everyMs }: { timeoutMs?: number; everyMs?: number } = {},
): Promise<Result> {
  const deadline = Date.now() + timeoutMs;
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(everyMs ?? pauseMs);
  }
}
