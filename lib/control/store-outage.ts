import { setTimeout as sleep } from 'node:timers/promises';
import type { Store } from '@/lib/store/store';
import { ControlError } from './control-error';

const CHECK_EVERY_MS = 1000;

export const STORE_UNAVAILABLE = new ControlError(503, {
  code: 'store_unavailable',
  message: "Tailrace's state store cannot be reached.",
  hint: 'Running pipelines go on meanwhile. Check that its Postgres server is up.',
});

/**
 * A frozen store, or one behind a dead link, keeps its connections open, so a query learns of it only from a timeout that
 * has to be long enough for the slowest honest query. This gives up on slow work as soon as the store fails a ping.
 */
export async function whileStoreAnswers<Result>(store: Store, work: Promise<Result>): Promise<Result> {
  const ended = new AbortController();
  const watch = async (): Promise<never> => {
    do await sleep(CHECK_EVERY_MS, undefined, { signal: ended.signal });
    while (await store.isAnswering());
    throw STORE_UNAVAILABLE;
  };
  try {
    return await Promise.race([work, watch()]);
  } finally {
    ended.abort();
  }
}
