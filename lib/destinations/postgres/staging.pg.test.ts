import { describe, expect, test, type TestContext } from 'vitest';
import type { NetChanges } from '@/lib/engine/contract/changes';
import { CopyNeeded, TryAgain } from '@/lib/engine/contract/errors';
import type { TableRecord } from '@/lib/engine/contract/records';
import { WHOLE_TABLE } from '@/lib/model/tables/key-range';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { readPublication } from '@/lib/postgres/catalog/read-publication';
import { withConnection } from '@/lib/postgres/connection/connection';
import { buildTuple } from '@/lib/postgres/protocol/tuple';
import { rowHashes } from '@/lib/postgres/replication/row-hashes';
import { newDestinationDatabase } from '@/lib/testing/shared-servers';
import { postgres } from './driver';

const NO_CHANGES: NetChanges = {
  rowsWithNewKeys: [],
  truncated: false,
  deletes: [],
  moves: [],
  updates: [],
  inserts: [],
  mayLackRows: true,
};
const EVERY_BUCKET = { count: 1, numbers: [0] };
// An interval keeps the copy in COPY's text format.
const TABLE = 'create table t (id int primary key, span interval)';

async function* rows(...ids: number[]) {
  yield Buffer.from(ids.map((id) => `${id}\t1 day\n`).join(''));
}

const staged = (shape: TableShape) => ({ ...shape, isStaging: true, insertsMayCollide: true });

function record(shape: TableShape, method?: 'copy' | 'repair'): TableRecord {
  const place = { kind: 'slot', slot: 's', position: '0/1' } as const;
  const progress = { startedAt: '', rowsCopied: 0, bytesCopied: 0, differences: null };
  const load = method && { method, cursor: { kind: 'replay' } as const, progress };
  return { shape, shapeLsn: '0/1', generation: 0, startedEmpty: false, place, load };
}

/** One database stands for both sides: `public` for the source, and `to_public` for the destination. */
async function setUp({ onTestFinished }: TestContext, sql = TABLE) {
  const database = await newDestinationDatabase();
  const ended = new AbortController();
  onTestFinished(() => (ended.abort(), database.drop()));
  await database.run(sql, 'create publication p for table t');
  const settings = { type: 'postgres', connection: database.settings, schemaPrefix: 'to_' } as const;
  const onSource = (work) => withConnection(database.settings, { applicationName: 'test' }, work);
  const readShape = (): Promise<TableShape> =>
    onSource(async (client) => (await readPublication(client, 'p')).tables[0]);
  const open = async (epoch = 1, pipelineId = 'one') => {
    const assignment = { pipelineId, epoch, replaceableTables: [] };
    const destination = await postgres.open(settings, assignment, ended.signal, () => undefined);
    const writer = await destination.openWriter();
    const commit = (...records: TableRecord[]) => writer.commit({ position: 1n, records });
    return { destination, writer, commit };
  };
  const ids = (table = 'to_public.t') => database.value(`select array(select id::int from ${table} order by 1)`);
  const workTables = () =>
    database.value<string[]>(
      `select array(select oid::regclass::text from pg_class where relkind = 'r' and starts_with(relname, '_tailrace_'))`,
    );
  return {
    database,
    admin: postgres.admin(settings),
    onSource,
    shape: await readShape(),
    readShape,
    open,
    ids,
    workTables,
  };
}

describe.concurrent('a staging table', () => {
  test('outlives its process, follows a table that moves, and becomes it without being rewritten', async (context) => {
    const { database, shape, readShape, open, ids, workTables } = await setUp(context);
    const first = await open();
    await first.writer.createStaging(shape);
    await first.commit(record(shape, 'copy'));
    await first.writer.appendToStaging(shape, [rows(1, 2), rows(2, 3), rows(3, 4)]);
    await first.commit(record(shape, 'copy'));
    const [name] = await workTables();
    const fileNode = await database.value('select pg_relation_filenode($1)', [name]);

    const { writer, commit } = await open(2);
    await writer.appendToStaging(shape, [rows(4), rows(5)]);
    await commit(record(shape, 'copy'));
    await writer.sealStaging(shape);
    await commit(record(shape, 'copy'));
    await database.query(`create schema s; alter table t set schema s; alter table s.t add note text default 'old'`);
    const moved = await readShape();
    await writer.alter(staged(shape), staged(moved));
    const [deletes, inserts] = [[buildTuple(['1', null, null])], [buildTuple(['5', null, 'new'])]];
    await writer.apply(staged(moved), { ...NO_CHANGES, deletes, inserts });
    await commit(record(moved, 'copy'));
    expect(await workTables()).toEqual([name]);

    await writer.publishStaging(moved);
    await commit(record(moved));
    expect(await ids('to_s.t')).toEqual([2, 3, 4, 5]);
    expect(await ids(`to_s.t where note = 'new'`)).toEqual([5]);
    expect(
      await database.query(`select relfilenode, reloptions, relreplident from pg_class where oid = 'to_s.t'::regclass`),
    ).toEqual([{ relfilenode: fileNode, reloptions: null, relreplident: 'd' }]);
  });

  test('takes no rows from a process that has been fenced out', async (context) => {
    const { database, shape, open, ids, workTables } = await setUp(context);
    const { writer, commit } = await open();
    await writer.createStaging(shape);
    await commit(record(shape, 'copy'));
    await database.query('update _tailrace.pipelines set epoch = 2');
    await expect(writer.appendToStaging(shape, [rows(1), rows(2)])).rejects.toThrow('taken this pipeline over');
    await expect(commit()).rejects.toThrow('taken this pipeline over');
    expect(await ids((await workTables())[0])).toEqual([]);
  });

  test('is dropped once no record has it, and is missed when it is gone', async (context) => {
    const { database, admin, shape, open, workTables } = await setUp(context);
    const ways = [
      ({ commit }) => commit(record(shape)),
      ({ destination }) => destination.saveTables([record(shape, 'repair')]),
      ({ destination }) => destination.saveTables([], [shape.oid]),
      ({ destination }) => destination.reset({ stream: null, tables: [] }),
      () => database.query('delete from _tailrace.table_records').then(() => open()),
      () => admin.forget('one'),
    ];
    for (const end of ways) {
      const opened = await open();
      await opened.writer.createStaging(shape);
      await opened.commit(record(shape, 'copy'));
      await opened.destination.reset({ stream: null, tables: [record(shape, 'copy')] });
      expect(await workTables()).toHaveLength(1);
      await end(opened);
      expect(await workTables(), String(end)).toEqual([]);
    }
    await expect((await open()).writer.appendToStaging(shape, [rows(1)])).rejects.toThrow(CopyNeeded);
  });
});

