import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { DestinationDown } from '@/lib/engine/contract/errors';
import { DiagnosedError } from '@/lib/model/failure';
import { deliveredShape } from '@/lib/model/rules/delivered-shape';
import { emptyHistory, planHistory } from '@/lib/model/rules/history-shape';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { buildTuple } from '@/lib/postgres/protocol/tuple';
import { changes, newBench, rationStatements } from '@/lib/testing/clickhouse-bench';
import { CLICKHOUSE_TIMEOUT_MS, CLICKHOUSE_URL } from '@/lib/testing/clickhouse-database';
import { hashOf } from '@/lib/testing/conformance/under-rules';
import { Connection } from './connection';

const UNCHANGED = undefined;
const AT = '2027-01-01 00:00:00+00';
const MASKING = { maskKey: 'secret', rules: { rules: { tables: [{ masks: { mail: 'hash' } }] }, bindings: [] } };
const hash = (text: string) => hashOf('secret', text);

const keeping = (shape: TableShape) => deliveredShape({ ...shape, keep: 'deleted' });
const masked = (shape: TableShape): TableShape => ({
  ...shape,
  columns: shape.columns.map((one) => (one.name === 'mail' ? { ...one, mask: 'hash' } : one)),
});
const historyOf = (shape: TableShape) => planHistory(emptyHistory(shape, 7), shape, 'by name').next;

describe.skipIf(!CLICKHOUSE_URL)('kept rows in ClickHouse', { timeout: CLICKHOUSE_TIMEOUT_MS }, () => {
  test('get a mask once although its commit is cut, and leave no clear value in any table', async () => {
    const bench = await newBench(
      `create table t (mail text primary key, n int); insert into t values ('private 1', 1)`,
    );
    const source = await bench.shape('t');
    const [clear, hashed] = [keeping(source), keeping(masked(source))];
    const first = await bench.open();
    await bench.load(first, clear);
    const marks = ['private 1', 'private 2'].map((mail) => buildTuple([mail, null, AT]));
    const inserts = [
      ['private 2', '2', null],
      ['private 3', '3', null],
    ];
    await bench.commit(first, (writer) => writer.apply(clear, { ...changes({ inserts }), marks }));

    const allowed = rationStatements();
    const converting = bench.commit(await bench.open(MASKING), async (writer) => {
      await writer.convert(clear, hashed);
      allowed.count = 0;
    });
    await expect(converting).rejects.toThrow('Cut.');
    allowed.count = Infinity;
    await bench.commit(await bench.open(MASKING), (writer) => writer.convert(clear, hashed));

    const versions = 'select mail, n, _tailrace_deleted_at is null from db.public_t__versions order by n';
    expect(await bench.clickhouse.values(versions)).toEqual([
      [hash('private 1'), 1, 0],
      [hash('private 2'), 2, 0],
      [hash('private 3'), 3, 1],
    ]);
    expect(await bench.scratchTables()).toEqual([]);
    const inState = `select key from db._tailrace_state where concat(value, data) like '%private%'`;
    expect(await bench.clickhouse.values(inState)).toEqual([]);
  });
});

