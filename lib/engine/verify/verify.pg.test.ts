import { describe, expect, test } from 'vitest';
import { eventually } from '@/lib/testing/eventually';
import { startPostgresServer } from '@/lib/testing/postgres-server';
import { BANK, keepWriting, TRANSFER } from '@/lib/testing/steady-writes';
import { livePipeline, newPipeline } from '@/lib/testing/test-pipeline';

describe.concurrent('verification', () => {
  test('finds busy tables equal, time after time', async (context) => {
    const pipeline = await livePipeline(BANK, { context });
    const stopWriting = keepWriting(pipeline.source, TRANSFER, 0);
    for (let round = 0; round < 5; round++) {
      expect(await pipeline.verify()).toMatchObject({
        accounts: { result: 'equal', sourceRows: 2000 },
        ledger: { result: 'equal' },
      });
    }
    await stopWriting();
    await pipeline.converge();
    await eventually(async () => expect(await pipeline.slots()).toHaveLength(1));
  });

  test('names rows that are missing, extra or changed', async (context) => {
    const pipeline = await livePipeline(`${BANK} insert into ledger values (1, 5), (1, 5)`, { context });
    await pipeline.destination
      .query(`delete from accounts where id = 3; insert into accounts values (0, 0); update accounts set note = null where id = 7;
      insert into ledger values (1, 5)`);
    const { accounts, ledger } = await pipeline.verify();
    expect(accounts).toMatchObject({ result: 'different', sourceRows: 2000, destinationRows: 2000 });
    expect(accounts.examples.map(({ key, kind }) => `${key} ${kind}`).sort()).toEqual([
      '(0) extra',
      '(3) missing',
      '(7) changed',
    ]);
    expect(ledger).toMatchObject({ result: 'different', examples: [{ key: '(1,5)', kind: 'extra' }] });
  });

  test('compares only what is published', async (context) => {
    const pipeline = await livePipeline(`${BANK} create publication p for table accounts (id, note) where (id < 100)`, {
      context,
    });
    expect(await pipeline.verify()).toMatchObject({ accounts: { result: 'equal', sourceRows: 99 } });
  });

  test('skips tables that are paused or started empty, and says why', async (context) => {
    const initialSync = { mode: 'except', tables: [{ schema: 'public', name: 'accounts' }] };
    const pipeline = await newPipeline(BANK, { settings: { initialSync }, context });
    pipeline.start();
    await Promise.all([pipeline.untilTable('ledger', 'live'), pipeline.untilTable('accounts', 'live')]);
    await pipeline.pause('ledger');
    await pipeline.untilTable('ledger', 'paused');
    expect(await pipeline.verify()).toMatchObject({
      accounts: { result: 'skipped', reason: expect.stringContaining('initial sync') },
      ledger: { result: 'skipped', reason: 'It was paused.' },
    });
  });

  test('lets replication go on while an open transaction keeps it waiting', async (context) => {
    const server = await startPostgresServer();
    context.onTestFinished(() => server.destroy());
    const pipeline = await livePipeline(BANK, { source: await server.newDatabase(), context });
    const open = await pipeline.source.connect();
    await open.query('begin; insert into ledger values (0, 0)');
    const verdicts = pipeline.verify();
    await eventually(async () => expect(await pipeline.slots()).toHaveLength(2));
    await pipeline.source.query(TRANSFER);
    await pipeline.converge();
    await open.query('commit');
    await open.end();
    expect(await verdicts).toMatchObject({ ledger: { result: 'equal', sourceRows: 2 } });
  });
});
