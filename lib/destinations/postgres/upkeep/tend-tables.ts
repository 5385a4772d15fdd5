import type pg from 'pg';
import type { Upkeep } from '@/lib/engine/contract/upkeep';
import { historyName } from '@/lib/model/rules/delivered-shape';
import type { TableName } from '@/lib/model/tables/table-name';
import { quoteName, quoteTable } from '@/lib/postgres/identifiers';
import { destinationName } from '../definition';
import { hintOf } from '../errors';
import { asArrays } from '../existing-tables';
import { CLAIMED_TABLES, IS_MADE } from './own-indexes';
import { findReader, giveTableSql, IS_GIVEN } from './reader-role';
import type { UpkeepContext } from './upkeep-context';

interface Facts extends TableName {
  ordinal: number;
  isUnanalysed: boolean;
  hasOtherOwner: boolean;
  isSchemaClosed: boolean;
}

// The statistics tell of a copy whose process died before it could analyse the table. The limit is autovacuum's default.
const FACTS_SQL = `
  select ordinal::int, wanted.schema, wanted.name,
    coalesce(pg_stat_get_last_analyze_time(c.oid), pg_stat_get_last_autoanalyze_time(c.oid)) is null
      or pg_stat_get_mod_since_analyze(c.oid) > 50 + 0.1 * c.reltuples as "isUnanalysed",
    case when $4::name is null then ${IS_GIVEN} else ${IS_MADE} and pg_get_userbyid(c.relowner) <> $4 end as "hasOtherOwner",
    ${IS_MADE} and not (has_schema_privilege($4, c.relnamespace, 'usage') and has_schema_privilege($4, c.relnamespace, 'create')) as "isSchemaClosed"
  from unnest($2::text[], $3::text[]) with ordinality wanted (schema, name, ordinal)
  join (${CLAIMED_TABLES}) on (o.schema_name, o.table_name) = (wanted.schema, wanted.name)`;

/**
 * See `Upkeep.tend`. `unanalysed` remembers, by OID on the source, the tables whose ANALYZE has yet to succeed. Each
 * table's statements are a transaction of their own, and all are sent without waiting for each other.
 */
export async function tendTables(
  client: pg.Client,
  { assignment, schemaPrefix, note }: UpkeepContext,
  tables: Parameters<Upkeep['tend']>[0],
  unanalysed: Set<number>,
): Promise<number[]> {
  const targets = tables.flatMap(({ shape, wasLoaded }) => {
    if (wasLoaded) unanalysed.add(shape.oid);
    const names = shape.keep === 'history' ? [shape, historyName(shape)] : [shape];
    return names.map((name) => ({ ...destinationName(schemaPrefix, name), shape }));
  });
  const typed = assignment.purpose === 'move' ? null : assignment.settings.readerRole;
  const schemas = [...new Set(targets.map(({ schema }) => schema))];
  const reader = typed === null ? undefined : await findReader(client, typed, schemas);
  const [problem] = reader?.problems ?? [];
  const role = problem ? undefined : reader?.role;
  if (problem && tables[0])
    note({ table: tables[0].shape, code: problem.code, text: problem.message, hint: hintOf(problem) });

  const { rows } = await client.query<Facts>(FACTS_SQL, [assignment.pipelineId, ...asArrays(targets), role]);
  const oidOf = ({ ordinal }: Facts): number => targets[ordinal - 1]?.shape.oid ?? 0;
  for (const schema of new Set(rows.filter((table) => table.isSchemaClosed).map((table) => table.schema)))
    await client.query(`grant usage, create on schema ${quoteName(schema)} to ${quoteName(role ?? '')}`);
  const failuresOf = async (of: Facts[], sql: (table: Facts) => string): Promise<number[]> => {
    const results = await Promise.allSettled(of.map((table) => client.query(sql(table))));
    return of.filter((_, at) => results[at]?.status === 'rejected').map(oidOf);
  };
  const [ungiven, failed] = await Promise.all([
    failuresOf(
      rows.filter(({ hasOtherOwner }) => hasOtherOwner && !problem),
      (table) => giveTableSql(table, role),
    ),
    failuresOf(
      rows.filter((table) => table.isUnanalysed || unanalysed.has(oidOf(table))),
      // VACUUM lets a move's foreign keys be validated from their indexes alone, which is several times as fast.
      (table) => `${assignment.purpose === 'move' ? 'vacuum ' : ''}analyze ${quoteTable(table)}`,
    ),
  ]);
  for (const { shape } of tables) if (!failed.includes(shape.oid)) unanalysed.delete(shape.oid);
  return problem ? tables.map(({ shape }) => shape.oid) : [...ungiven, ...failed];
}