describe.concurrent('a table under repair', () => {
  test('hashes and ranges as the source does after a user has changed its types', async (context) => {
    const { database, onSource, shape, open } = await setUp(
      context,
      `create table t (id int primary key, span interval); insert into t select generate_series(1, 30), '1 day'`,
    );
    const { destination, writer, commit } = await open();
    await writer.load(shape, [rows(...Array.from({ length: 30 }, (_, index) => index + 1))]);
    await commit(record(shape));
    for (const type of ['int', 'bigint', 'numeric(20, 2)', 'text']) {
      await database.query(`alter table to_public.t alter id type ${type} using id::int, alter span type text`);
      const snapshot = await destination.openSnapshot(new AbortController().signal);
      const table = await snapshot.table(shape);
      const range = { terms: [{ attnum: 1, order: table.keyOrder(shape.columns[0]) }], after: ['4'], upTo: ['21'] };
      const source = { shape, from: 'public.t', filter: null, valueOf: ({ name }) => name, textOf: table.textOnSource };
      const wanted = await rowHashes(source, (sql) => onSource(async (client) => (await client.query(sql)).rows)).sums(
        range,
        4,
      );
      expect(wanted.rows).toBe(17);
      expect(await table.sums(range, 4), type).toEqual(wanted);

      await database.query('alter table to_public.t alter span type interval using span::interval');
      await expect(table.sums(range, 4)).rejects.toThrow(TryAgain);
      snapshot.close();
    }
  });

  test("loses as many equal rows as asked, and none that a user's rows depend on", async (context) => {
    const { database, shape, open, ids } = await setUp(
      context,
      'create table t (id int, span interval); alter table t replica identity full',
    );
    const { destination, writer, commit } = await open();
    await writer.load(shape, [rows(1, 1, 1, 2, 3)]);
    await commit(record(shape, 'repair'));
    const table = await (await destination.openSnapshot(new AbortController().signal)).table(shape);
    const listed = await table.list(WHOLE_TABLE, EVERY_BUCKET);
    const identityOf = (id: number) => listed.find(({ label }) => label.startsWith(`(${id},`)).identity;
    await writer.remove(
      shape,
      WHOLE_TABLE,
      new Map([
        [identityOf(1), 2],
        [identityOf(2), 5],
      ]),
    );
    await commit();
    expect(await ids()).toEqual([1, 3]);

    await database.query(
      `alter table to_public.t add unique (id);
       create table notes (id int references to_public.t (id) on delete cascade); insert into notes values (3);
       do $$ begin execute (select format('alter table to_public.t enable always trigger %I', tgname) from pg_trigger
                            where tgrelid = 'to_public.t'::regclass and tgfoid = '"RI_FKey_cascade_del"'::regproc); end $$`,
    );
    const removal = (await open()).writer.remove(shape, WHOLE_TABLE, new Map([[identityOf(3), 1]]));
    await expect(removal).rejects.toThrow('rows that are not replicated');
    expect(await ids('notes')).toEqual([3]);
  });

  test('stays claimed, and is not written once its key or its claim is gone', async (context) => {
    const { database, admin, shape, open } = await setUp(context);
    const { writer, commit } = await open();
    await writer.load(shape, [rows(1)]);
    await commit(record(shape, 'repair'));
    expect((await admin.inspect([shape])).existing).toMatchObject([{ ownerPipelineId: 'one', isIdle: false }]);

    const write = async () =>
      (await open()).writer.apply(
        { ...shape, insertsMayCollide: true },
        { ...NO_CHANGES, inserts: [buildTuple(['2', null])] },
      );
    await database.query('alter table to_public.t drop id, add id int');
    await expect(write()).rejects.toThrow('Its key is gone');
    await open(1, 'two');
    await database.query(`update _tailrace.owned_tables set pipeline_id = 'two'`);
    await expect(write()).rejects.toThrow('It is gone');
  });
});
