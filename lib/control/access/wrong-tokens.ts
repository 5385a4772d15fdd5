import { LRUCache } from 'lru-cache';
import { logger } from '@/lib/host/logger';
import { sha256 } from '@/lib/store/ids';
import { ControlError } from '../control-error';

export const WRONG_TOKEN_LIMIT = { count: 20, windowS: 60 };

/**
 * Counts different wrong tokens, so that a forgotten script with a revoked one does not use up the allowance.
 * It is asked only about a token already found wrong, and so can never lock out a valid one.
 */
export class WrongTokens {
  readonly #recent = new LRUCache<string, true>({
    max: WRONG_TOKEN_LIMIT.count,
    ttl: WRONG_TOKEN_LIMIT.windowS * 1000,
  });

  /** Throws past the limit. */
  note(token: string): void {
    const { count, windowS } = WRONG_TOKEN_LIMIT;
    const hash = sha256(token);
    this.#recent.purgeStale();
    if (this.#recent.has(hash)) return;
    if (this.#recent.size >= count) {
      throw new ControlError(429, {
        code: 'too_many_attempts',
        message: `The token is not valid, and ${count} other wrong ones were tried in the last minute.`,
        hint: 'A valid token is accepted at any time.',
      });
    }
    this.#recent.set(hash, true);
    if (this.#recent.size === count) logger.warn(`${count} different wrong tokens were tried within ${windowS} s.`);
  }
}
