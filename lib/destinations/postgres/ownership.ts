import type pg from 'pg';
import type { Assignment } from '@/lib/engine/contract/assignment';
import { DiagnosedError } from '@/lib/model/failure';
import { tableLabel, type TableName } from '@/lib/model/tables/table-name';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { quoteLiteral, quoteTable } from '@/lib/postgres/identifiers';
import { onlyRow } from '@/lib/postgres/only-row';
import { decideOwnership } from '../kit/ownership';
import { tableIsGone } from './errors';
import type { StoredTable } from './stored-table';
import { KEY_PREFIX } from './table-key';

/** The columns that a pipeline writes. Any other is a user's own. */
export interface ClaimedColumns {
  /** Tailrace made them, and so may drop and retype them. */
  made: string[];
  /** Users made them, and Tailrace only fills them. */
  adopted: string[];
  /** The table is only now being claimed, so nothing that is known of an earlier one holds for it. */
  isNew?: boolean;
}

export interface ClaimedTable extends StoredTable {
  claimed: ClaimedColumns;
}

export interface Occupant {
  /** Of whatever has the name, or null. */
  oid: number | null;
  /** Its `relkind`. */
  kind: string | null;
  claimedBy: string | null;
  /** Whether that is the very table that was claimed, and not a later one of the same name. */
  isClaimedTable: boolean;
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
  where attrelid = c.oid and attnum > 0 and not atthasdef and attidentity = '' and (y.oid < 10000 or typtype = 'b' and typelem = 0)
    and exists (select from pg_constraint where conrelid = c.oid and contype = 'p' and starts_with(conname, '${KEY_PREFIX}')))`;

// `column_names` holds the made columns, and then a NULL and the adopted ones if there are any. A column of their own
// would take an ALTER TABLE, which a second pipeline's role may not run.
function parseColumnNames(names: (string | null)[]): ClaimedColumns {
  const divider = names.includes(null) ? names.indexOf(null) : names.length;
  return { made: names.slice(0, divider) as string[], adopted: names.slice(divider + 1) as string[] };
}

const formatColumnNames = ({ made, adopted }: ClaimedColumns): (string | null)[] =>
  adopted.length > 0 ? [...made, null, ...adopted] : made;

export async function readOccupant(client: pg.Client, { schema, name }: TableName): Promise<Occupant> {
  const { columnNames, ...occupant } = onlyRow(
    await client.query<Omit<Occupant, 'claimed'> & { columnNames: (string | null)[] }>({
      name: 'read_occupant',
      text: `select c.oid, c.relkind as kind, o.pipeline_id as "claimedBy", coalesce(o.relation = c.oid, false) as "isClaimedTable",
                    case when o.relation = c.oid then '{}' else ${FORMER_COLUMNS} end as "formerColumns",
                     coalesce(o.column_names, '{}') as "columnNames"
             from (select) wanted
             left join pg_class c on c.relname = $2::text and c.relnamespace = (select oid from pg_namespace where nspname = $1::text)
             left join _tailrace.owned_tables o on o.schema_name = $1 and o.table_name = $2`,
      values: [schema, name],
    }),
  );
  return { ...occupant, claimed: parseColumnNames(columnNames) };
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
    hint: 'Rename or drop it at the destination, or open Edit pipeline to set a schema prefix or to confirm replacing its rows.',
  });
}

/** For a table that may be written. A consent covers the columns that have the names of the source's. */
export function claimedOnLoad({ isClaimedTable, formerColumns, claimed }: Occupant, shape: TableShape): ClaimedColumns {
  if (isClaimedTable) return claimed;
  const names = shape.columns.map(({ name }) => name);
  return {
    made: names.filter((name) => formerColumns.includes(name)),
    adopted: names.filter((name) => !formerColumns.includes(name)),
    isNew: true,
  };
}

export async function claimTable(
  client: pg.Client,
  pipelineId: string,
  target: TableName,
  claimed: ClaimedColumns,
): Promise<void> {
  const { rowCount } = await client.query({
    name: 'claim_table',
    text: `insert into _tailrace.owned_tables as o values ($1, $2, $3, $4::text::regclass, $5)
           on conflict (schema_name, table_name) do update set relation = excluded.relation, column_names = $5
           where o.pipeline_id = $3`,
    values: [target.schema, target.name, pipelineId, quoteTable(target), formatColumnNames(claimed)],
  });
  if (rowCount === 0) throw fedByAnother(target);
}

/** A table that the pipeline is about to write or has just written, provided that it is still the one claimed. */
export async function confirmClaim(
  client: pg.Client,
  pipelineId: string,
  { schema, name }: TableName,
): Promise<ClaimedTable> {
  const { oid, kind, claimedBy, isClaimedTable, claimed } = await readOccupant(client, { schema, name });
  if (oid === null || !isClaimedTable || claimedBy !== pipelineId) throw tableIsGone();
  return { schema, name, oid, isPartitioned: kind === 'p', claimed };
}

export async function releaseClaim(client: pg.Client, { schema, name }: TableName): Promise<void> {
  await client.query('delete from _tailrace.owned_tables where schema_name = $1 and table_name = $2', [schema, name]);
}
