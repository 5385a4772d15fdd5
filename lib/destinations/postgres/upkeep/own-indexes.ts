// An index is Tailrace's by its name alone. CREATE INDEX CONCURRENTLY can share a transaction with nothing, so a mark of
// any other kind could be lost in a crash. A user who renames such an index has thereby made it their own.
import { createHash } from 'node:crypto';
import type pg from 'pg';
import type { TableName } from '@/lib/model/tables/table-name';
import { quoteTable } from '@/lib/postgres/identifiers';
import { MAX_NAME_BYTES } from '../names';
import { KEY_PREFIX } from '../table-key';

const CARRIED = /^tailrace_([0-9a-f]{12})_/;
/** Of the index that finds a keyless table's rows. */
export const FINDER_PREFIX = 'tailrace_rows_';
export const OWN_INDEX_PATTERN = `${CARRIED.source}|^${FINDER_PREFIX}[0-9a-f]{12}$`;

/** Says which definition a carried index was built from. Undefined for any other index. */
export const markOf = (name: string): string | undefined => CARRIED.exec(name)?.[1];

export const makeMark = (...parts: unknown[]): string =>
  createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 12);

/** It ends in the source's name, for people who read a query's plan. Only ASCII has the same length in every encoding. */
export const carriedName = (mark: string, sourceName: string): string =>
  `tailrace_${mark}_${sourceName.replace(/\W/g, '_')}`.slice(0, MAX_NAME_BYTES);

/**
 * Whether Tailrace made the table `c`, whose claim is `o`. A NULL among the claim's columns comes before those that a
 * user made, which a table of Tailrace's has only where the source took up a name that the user had added.
 */
export const IS_MADE = `(c.relkind = 'r' and o.column_names[1] is not null and (array_position(o.column_names, null) is null
  or exists (select from pg_constraint where conrelid = c.oid and contype = 'p' and starts_with(conname, '${KEY_PREFIX}'))))`;

/** The claims `o` of the pipeline `$1`, each with its table `c`, where that still has the claimed name. */
export const CLAIMED_TABLES = `_tailrace.owned_tables o join pg_class c on c.oid = o.relation and o.pipeline_id = $1
  and c.relname = o.table_name and c.relnamespace = (select oid from pg_namespace where nspname = o.schema_name)`;

/** Tailrace's indexes `x` on those tables, apart from any in which it made no column. */
export const OWN_INDEXES = `${CLAIMED_TABLES} join pg_index i on i.indrelid = c.oid and o.column_names[1] is not null
  join pg_class x on x.oid = i.indexrelid and x.relname ~ '${OWN_INDEX_PATTERN}'`;

/** A build that is cut short leaves an invalid index, which serves no query and still slows every write. */
export async function dropInvalidIndexes(client: pg.Client, pipelineId: string): Promise<void> {
  const { rows } = await client.query<TableName>(
    `select o.schema_name as schema, x.relname as name from ${OWN_INDEXES} where not i.indisvalid`,
    [pipelineId],
  );
  for (const index of rows) await client.query(`drop index if exists ${quoteTable(index)}`);
}
