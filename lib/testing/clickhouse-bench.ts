import { to as copyTo } from 'pg-copy-streams';
import { onTestFinished, vi } from 'vitest';
import { Connection } from '@/lib/destinations/clickhouse/connection';
import { openClickhouseDestination } from '@/lib/destinations/clickhouse/destination';
import type { Assignment } from '@/lib/engine/contract/assignment';
import type { NetChanges, TargetShape } from '@/lib/engine/contract/changes';
import type { Destination, Writer } from '@/lib/engine/contract/destination';
import { DestinationDown } from '@/lib/engine/contract/errors';
import type { TableRecord, UnfinishedLoad } from '@/lib/engine/contract/records';
import { DEFAULT_SETTINGS } from '@/lib/model/pipelines/settings';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { readPublication } from '@/lib/postgres/catalog/read-publication';
import { closeConnection, connect } from '@/lib/postgres/connection/connection';
import { quoteTable } from '@/lib/postgres/identifiers';
import { publishedValue } from '@/lib/postgres/published-values';
import { buildTuple, type TupleValue } from '@/lib/postgres/protocol/tuple';
import { rowHashes } from '@/lib/postgres/replication/row-hashes';
import { newClickhouseDatabase } from './clickhouse-database';
import { newSourceDatabase } from './shared-servers';

type Row = TupleValue[];

export function changes(given: {
  truncated?: boolean;
  deletes?: Row[];
  moves?: [Row, Row][];
  updates?: Row[];
  inserts?: Row[];
}): NetChanges {
  const { truncated = false, deletes = [], moves = [], updates = [], inserts = [] } = given;
  return {
    truncated,
    deletes: deletes.map(buildTuple),
    moves: moves.map(([old, row]) => ({ old: buildTuple(old), row: buildTuple(row) })),
    updates: updates.map(buildTuple),
    inserts: inserts.map(buildTuple),
    rowsWithNewKeys: [],
    mayLackRows: false,
  };
}

export const staging = (shape: TableShape): TargetShape => ({ ...shape, isStaging: true });

export function recordOf({ isStaging, ...shape }: TargetShape): TableRecord {
  const record = { shape, shapeLsn: '0/1', generation: 0, startedEmpty: false };
  if (!isStaging) return { ...record, place: { kind: 'main', position: '0/1' } };
  const load = { method: 'copy', cursor: { kind: 'replay' } } as UnfinishedLoad;
  return { ...record, place: { kind: 'slot', position: '0/1', slot: 'sync' }, load };
}

/** Lets through `allowed.count` of the statements that change a published table, and then acts as a dead server. */
export function rationStatements() {
  const allowed = { count: Infinity };
  for (const method of ['run', 'insert'] as const) {
    const real = Connection.prototype[method];
    const spy = vi.spyOn(Connection.prototype, method).mockImplementation(function (this: Connection, ...given) {
      if (!given[0].includes('_tailrace_state') && allowed.count-- <= 0) {
        return Promise.reject(new DestinationDown({ code: 'cut', summary: 'Cut.' }));
      }
      return real.apply(this, given);
    });
    onTestFinished(() => spy.mockRestore());
  }
  return allowed;
}

/** Drives the ClickHouse destination by hand, in the engine's place, with shapes and rows from a real source. */
export async function newBench(sql: string) {
  const source = await newSourceDatabase();
  await source.query(`${sql}; create publication p for all tables with (publish_via_partition_root = true)`);
  const client = await connect(source.settings, { applicationName: 'test' });
  const clickhouse = newClickhouseDatabase();
  const finished = new AbortController();
  onTestFinished(async () => {
    finished.abort();
    closeConnection(client);
    await source.drop();
    await clickhouse.drop();
  });
  let [epoch, position] = [0, 100n];

  async function* copyText(shape: TableShape, where = 'true') {
    yield* client.query(
      copyTo(
        `copy (select ${shape.columns.map(publishedValue).join()} from ${quoteTable(shape)} where ${where}) to stdout`,
      ),
    );
  }
  async function commit(
    destination: Destination,
    work: (writer: Writer) => Promise<unknown>,
    shapes: TargetShape[] = [],
  ) {
    const writer = await destination.openWriter();
    try {
      await work(writer);
      await writer.commit({ position: ++position, checkpoint: position, records: shapes.map(recordOf) });
      return position;
    } finally {
      writer.close();
    }
  }
  return {
    source,
    clickhouse,
    copyText,
    commit,
    /** Later commits go on from this position. */
    moveTo: (next: bigint) => void (position = next),
    /** Both sides of a comparison, under a snapshot of the destination. */
    async hashes(destination: Destination, shape: TargetShape) {
      const snapshot = await destination.openSnapshot(finished.signal, [shape.oid]);
      const stored = await snapshot.table(shape);
      const sql = { shape, from: quoteTable(shape), filter: null, valueOf: publishedValue };
      const query = async (text: string) => (await client.query(text)).rows;
      const onSource = rowHashes({ ...sql, textOf: (columns) => stored.textOnSource(columns) }, query);
      return { stored, onSource, close: () => snapshot.close() };
    },
    async scratchTables() {
      const { database } = clickhouse.settings;
      const names =
        await clickhouse.values(`select name from system.tables where database = '${database}' and name like '%scratch%'
        union all select table from system.dropped_tables where database = '${database}' and table like '%scratch%'`);
      return names.flat();
    },
    async shape(name: string) {
      const { tables } = (await readPublication(client, 'p'))!;
      return tables.find((table) => table.name === name)!;
    },
    open(overrides: Partial<Assignment> = {}) {
      const assignment = {
        pipelineId: 'first',
        epoch: ++epoch,
        source: source.settings,
        publication: 'p',
        settings: DEFAULT_SETTINGS,
        replaceableTables: [],
        slotGeneration: 0,
        generation: 0,
        tableGenerations: {},
        ...overrides,
      };
      return openClickhouseDestination(clickhouse.settings, assignment, finished.signal);
    },
    load: (destination: Destination, shape: TableShape, previous?: TableShape) =>
      commit(destination, (writer) => writer.load(shape, [copyText(shape)], previous), [shape]),
  };
}
