// DuckDB's catalog does not say who made a column, so the file records it, in the transaction that makes the column.
// There is one record for each name that a pipeline has ever given to a table. It stays when the table goes, which is
// how a consent for an earlier table of that name is known to be spent.
import { BOOKKEEPING_SCHEMA } from '@/lib/model/pipelines/destination';
import type { TableName } from '@/lib/model/tables/table-name';
import type { Database } from '../database';
import type { Column, Layout } from '../layout';
import { CATALOG, foldedKey, foldName, quoteTable, quoteText } from '../sql';
import type { Occupants } from './catalog';

const TABLE = { schema: BOOKKEEPING_SCHEMA, name: 'fed_tables' };
const FED_TABLES = quoteTable(TABLE);

/** A column that gets the source's values. */
export interface FedColumn extends Column {
  /** By Tailrace, which may therefore drop and retype it. */
  isMade: boolean;
}

/** It describes the table of this name only while that table's claim is of the same copy. */
export interface FedTable extends TableName {
  copyId: string;
  /** On the source. */
  oid: number;
  columns: FedColumn[];
  /** Its occupant ID when its pipeline was deleted, which took the claim off. */
  leftAs?: string;
}

/** The columns that Tailrace made, if the table with this occupant ID is one that a deleted pipeline left. */
export function madeColumnsLeft(record: FedTable | undefined, occupantId: string): FedColumn[] {
  return record?.leftAs === occupantId ? record.columns.filter(({ isMade }) => isMade) : [];
}

export function allMade({ columns }: Layout): FedColumn[] {
  return columns.map((column) => ({ ...column, isMade: true }));
}

/** By `foldedKey`. */
export async function readFedTables(database: Database, occupants: Occupants): Promise<Map<string, FedTable>> {
  if (!occupants.has(foldedKey(TABLE))) return new Map();
  const rows = await database.all<{ record: string }>(`select record from ${FED_TABLES}`);
  return new Map(rows.map(({ record }) => JSON.parse(record) as FedTable).map((table) => [foldedKey(table), table]));
}

export async function saveFedTables(database: Database, occupants: Occupants, tables: FedTable[]): Promise<void> {
  if (tables.length === 0) return;
  const rows = tables.map((table) =>
    [foldName(table.schema), foldName(table.name), JSON.stringify(table)].map(quoteText).join(', '),
  );
  await database.run(
    `create schema if not exists ${CATALOG}.${BOOKKEEPING_SCHEMA};
     create table if not exists ${FED_TABLES} (schema_name varchar, table_name varchar, record varchar);
     merge into ${FED_TABLES} using (values (${rows.join('), (')})) saved (schema_name, table_name, record)
     using (schema_name, table_name) when matched then update when not matched then insert`,
  );
  occupants.set(foldedKey(TABLE), { ...TABLE, isView: false, claim: undefined });
}
