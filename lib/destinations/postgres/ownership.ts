import type pg from 'pg';
import { CopyNeeded } from '@/lib/engine/contract/destination';
import { DiagnosedError } from '@/lib/model/failure';
import { tableLabel, type TableName } from '@/lib/model/table-name';
import type { TableShape } from '@/lib/model/table-shape';
import { quoteLiteral, quoteTable } from '@/lib/postgres/identifiers';
import { onlyRow } from '@/lib/postgres/only-row';

export interface Occupant {
  /** Of whatever has the name, or null. */
  oid: number | null;
  /** Its `relkind`. */
  kind: string | null;
  claimedBy: string | null;
  /** Whether that is the very table that was claimed, and not a later one of the same name. */
  isClaimedTable: boolean;
  /** The columns that Tailrace made, as against those that users added. */
  claimedColumns: string[];
}

export async function readOccupant(client: pg.Client, { schema, name }: TableName): Promise<Occupant> {
  return onlyRow(
    await client.query<Occupant>({
      name: 'read_occupant',
      text: `select c.oid, c.relkind as kind, o.pipeline_id as "claimedBy", coalesce(o.relation = c.oid, false) as "isClaimedTable",
                    coalesce(o.column_names, '{}') as "claimedColumns"
             from (select) wanted
             left join pg_class c on c.relname = $2::text and c.relnamespace = (select oid from pg_namespace where nspname = $1::text)
             left join _tailrace.owned_tables o on o.schema_name = $1 and o.table_name = $2`,
      values: [schema, name],
    }),
  );
}

function fedByAnother(target: TableName): DiagnosedError {
  const claim = `schema_name = ${quoteLiteral(target.schema)} and table_name = ${quoteLiteral(target.name)}`;
  return new DiagnosedError({
    code: 'destination_table_taken',
    summary: `Another pipeline feeds ${tableLabel(target)} at the destination.`,
    hint: `Give this pipeline a schema prefix, or delete the other. If that one is gone for good, run there: delete from _tailrace.owned_tables where ${claim};`,
  });
}

/** Throws unless the name is free, the pipeline's own, or a plain table that the user agreed to replace. */
export function assertMayWrite(target: TableName, occupant: Occupant, pipelineId: string, replaceable: boolean): void {
  const { kind, claimedBy, isClaimedTable } = occupant;
  if (claimedBy !== null && claimedBy !== pipelineId) throw fedByAnother(target);
  // Consent is spent once the table has been claimed: it never covers one that someone makes later.
  if (kind === null || isClaimedTable || (replaceable && claimedBy === null && kind === 'r')) return;
  throw new DiagnosedError({
    code: 'destination_table_exists',
    summary: `The destination already has ${tableLabel(target)}, which this pipeline did not create.`,
    hint: 'Rename or drop it at the destination, or give this pipeline a schema prefix.',
  });
}

export async function claimTable(
  client: pg.Client,
  pipelineId: string,
  target: TableName,
  shape: TableShape,
): Promise<void> {
  const { rowCount } = await client.query({
    name: 'claim_table',
    text: `insert into _tailrace.owned_tables as o values ($1, $2, $3, $4::text::regclass, $5)
           on conflict (schema_name, table_name) do update set relation = excluded.relation, column_names = $5
           where o.pipeline_id = $3`,
    values: [target.schema, target.name, pipelineId, quoteTable(target), shape.columns.map(({ name }) => name)],
  });
  if (rowCount === 0) throw fedByAnother(target);
}

/** The OID of a table that the pipeline is about to write or has just written, provided that it is still the one claimed. */
export async function confirmClaim(client: pg.Client, target: TableName): Promise<number> {
  const { oid, isClaimedTable } = await readOccupant(client, target);
  if (oid === null || !isClaimedTable) throw new CopyNeeded('It is gone from the destination.');
  return oid;
}

export async function releaseClaim(client: pg.Client, { schema, name }: TableName): Promise<void> {
  await client.query('delete from _tailrace.owned_tables where schema_name = $1 and table_name = $2', [schema, name]);
}