// CI leaves these out, as it does the conformance suite.
describe.skipIf(!CLICKHOUSE_URL)('with a server, kept rows and histories', { timeout: CLICKHOUSE_TIMEOUT_MS }, () => {
  test('outlast copies that change the columns and the key, or stop one that would merge them', async () => {
    const bench = await newBench(`create table t (id int primary key, a text, b int, tags int[]);
      insert into t values (1, '1', 0, '{1}'), (2, 'two', 0, null), (3, '3', 3, '{}')`);
    const destination = await bench.open();
    let previous = keeping(await bench.shape('t'));
    await bench.load(destination, previous);
    await bench.clickhouse.run('alter table db.public_t__versions add column mine Int32 default 0');
    await bench.clickhouse.run('alter table db.public_t__versions update mine = id * 10 where 1');
    const copyAfter = async (sql: string) => {
      await bench.source.query(sql);
      const shape = keeping(await bench.shape('t'));
      await bench.load(destination, shape, previous);
      previous = shape;
      return bench.clickhouse.values(
        `select id, renamed, tags, tags__is_null, mine, _tailrace_deleted_at is null from db.public_t__versions final order by id`,
      );
    };
    const rows = [
      ['1', 1, [1], false, 10, 0],
      ['2', null, [], true, 20, 0],
      ['3', 3, [], false, 30, 1],
    ];
    const retyping = `delete from t where id < 3; alter table t alter id type bigint, alter a type int using a::int;
      alter table t rename a to renamed`;
    expect(await copyAfter(retyping)).toEqual(rows);
    expect(await copyAfter('alter table t drop constraint t_pkey, replica identity full')).toEqual(rows);
    await expect(copyAfter('alter table t add primary key (b), replica identity default')).rejects.toThrow(
      'told apart',
    );
    await expect(copyAfter('alter table t drop constraint t_pkey, add code serial primary key')).rejects.toThrow(
      'told apart',
    );
    expect(await copyAfter('alter table t drop code, add primary key (id)')).toEqual(rows);
  });

  test('hold a change once when its commit is carried out again, with a large value from before it', async () => {
    const bench = await newBench(`create table t (id real primary key, big text); insert into t values (1.5, 'old')`);
    const shape = await bench.shape('t');
    const [history, destination] = [historyOf(shape), await bench.open()];
    await bench.commit(destination, (writer) => writer.load(history, []));
    const settle = (writer, lsn: bigint) =>
      writer.settleHistory(shape, history, { committedAt: AT, lsn, firstOrdinal: 0 });
    await bench.commit(destination, async (writer) => {
      await writer.load(shape, [bench.copyText(shape)]);
      await settle(writer, 1n);
    });
    const allowed = rationStatements();
    const committing = bench.commit(destination, async (writer) => {
      const row = buildTuple(['1.5', UNCHANGED, 'update', AT, '2', '0']);
      const whole = [buildTuple(['1.5', 'new', 'update', AT, '2', '1'])];
      await writer.appendHistory(shape, history, { whole, partial: [{ row, stored: buildTuple(['1.5', UNCHANGED]) }] });
      await writer.apply(shape, changes({ updates: [['1.5', 'new']] }));
      allowed.count = 1;
    });
    await expect(committing).rejects.toThrow('Cut.');
    allowed.count = Infinity;
    await bench.commit(await bench.open(), (writer) => settle(writer, 3n));
    const story =
      'select _tailrace_operation, id, big from db.public_t_history order by _tailrace_lsn, _tailrace_ordinal';
    expect(await bench.clickhouse.values(story)).toEqual([
      ['copy', 1.5, 'old'],
      ['update', 1.5, 'old'],
      ['update', 1.5, 'new'],
    ]);
  });

  test.each(['exchange tables', 'create or replace view'])(
    'get a mask once when "%s" fails for good',
    async (failing) => {
      const bench = await newBench(`create table t (id int primary key, mail int); insert into t values (1, 42)`);
      const shape = await bench.shape('t');
      const [clear, hashed] = [historyOf(shape), historyOf(masked(shape))];
      const destination = await bench.open(MASKING);
      await bench.load(destination, shape);
      await bench.commit(destination, (writer) => writer.load(clear, []));
      await bench.commit(destination, (writer) =>
        writer.settleHistory(shape, clear, { committedAt: AT, lsn: 1n, firstOrdinal: 0 }),
      );

      const real = Connection.prototype.run;
      const spy = vi.spyOn(Connection.prototype, 'run').mockImplementation(function (this: Connection, ...given) {
        const refusal = new DiagnosedError({ code: 'destination_error', summary: 'Refused.' });
        return given[0].startsWith(failing) ? Promise.reject(refusal) : real.apply(this, given);
      });
      onTestFinished(() => spy.mockRestore());
      await expect(bench.commit(destination, (writer) => writer.convert(clear, hashed), [hashed])).rejects.toThrow(
        'Refused.',
      );
      let reopened;
      while (!reopened)
        reopened = await bench.open(MASKING).catch((error) => void expect(error).toBeInstanceOf(DestinationDown));
      spy.mockRestore();

      const recordOf = (oid: number) => reopened.stored.tables.find((record) => record.shape.oid === oid);
      expect(recordOf(shape.oid).place).toMatchObject({ kind: 'stale' });
      expect(recordOf(clear.oid).shape.columns[1].mask).toBe(failing === 'exchange tables' ? undefined : 'hash');
      await bench.commit(reopened, (writer) => writer.load(hashed, [], hashed));
      expect(await bench.clickhouse.values('select mail from db.public_t_history')).toEqual([[hash('42')]]);
    },
  );

  test('have the columns that an earlier release was told to keep as text, under any name', async () => {
    const bench = await newBench(`create table t (id int primary key, day date)`);
    const source = await bench.shape('t');
    await bench.load(await bench.open(), source);
    await bench.source.query(`insert into t values (1, 'infinity')`);
    await bench.clickhouse.run(`create table db._tailrace_text_columns engine = MergeTree order by ()
      as select 'public' as schema_name, 't' as table_name, 'day' as column_name`);
    const shape = deliveredShape({ ...source, as: { schema: 'other', name: 'u' } });
    const [history, destination] = [historyOf(shape), await bench.open()];
    await bench.commit(destination, (writer) => writer.load(history, []));
    await bench.commit(destination, async (writer) => {
      await writer.load(shape, [bench.copyText(source)], source);
      await writer.settleHistory(shape, history, { committedAt: AT, lsn: 1n, firstOrdinal: 0 });
    });
    const days = 'select day from db.other_u union all select day from db.other_u_history';
    expect(await bench.clickhouse.values(days)).toEqual([['infinity'], ['infinity']]);
  });
});
