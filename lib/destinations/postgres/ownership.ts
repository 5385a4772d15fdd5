import type pg from 'pg';
import type { Assignment } from '@/lib/engine/contract/assignment';
import { DiagnosedError } from '@/lib/model/failure';
import { isSameTable, tableLabel, type TableName } from '@/lib/model/tables/table-name';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { quoteLiteral, quoteTable } from '@/lib/postgres/identifiers';
import { onlyRow } from '@/lib/postgres/only-row';
import { decideOwnership } from '../kit/ownership';
import {
  birthOf,
  claimSql,
  formatClaim,
  layoutOf,
  parseClaim,
  type ClaimedColumns,
  type Layout,
} from './claimed-columns';
import { markOfSql } from './enum-mark';
import { tableIsGone } from './errors';
import type { StoredTable } from './stored-table';
import { KEY_PREFIX } from './table-key';

export type { ClaimedColumns };

export interface ClaimedTable extends StoredTable {
  claimed: ClaimedColumns;
  /** The name that the source gives it, where a user's migration has already given it another. */
  claimedAs?: TableName;
  /** For a partition: the table at the top, whose columns it shares. */
  root?: TableName & { oid: number };
}

export interface Occupant {
  /** Of whatever has the name, or null. */
  oid: number | null;
  /** Its `relkind`. */
  kind: string | null;
  claimedBy: string | null;
  /** Whether that is the very table that was claimed, and not a later one of the same name. */
  isClaimedTable: boolean;
  /** The name that it has now. */
  at: TableName | null;
  root: (TableName & { oid: number }) | null;
  formerColumns: string[];
  claimed: ClaimedColumns;
}

/**
 * The claims on tables in which their pipeline has no position, and so writes nothing until it has compared or replaced
 * every row. A table under repair has a position. During a copy, the position is that of the staging table.
 */
export const IDLE_CLAIMS = `
  select pipeline_id, schema_name, table_name from _tailrace.owned_tables
  except select p.id, p.schema_prefix || (placed ->> 'schema'), placed ->> 'name'
  from _tailrace.table_records r join _tailrace.pipelines p on p.id = r.pipeline_id,
    coalesce(r.record #> '{shape,as}', r.record -> 'shape') placed
  where r.record #>> '{place,kind}' in ('main', 'slot') and r.record #>> '{load,method}' is distinct from 'copy'`;

/**
 * The columns of the table `c` that an earlier pipeline seems to have made. A claim goes with its pipeline, so all that
 * is left to tell is the name of the primary key, and that Tailrace gives a column no default and no type of a user's.
 */
export const FORMER_COLUMNS = `array(
  select attname::text from pg_attribute join pg_type y on y.oid = atttypid
  where attrelid = c.oid and attnum > 0 and not atthasdef and attidentity = '' and (y.oid < 10000 or typtype = 'b' and typelem = 0
      or ${markOfSql('y')} is not null)
    and exists (select from pg_constraint where conrelid = c.oid and contype = 'p' and starts_with(conname, '${KEY_PREFIX}')))`;

const nameOf = (oid: string): string => `(
  select json_build_object('schema', nspname, 'name', relname, 'oid', r.oid::int8) from pg_class r join pg_namespace s on s.oid = r.relnamespace where r.oid = ${oid})`;

/** The name of the table at the top, where the table `c` is a partition. */
export const ROOT = `case when c.relispartition then ${nameOf('pg_partition_root(c.oid)')} end`;

/** Whether the claim `o` is on a user's table that is still there, under whatever name. */
export const IS_FOLLOWED = `coalesce(${birthOf('o.relation')} = any (o.column_names), false)`;

/** Whether the claim `o` is on a table that a user made. See `claimed-columns.ts`. */
export const IS_USERS = `cardinality(array_positions(o.column_names, null)) > case when o.column_names[1] is null then 0 else 1 end`;

/** With `follows`, a user's table that was claimed under this name counts as its occupant although it has been renamed. */
export async function readOccupant(client: pg.Client, { schema, name }: TableName, follows = false): Promise<Occupant> {
  const { columnNames, layout, ...occupant } = onlyRow(
    await client.query<Omit<Occupant, 'claimed'> & { columnNames: (string | null)[]; layout: Layout | null }>({
      name: 'read_occupant',
      text: `select c.oid, c.relkind as kind, o.pipeline_id as "claimedBy", coalesce(o.relation = c.oid, false) as "isClaimedTable",
                    case when o.relation = c.oid then '{}' else ${FORMER_COLUMNS} end as "formerColumns",
                    coalesce(o.column_names, '{}') as "columnNames", ${nameOf('c.oid')} as at, ${ROOT} as root,
                    case when ${IS_FOLLOWED} then ${layoutOf('o.relation')} end as layout
             from (select) wanted
             left join _tailrace.owned_tables o on o.schema_name = $1::text and o.table_name = $2::text
             left join pg_class c on c.oid = case when $3 and ${IS_FOLLOWED} then o.relation::oid else (
               select r.oid from pg_class r join pg_namespace s on s.oid = r.relnamespace where nspname = $1 and relname = $2) end`,
      values: [schema, name, follows],
    }),
  );
  return { ...occupant, claimed: parseClaim(columnNames, layout) };
}

