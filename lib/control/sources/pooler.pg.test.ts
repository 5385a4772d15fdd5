import { execFileSync } from 'node:child_process';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { PGBOUNCER, startPgBouncer } from '@/lib/testing/pgbouncer';
import { TEST_PASSWORD } from '@/lib/testing/test-database';
import { newShop, TestInstallation } from '@/lib/testing/test-installation';
import { runPreflight } from '../pipelines/preflight/run-preflight';
import { testConnection } from './test-connection';

if (!PGBOUNCER) console.warn('PgBouncer is not installed, so the tests of poolers are skipped.');

describe.skipIf(!PGBOUNCER)('through PgBouncer', () => {
  let shop, pooler;
  beforeAll(async () => {
    shop = await newShop();
    pooler = await startPgBouncer(shop.from);
  });
  afterAll(() => pooler?.stop());

  const tryOut = (connectionString, side = 'source') => testConnection(undefined, { side, connectionString });

  test('a source behind session pooling can be watched, and preflight names the pooler', async (context) => {
    const { checks } = await tryOut(pooler.session.url);
    const version = execFileSync(PGBOUNCER, ['--version'], { encoding: 'utf8' });
    context.skip(Number(/ 1\.(\d+)/.exec(version)[1]) >= 23, 'This PgBouncer passes replication connections through.');
    expect(checks).toMatchObject([{ code: 'pooler', fix: expect.stringContaining('direct host') }]);
    const installation = await TestInstallation.open();
    const preflight = await runPreflight(
      installation.store,
      await installation.request({ ...shop, from: pooler.session }),
    );
    expect(preflight.checks.filter(({ severity }) => severity === 'blocking')).toMatchObject([{ code: 'pooler' }]);
  });

  test.each(['source', 'destination'])(
    "transaction pooling is refused as a %s, and the application's sessions keep their settings",
    async (side) => {
      await expect(tryOut(pooler.transaction.url, side)).rejects.toMatchObject({ body: { code: `${side}_pooler` } });
      expect(await pooler.transaction.value('select count(*)::int from orders')).toBe(100);
      expect(await pooler.transaction.value('show row_security')).toBe('on');
    },
  );

  test("the pooler's own refusal is not taken for a lost connection", async () => {
    await expect(tryOut(pooler.session.url.replace(TEST_PASSWORD, 'wrong'))).rejects.toMatchObject({
      body: { code: 'source_pooler', message: expect.stringMatching(/pooler.*authentication failed/) },
    });
  });
});
