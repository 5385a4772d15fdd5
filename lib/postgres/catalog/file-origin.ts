import type pg from 'pg';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { errorCode } from '../connection/diagnose';
import { quoteTable } from '../identifiers';
import { SQLSTATE } from '../sqlstate';

/** The traces of the command that gave a table its present file. */
export interface FileOrigin {
  fileNode: number;
  /** The transactions that last wrote its own `pg_class` row and those of its indexes. None is older than the file. */
  madeBy: number[];
  /** False where that cannot be proved. */
  isFromTruncate: boolean;
  /** The transactions that wrote the rows on its first pages. */
  rowXids: number[];
  /** Some of those rows were in the file before it became the table's, as after a rewrite by ALTER TABLE. */
  hasRewrittenRows: boolean;
  /** No row is from a later transaction. It counts past wraparound. */
  nextXid: number;
}

// Files and types take their numbers from one counter. TRUNCATE gives the table and its first index one after the other,
// whereas a rewrite makes a table with two types in between. Updating or deleting a row overwrites its `cmin`.
const originSql = (rows: string): string => `
  with indexes as (select x.xmin, x.relfilenode from pg_index i join pg_class x on x.oid = i.indexrelid where i.indrelid = $1),
  sample as (${rows})
  select c.relfilenode as "fileNode",
    array(select xmin::text::float8 from indexes union select c.xmin::text::float8) as "madeBy",
    exists (select from indexes where relfilenode::int8 - c.relfilenode::int8 in (1, 2)) as "isFromTruncate",
    array(select distinct xmin::text::float8 from sample) as "rowXids",
    exists (select from sample where xmin = c.xmin and xmax = '0' and cmin::text::int8 <= c.cmin::text::int8) as "hasRewrittenRows",
    pg_snapshot_xmax(pg_current_snapshot())::text::float8 as "nextXid"
  from pg_class c where c.oid = $1 and c.relfilenode = $2 and pg_relation_filenode(c.oid) = $2`;

const NO_ROWS = 'select xmin, xmax, cmin from pg_class where false';
/** The table is locked, or no longer has its name. */
const PASSING: unknown[] = [SQLSTATE.lockNotAvailable, SQLSTATE.undefinedTable];

/** Undefined if the table cannot be looked at just now, or has yet another file by now. It waits for no lock. */
export async function readFileOrigin(client: pg.Client, table: TableShape): Promise<FileOrigin | undefined> {
  const read = async (rows: string): Promise<FileOrigin | undefined> => {
    await client.query('begin read only; set local lock_timeout = 1');
    try {
      return (await client.query<FileOrigin>(originSql(rows), [table.oid, table.fileNode])).rows[0];
    } finally {
      await client.query('rollback');
    }
  };
  try {
    return await read(`select xmin, xmax, cmin from only ${quoteTable(table)} where tableoid = $1 and ctid < '(8,0)'`);
  } catch (error) {
    if (errorCode(error) === SQLSTATE.insufficientPrivilege) return read(NO_ROWS);
    if (PASSING.includes(errorCode(error))) return undefined;
    throw error;
  }
}

/**
 * Whether a partition has an index, and a row of one of these transactions on its first pages. It is read through its
 * root, as a role may have rights on that alone. False where it cannot be read.
 */
export async function isIndexedWithRowsOf(
  client: pg.Client,
  root: TableShape,
  leafOid: number,
  xids: number[],
): Promise<boolean> {
  const sql = `select from pg_index where indrelid = $1 and exists (
    select from ${quoteTable(root)} where tableoid = $1 and ctid < '(8,0)' and xmin::text = any ($2::text[]))`;
  try {
    return (await client.query(sql, [leafOid, xids])).rowCount !== 0;
  } catch (error) {
    const code = errorCode(error);
    if (code === SQLSTATE.insufficientPrivilege || code === SQLSTATE.undefinedTable) return false;
    throw error;
  }
}
