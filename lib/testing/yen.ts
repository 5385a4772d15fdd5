import type { TestContext } from 'vitest';
import type { TestDatabase } from './test-database';

/** Gives the database a currency with no decimals, or skips the test where the system lacks that locale. */
export async function useYen(database: TestDatabase, context: TestContext): Promise<void> {
  await database
    .query(`alter database ${database.name} set lc_monetary = 'ja_JP.UTF-8'`)
    .catch(() => context.skip('The locale ja_JP.UTF-8 is not installed.'));
}
