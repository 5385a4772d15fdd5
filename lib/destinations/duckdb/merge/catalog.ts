import type { TableName } from '@/lib/model/tables/table-name';
import type { Database } from '../database';
import { CATALOG, foldedKey, quoteName, quoteTable, quoteText } from '../sql';
import type { Definition } from './definition';

/** A table being loaded has this name and its copy's ID, in its own schema, as DuckDB moves no table between schemas. */
export const LOAD_PREFIX = '_tailrace_load_';
const CLAIM_BEGINS = 'Replicated by Tailrace (pipeline ';
const CLAIM = /Replicated by Tailrace \(pipeline (\S+), copy (\w+)\)(?:\. Keep this comment\.)?/;

/** DuckDB's tables have no lasting identity, so a comment tells ours from a later one of the same name. */
export interface Claim {
  pipelineId: string;
  copyId: string;
}

export interface Occupant extends TableName {
  isView: boolean;
  claim: Claim | undefined;
}

/** By `foldedKey`. */
export type Occupants = Map<string, Occupant>;

/** Where a comment can stand: on a column, or with none, on the table. */
interface Slot {
  column?: string;
  comment: string | null;
}

export function commentSql(table: TableName, { column, comment }: Slot): string {
  const target =
    column === undefined ? `table ${quoteTable(table)}` : `column ${quoteTable(table)}.${quoteName(column)}`;
  return `comment on ${target} is ${comment === null ? 'null' : quoteText(comment)};`;
}

function slotsOf({ comment, columns }: Definition): [Slot, ...Slot[]] {
  return [{ comment }, ...columns.map(({ name, comment }) => ({ column: name, comment }))];
}

const holdsClaim = ({ comment }: Slot): boolean => CLAIM.test(comment ?? '');

/** The part of a comment that someone else wrote. */
const ownPart = ({ comment }: Slot): string | null => (comment ?? '').replace(CLAIM, '').trim() || null;

export function hasOwnComments(definition: Definition): boolean {
  return slotsOf(definition).some((slot) => ownPart(slot) !== null);
}

/**
 * The table and one of its columns both get the claim, so that people can write their own comment on either. It never
 * takes the place of theirs: where they have commented on everything, it follows their text on the table.
 */
export function claimSql(definition: Definition, { pipelineId, copyId }: Claim): string {
  const [onTable, ...onColumns] = slotsOf(definition);
  const isFree = (slot: Slot): boolean => slot.comment === null || holdsClaim(slot);
  const columns = onColumns.some(holdsClaim) ? onColumns.filter(holdsClaim) : onColumns.filter(isFree).slice(0, 1);
  const text = `${CLAIM_BEGINS}${pipelineId}, copy ${copyId}). Keep this comment.`;
  return (isFree(onTable) || columns.length === 0 ? [onTable, ...columns] : columns)
    .map((slot) => commentSql(definition, { ...slot, comment: [ownPart(slot) ?? [], text].flat().join('\n') }))
    .join('');
}

export function disclaimSql(definition: Definition): string {
  return slotsOf(definition)
    .filter(holdsClaim)
    .map((slot) => commentSql(definition, { ...slot, comment: ownPart(slot) }))
    .join('');
}

/** Whether it is a load that has not taken its place yet. */
export function isLoad({ name, claim }: Occupant): boolean {
  return claim !== undefined && name === LOAD_PREFIX + claim.copyId;
}

function readClaim(comment: string | null): Claim | undefined {
  const [, pipelineId, copyId] = CLAIM.exec(comment ?? '') ?? [];
  return pipelineId && copyId ? { pipelineId, copyId } : undefined;
}

export function claimOf(definition: Definition): Claim | undefined {
  return readClaim(slotsOf(definition).find(holdsClaim)?.comment ?? null);
}

export async function readOccupants(database: Database): Promise<Occupants> {
  const rows = await database.all<TableName & { isView: boolean } & Record<'onTable' | 'onColumn', string | null>>(
    `select schema_name as schema, table_name as name, false as "isView", comment as "onTable", "onColumn"
     from duckdb_tables() left join (
       select table_oid, arg_min(comment, column_index) as "onColumn" from duckdb_columns()
       where contains(comment, ${quoteText(CLAIM_BEGINS)}) group by table_oid) using (table_oid)
     where database_name = '${CATALOG}'
     union all
     select schema_name, view_name, true, null, null from duckdb_views() where database_name = '${CATALOG}' and not internal`,
  );
  return new Map(
    rows.map(({ onTable, onColumn, ...found }) => [
      foldedKey(found),
      { ...found, claim: readClaim(onTable) ?? readClaim(onColumn) },
    ]),
  );
}
