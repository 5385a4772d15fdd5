import { describe, expect, test, vi } from 'vitest';
import { DestinationDown } from '@/lib/engine/contract/errors';
import { changes, newBench, rationStatements } from '@/lib/testing/clickhouse-bench';
import { CLICKHOUSE_TIMEOUT_MS, CLICKHOUSE_URL } from '@/lib/testing/clickhouse-database';
import { isThorough } from '@/lib/testing/thorough';
import { Connection } from './connection';

const UNCHANGED = undefined;
const STREAM = { systemIdentifier: '1', timeline: 1, publicationOid: 1, slotGeneration: 0 };

describe.skipIf(!CLICKHOUSE_URL)('commits in ClickHouse', { timeout: CLICKHOUSE_TIMEOUT_MS }, () => {
  test('are finished by a later opening, at whichever statement they were cut', async () => {
    const bench = await newBench(`
      create table swapped (id int primary key, big text, gone int, old_name int);
      insert into swapped values (1, 'one', 0, 10), (2, 'two', 0, 20), (3, 'three', 0, 30);
      create table emptied (id int primary key); insert into emptied values (1), (2)`);
    const [swapped, emptied] = [await bench.shape('swapped'), await bench.shape('emptied')];
    const destination = await bench.open();
    await destination.saveStream(STREAM);
    await bench.load(destination, swapped);
    const loadedAt = await bench.load(destination, emptied);
    await bench.source.query(`
      alter table swapped drop gone, add added date default '2001-02-03';
      alter table swapped rename old_name to new_name; alter table swapped rename to renamed`);
    const renamed = await bench.shape('renamed');

    const allowed = rationStatements();
    const committing = bench.commit(destination, async (writer) => {
      const moves = [
        [['1'], ['2', UNCHANGED, '0', '11']],
        [['2'], ['1', UNCHANGED, '0', '21']],
      ];
      await writer.apply(swapped, changes({ moves }));
      await writer.alter(swapped, renamed);
      const updates = [
        ['1', UNCHANGED, '22', null],
        ['3', UNCHANGED, '31', UNCHANGED],
      ];
      expect(await writer.apply(renamed, changes({ updates }))).toEqual([]);
      await writer.apply(emptied, changes({ truncated: true, inserts: [['7']] }));
      expect(await bench.clickhouse.values('select * from db.public_emptied order by id')).toEqual([[1], [2]]);
      allowed.count = 0;
    });
    await expect(committing).rejects.toThrow('Cut.');

    let reopened;
    let cuts = 0;
    while (!reopened) {
      // Each opening goes through the statements before its cut again, which is slow under emulation.
      cuts += isThorough ? 1 : 3;
      allowed.count = cuts;
      reopened = await bench.open().catch((error) => void expect(error.message).toBe('Cut.'));
    }
    expect(cuts).toBeGreaterThan(5);
    expect(reopened.stored.stream.checkpoint).toBe(loadedAt + 1n);
    expect(await bench.clickhouse.rows('select * from db.public_renamed order by id')).toEqual([
      { id: 1, big: 'two', new_name: 22, added: null },
      { id: 2, big: 'one', new_name: 11, added: '2001-02-03' },
      { id: 3, big: 'three', new_name: 31, added: '2001-02-03' },
    ]);
    expect(await bench.clickhouse.values('select * from db.public_emptied')).toEqual([[7]]);

    allowed.count = Infinity;
    expect(await (await bench.open()).findVanishedTables()).toEqual([]);
    const names = `select name from system.tables where database = '${bench.clickhouse.settings.database}' order by name`;
    expect((await bench.clickhouse.values(names)).flat()).toEqual([
      '_tailrace_state',
      'public_emptied',
      'public_emptied__versions',
      'public_renamed',
      'public_renamed__versions',
    ]);
  });

  test('larger than memory read their own rows, and carry their position', async () => {
    const bench = await newBench('create table t (id int primary key, n int, big text)');
    const shape = await bench.shape('t');
    const destination = await bench.open();
    await bench.load(destination, shape);
    const big = (id: number) => String(id % 10).repeat(1_000_000);
    const ids = Array.from({ length: 18 }, (_, id) => id);

    const position = await bench.commit(destination, async (writer) => {
      await writer.apply(shape, changes({ inserts: ids.map((id) => [`${id}`, '0', big(id)]) }));
      const moves = ids.map((id) => [[`${id}`], [`${id + 1}`, `${id}`, UNCHANGED]]);
      expect(await writer.apply(shape, changes({ moves }))).toEqual([]);
      const absent = changes({ updates: [['0', '5', UNCHANGED]] });
      expect(await writer.apply(shape, absent)).toEqual(absent.updates);
    });
    const right = `select count(), countIf(id = n + 1 and big = repeat(toString(n % 10), 1000000)) from db.public_t`;
    expect(await bench.clickhouse.values(right)).toEqual([['18', '18']]);
    const positions = 'select distinct bitShiftRight(_tailrace_version, 64) from db.public_t__versions';
    expect(await bench.clickhouse.values(positions)).toEqual([[`${position}`]]);
  });

  test('remove as many equal rows as were deleted from a table with no key', async () => {
    const bench = await newBench(
      `create table t (a int, b text); insert into t values (1, null), (1, null), (1, null), (2, '')`,
    );
    const shape = await bench.shape('t');
    const destination = await bench.open();
    await bench.load(destination, shape);
    await bench.commit(destination, async (writer) => {
      await writer.apply(
        shape,
        changes({
          deletes: [
            ['1', null],
            ['2', null],
          ],
          inserts: [
            ['3', 'x'],
            ['3', 'x'],
          ],
        }),
      );
      await writer.apply(
        shape,
        changes({
          deletes: [
            ['1', null],
            ['3', 'x'],
          ],
        }),
      );
    });
    await bench.clickhouse.run('optimize table db.public_t__versions final');
    expect(await bench.clickhouse.values('select * from db.public_t order by a')).toEqual([
      [1, null],
      [2, ''],
      [3, 'x'],
    ]);
  });

  test('of a process that has been replaced count for nothing', async () => {
    const bench = await newBench('create table t (id int primary key)');
    const shape = await bench.shape('t');
    const old = await bench.open();
    await old.saveStream(STREAM);
    const checkpoint = await bench.load(old, shape);
    await bench.open();
    const late = bench.commit(old, (writer) => writer.apply(shape, changes({ inserts: [['1']] })));
    await expect(late).rejects.toMatchObject({ diagnosis: { code: 'taken_over' } });
    await expect(bench.open({ epoch: 1 })).rejects.toMatchObject({ diagnosis: { code: 'taken_over' } });
    expect((await bench.open()).stored.stream.checkpoint).toBe(checkpoint);
    expect(await bench.clickhouse.values('select * from db.public_t')).toEqual([]);
  });

  test('that a frozen process had yet to write bring no rows back into a later copy', async () => {
    const bench = await newBench('create table t (id int primary key)');
    const shape = await bench.shape('t');
    const old = await bench.open();
    await bench.load(old, shape);
    const { insert } = Connection.prototype;
    const spy = vi.spyOn(Connection.prototype, 'insert').mockImplementation(async function (
      this: Connection,
      ...given
    ) {
      if (given[0] === 'public_t__versions') {
        spy.mockRestore();
        await bench.load(await bench.open(), shape);
      }
      return insert.apply(this, given);
    });
    const late = bench.commit(old, (writer) => writer.apply(shape, changes({ inserts: [['1']] })));
    await expect(late).rejects.toThrow('_tailrace_fence');
    expect(await bench.clickhouse.values('select * from db.public_t')).toEqual([]);
  });

  test('halt only the table that ClickHouse refuses afterwards', async () => {
    const bench = await newBench('create table picky (id int primary key); create table easy (id int primary key)');
    const shapes = [await bench.shape('picky'), await bench.shape('easy')];
    const destination = await bench.open();
    for (const shape of shapes) await bench.load(destination, shape);
    await bench.clickhouse.run('alter table db.public_picky__versions add constraint small check id < 10');
    const committing = bench.commit(destination, async (writer) => {
      for (const shape of shapes) await writer.apply(shape, changes({ inserts: [['4711']] }));
    });
    await expect(committing).rejects.toThrow(DestinationDown);

    const { stored } = await bench.open();
    const places = Object.fromEntries(stored.tables.map(({ shape, place }) => [shape.name, place]));
    expect(places).toMatchObject({
      easy: { kind: 'main' },
      picky: { kind: 'halted', failure: { code: 'destination_rejected' } },
    });
    expect(places.picky.failure.summary).not.toContain('4711');
    expect(await bench.clickhouse.values('select * from db.public_easy')).toEqual([[4711]]);
  });

  test('outlast an error that Tailrace does not know, and cost a copy only where it stays', async () => {
    const bench = await newBench('create table t (id int primary key, n int)');
    const shape = await bench.shape('t');
    let destination = await bench.open();
    await bench.load(destination, shape);
    const fail = () =>
      bench.clickhouse.run('alter table db.public_t__versions add column odd UInt8 materialized throwIf(id > 0)');
    const mend = () => bench.clickhouse.run('alter table db.public_t__versions drop column odd');

    await fail();
    const inserting = bench.commit(destination, (writer) => writer.apply(shape, changes({ inserts: [['1', '1']] })));
    await expect(inserting).rejects.toThrow(DestinationDown);
    await expect(bench.open()).rejects.toThrow(DestinationDown);
    await mend();
    destination = await bench.open();
    expect(destination.stored.tables).toMatchObject([{ place: { kind: 'main' } }]);
    expect(await bench.clickhouse.values('select * from db.public_t')).toEqual([[1, 1]]);

    // This commit gets as far as adding its column, which the copy must not take for a user's.
    await fail();
    await bench.source.query('alter table t add m int; insert into t values (2, 2, 2)');
    const wider = await bench.shape('t');
    const altering = bench.commit(destination, async (writer) => {
      await writer.alter(shape, wider);
      await writer.apply(wider, changes({ inserts: [['2', '2', '2']] }));
    });
    await expect(altering).rejects.toThrow(DestinationDown);
    for (let tries = 0; tries < 3; tries++) await expect(bench.open()).rejects.toThrow(DestinationDown);
    destination = await bench.open();
    expect(destination.stored.tables).toMatchObject([{ place: { kind: 'stale', bySchemaChange: false } }]);
    await mend();
    await bench.load(destination, wider, wider);
    expect(await bench.clickhouse.values('select * from db.public_t')).toEqual([[2, 2, 2]]);
  });
});
