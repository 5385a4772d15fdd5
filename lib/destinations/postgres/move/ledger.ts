// What a move remembers at the destination, in a table of its own.
//
// Two servers may print the same object differently: a later version words views otherwise, and even one version prints
// `x in ('a', 'b')` in a new way once it has been dumped and restored. So whenever an item is found or made equal to the
// source's, the ledger notes how both sides print it. That also tells which side has changed when they next differ, and
// which items are the move's to drop.
import type pg from 'pg';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { quoteLiteral } from '@/lib/postgres/identifiers';
import type { ClaimedTable } from '../ownership';

export interface Match {
  sourceId: string;
  /** Hashes of the two definitions. The destination's is null until it has been read, after the item was made. */
  source: string;
  destination: string | null;
  /** The move made it, or the object that it is a part of. */
  isMade: boolean;
}

/** A null removes the entry. */
export type LedgerChanges = Map<string, Match | string | null>;

export const ledgerTable = (pipelineId: string): string => `_tailrace.move_${pipelineId}`;

/** A match is under its item's ID at the destination. One that has just been made has none yet. */
export const unreadKey = (name: string): string => `unread ${name}`;
/** Holds the OID of the table that stands in for the staging table of the source's table with this OID. */
export const loadingKey = (oid: number): string => `loading ${oid.toString()}`;
/** Holds a list of statements, as JSON. */
export const followUpKey = (step: string): string => `after ${step}`;

export async function createLedger(client: pg.Client, pipelineId: string): Promise<void> {
  await client.query(
    `create table if not exists ${ledgerTable(pipelineId)} (key text primary key, value jsonb not null)`,
  );
}

export interface Ledger {
  matches: Map<string, Match>;
  /** The stream makes a table, an enum or a schema itself when its rows arrive before the dump that has it. */
  writersIds: Set<string>;
}

/** OIDs only rise, so an enum or a schema that is newer than the ledger was not there when the move began. */
export async function readLedger(client: pg.Client, pipelineId: string): Promise<Ledger> {
  const table = ledgerTable(pipelineId);
  const { rows } = await client.query<{ key: string; value: Match | null }>(
    `select key, value from ${table} where jsonb_typeof(value) = 'object'
     union all select tableoid || '/' || oid, null from (
       select tableoid, oid from pg_type where typtype = 'e' union all select tableoid, oid from pg_namespace) kinds where oid > $2::regclass::oid
     union all select 'pg_class'::regclass::oid || '/' || relation::oid, null from _tailrace.owned_tables
       where pipeline_id = $1 and array_position(column_names, null) is null`,
    [pipelineId, table],
  );
  return {
    matches: new Map(rows.flatMap(({ key, value }) => (value ? [[key, value]] : []))),
    writersIds: new Set(rows.flatMap(({ key, value }) => (value ? [] : key))),
  };
}

export async function readNote(client: pg.Client, pipelineId: string, key: string): Promise<string | undefined> {
  const sql = `select value from ${ledgerTable(pipelineId)} where key = $1`;
  return (await client.query<{ value: string }>(sql, [key])).rows[0]?.value;
}

/** The table that stands in for this one's staging table, if one does. */
export async function findLoadingTable(
  client: pg.Client,
  pipelineId: string,
  { oid, columns }: TableShape,
): Promise<ClaimedTable | undefined> {
  const { rows } = await client.query<Omit<ClaimedTable, 'claimed'>>(
    `select nspname as schema, relname as name, c.oid, relkind = 'p' as "isPartitioned"
     from ${ledgerTable(pipelineId)} join pg_class c on c.oid = (value #>> '{}')::oid join pg_namespace n on n.oid = relnamespace where key = $1`,
    [loadingKey(oid)],
  );
  return rows[0] && { ...rows[0], claimed: { made: columns.map(({ name }) => name), adopted: [] } };
}

/** As text, so that it can share one message, and with that one transaction, with the statements that it is about. */
export function changeLedgerSql(pipelineId: string, changes: LedgerChanges): string {
  const [table, given] = [ledgerTable(pipelineId), quoteLiteral(JSON.stringify(Object.fromEntries(changes)))];
  return `with given as (select * from jsonb_each(${given})),
      removed as (delete from ${table} where key = any (array(select key from given where value = 'null')))
    insert into ${table} select * from given where value <> 'null' on conflict (key) do update set value = excluded.value`;
}