/** For the occupant of `name`, if it is a table. */
export function tableOf({ oid, kind, at, root, claimed }: Occupant, name: TableName): ClaimedTable {
  const isRenamed = at !== null && !isSameTable(at, name);
  return {
    ...(at ?? name),
    oid: oid ?? 0,
    isPartitioned: kind === 'p',
    claimed,
    ...(isRenamed && { claimedAs: { schema: name.schema, name: name.name } }),
    ...(root && { root }),
  };
}

function fedByAnother(target: TableName): DiagnosedError {
  const claim = `schema_name = ${quoteLiteral(target.schema)} and table_name = ${quoteLiteral(target.name)}`;
  return new DiagnosedError({
    code: 'destination_table_taken',
    summary: `Another pipeline feeds ${tableLabel(target)} at the destination.`,
    hint: `Give this pipeline a schema prefix, or delete the other. If that one is gone for good, run this at the destination.\n\ndelete from _tailrace.owned_tables where ${claim};`,
  });
}

/** Throws unless the name is free, the pipeline's own, or a table whose rows the user agreed to have replaced. */
export function assertMayWrite(target: TableName, occupant: Occupant, assignment: Assignment, shape: TableShape): void {
  const { oid, kind, claimedBy, isClaimedTable } = occupant;
  const occupancy = {
    claimedBy,
    isForeign: kind !== null && !isClaimedTable,
    occupantId: kind === 'r' || kind === 'p' ? String(oid) : null,
  };
  const verdict = decideOwnership(assignment, shape, occupancy);
  if (verdict === 'may_write') return;
  if (verdict === 'fed_by_another') throw fedByAnother(target);
  throw new DiagnosedError({
    code: 'destination_table_exists',
    summary: `The destination already has ${tableLabel(target)}, which this pipeline did not create.`,
    hint: 'An earlier confirmation does not cover it. If your migration made it for this table, choose Write into this table. Otherwise rename or drop it at the destination, or set a schema prefix in Edit pipeline.',
  });
}

/** For a table that may be written. A consent covers the columns that have the names of the source's. */
export function claimedOnLoad({ isClaimedTable, formerColumns, claimed }: Occupant, shape: TableShape): ClaimedColumns {
  if (isClaimedTable) return claimed;
  const names = shape.columns.map(({ name }) => name);
  const users = { own: undefined, storedAs: new Map<string, string | null>() };
  return {
    ...(formerColumns.length === 0 && { users }),
    made: names.filter((name) => formerColumns.includes(name)),
    adopted: names.filter((name) => !formerColumns.includes(name)),
    isNew: true,
  };
}

export async function claimTable(
  client: pg.Client,
  pipelineId: string,
  table: TableName & Pick<ClaimedTable, 'claimedAs'>,
  claimed: ClaimedColumns,
): Promise<void> {
  const target = table.claimedAs ?? table;
  const claim = formatClaim(claimed);
  const { rowCount } = await client.query({
    name: 'claim_table',
    text: `insert into _tailrace.owned_tables as o values ($1, $2, $3, $4::text::regclass, ${claimSql('$4::text::regclass', 5)})
           on conflict (schema_name, table_name) do update set relation = excluded.relation, column_names = excluded.column_names
           where o.pipeline_id = $3`,
    values: [target.schema, target.name, pipelineId, quoteTable(table), ...claim],
  });
  if (rowCount === 0) throw fedByAnother(target);
}

/** A table that the pipeline is about to write or has just written, provided that it is still the one claimed. */
export async function confirmClaim(
  client: pg.Client,
  pipelineId: string,
  { schema, name }: TableName,
): Promise<ClaimedTable> {
  const occupant = await readOccupant(client, { schema, name }, true);
  if (!occupant.isClaimedTable || occupant.claimedBy !== pipelineId) throw tableIsGone();
  return tableOf(occupant, { schema, name });
}

export async function releaseClaim(client: pg.Client, { schema, name }: TableName): Promise<void> {
  await client.query('delete from _tailrace.owned_tables where schema_name = $1 and table_name = $2', [schema, name]);
}
