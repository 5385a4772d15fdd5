import type pg from 'pg';
import { OPERATIONS } from '@/lib/model/api/requests';
import { formatCountOf } from '@/lib/model/format';
import type { Check } from '@/lib/model/sources/api';
import type { ConnectionSettings } from '@/lib/model/sources/connection';
import { listNames, listTables } from '@/lib/model/tables/table-list';
import { bareName, tableLabel, type TableName } from '@/lib/model/tables/table-name';
import { publicationMembersSql } from '@/lib/postgres/catalog/publication-members-sql';
import { withBriefConnection } from '@/lib/postgres/connection/with-brief-connection';
import { IS_DUMPED_SCHEMA } from '@/lib/postgres/dump/explain-failed-dump';
import { quoteName, quoteTable } from '@/lib/postgres/identifiers';
import { onlyRow } from '@/lib/postgres/only-row';
import { readDatabaseSettings, type DatabaseSetting } from './database-settings';

interface Overview {
  version: number;
  /** Null if there is no such publication. */
  oid: number | null;
  operations: string[];
  largeObjects: number;
  replication: string[];
}

const OVERVIEW_SQL = `
  select current_setting('server_version_num')::int as version, p.oid,
    array[case when pubinsert then 'insert' end, case when pubupdate then 'update' end,
          case when pubdelete then 'delete' end, case when pubtruncate then 'truncate' end] as operations,
    (select count(*)::int from pg_largeobject_metadata) as "largeObjects",
    array(select 'the publication ' || quote_ident(pubname) from pg_publication where pubname <> $1
          union all select 'the subscription ' || quote_ident(subname) from pg_subscription
          where subdbid = (select oid from pg_database where datname = current_database()) order by 1) as replication
  from (select) one left join pg_publication p on pubname = $1`;

interface LeftTable extends TableName {
  cause: 'foreign' | 'unlogged' | 'unpublished' | 'columns' | 'filter';
  hasIdentity: boolean;
  /** By a foreign key of a table whose rows do move. */
  isReferenced: boolean;
  omittedColumns: string[];
}

// An extension fills its own tables, but for those that it declares to hold users' rows.
const tablesSql = (version: number): string => `
  with members as materialized (${publicationMembersSql(version)}),
    moved as materialized (
      with recursive tree (oid) as (
        select relid from members
        union select inhrelid from tree join pg_inherits on inhparent = tree.oid
          join pg_class on pg_class.oid = inhrelid and relispartition)
      table tree),
    listed as (
      select relid, qual, array(select attname::text from pg_attribute where attrelid = relid and attnum > 0
        and not attisdropped and attgenerated = '' and attnum <> all (attnums) order by attnum) as omitted
      from members where attnums is not null or qual is not null),
    causes (oid, cause, omitted) as (
      select oid, case when relkind = 'f' then 'foreign' when relpersistence = 'u' then 'unlogged' else 'unpublished' end, '{}'::text[]
      from pg_class where relkind = 'f' or relkind = 'r' and (relpersistence = 'u' or oid not in (table moved))
      union all select relid, 'columns', omitted from listed where omitted <> '{}'
      union all select relid, 'filter', '{}' from listed where qual is not null)
  select n.nspname as schema, c.relname as name, cause, omitted as "omittedColumns",
    c.relreplident = 'f' or exists (select from pg_index where indrelid = c.oid and indimmediate
      and (indisreplident or indisprimary and c.relreplident = 'd')) as "hasIdentity",
    c.oid in (select confrelid from pg_constraint where contype = 'f' and conrelid in (table moved)) as "isReferenced"
  from causes join pg_class c using (oid) join pg_namespace n on n.oid = c.relnamespace
  where ${IS_DUMPED_SCHEMA} and c.oid not in (
    select objid from pg_depend where classid = 'pg_class'::regclass and deptype = 'e'
    except select unnest(extconfig) from pg_extension)
  order by 1, 2`;

/** Postgres refuses the application's updates and deletes on a published table that has no replica identity. */
function publishingSql(tables: LeftTable[], statement: (table: string) => string): string {
  return tables
    .flatMap((table) => [
      ...(table.hasIdentity ? [] : [`alter table ${quoteTable(table)} replica identity full;`]),
      statement(quoteTable(table)),
    ])
    .join('\n');
}

function columnsLeftOut(names: string): Check {
  return {
    code: 'left_behind_columns',
    severity: 'blocking',
    message: `The publication leaves out ${names}, so every row would lose those values in the move.`,
    fix: 'Edit the publication, and publish all the columns.',
  };
}

function checkTables(all: LeftTable[], publication: string): (Check | false)[] {
  const about = (
    matches: (table: LeftTable) => boolean,
    describe: (names: string, tables: LeftTable[]) => Check,
  ): Check | false => {
    const tables = all.filter(matches);
    return tables.length > 0 && { ...describe(listTables(tables), tables), tables: tables.map(bareName) };
  };
  const adding = (tables: LeftTable[]): string =>
    publishingSql(tables, (table) => `alter publication ${quoteName(publication)} add table only ${table};`);
  return [
    about(
      ({ cause, isReferenced }) => cause === 'unpublished' && isReferenced,
      (names, tables) => ({
        code: 'left_behind_referenced_tables',
        severity: 'blocking',
        message: `The publication leaves out ${names}, which published tables refer to. Their foreign keys could not be made without those rows.`,
        fix: 'Edit the publication, or run this on the source as its owner.',
        sql: adding(tables),
      }),
    ),
    about(
      ({ cause, isReferenced }) => cause === 'unpublished' && !isReferenced,
      (names, tables) => ({
        code: 'left_behind_unpublished_tables',
        severity: 'warning',
        message: `The publication leaves out ${names}, which will be empty in the new database.`,
        fix: 'To move those rows too, edit the publication, or run this on the source as its owner.',
        sql: adding(tables),
      }),
    ),
    about(
      ({ cause }) => cause === 'unlogged',
      (names, tables) => ({
        code: 'left_behind_unlogged_tables',
        severity: 'warning',
        message: `Postgres does not replicate unlogged tables, so ${names} will be empty in the new database.`,
        fix: 'To move those rows too, run this on the source and see that the publication has them. It locks each table while it rewrites it.',
        sql: publishingSql(tables, (table) => `alter table ${table} set logged;`),
      }),
    ),
    about(
      ({ cause }) => cause === 'columns',
      (_, tables) =>
        columnsLeftOut(
          listNames(tables.flatMap((table) => table.omittedColumns.map((column) => `${tableLabel(table)}.${column}`))),
        ),
    ),
    about(
      ({ cause }) => cause === 'filter',
      (names) => ({
        code: 'left_behind_filtered_rows',
        severity: 'warning',
        message: `The publication has a row filter on ${names}. The rows that it leaves out will not be in the new database.`,
        fix: 'To move every row, edit the publication and remove the filter.',
      }),
    ),
    about(
      ({ cause }) => cause === 'foreign',
      (names) => ({
        code: 'left_behind_foreign_tables',
        severity: 'warning',
        message: `The rows of foreign tables stay where they are, so only the definition of ${names} moves.`,
        fix: 'See that the new server can reach the same data, and check the passwords of its user mappings.',
      }),
    ),
  ];
}

function checkOperations(published: readonly string[]): Check | false {
  const omitted = OPERATIONS.filter((operation) => !published.includes(operation));
  return (
    omitted.length > 0 && {
      code: 'left_behind_operations',
      severity: 'blocking',
      message: `The publication omits ${omitted.join(', ')}, so the new database would miss those changes.`,
      // No SQL: the dialog checks first that publishing more would not break the application's writes.
      fix: 'Edit the publication and add them.',
    }
  );
}

/** Refuses a change to the publication of a move that is under way. `changed` join it, or get another rule. */
export function checkMovedPublication(
  operations: string[],
  changed: (TableName & { hasColumnList: boolean })[],
): Check[] {
  const listed = changed.filter(({ hasColumnList }) => hasColumnList);
  return [checkOperations(operations), listed.length > 0 && columnsLeftOut(`columns of ${listTables(listed)}`)].filter(
    (check) => check !== false,
  );
}

async function missingSettings(client: pg.Client, destination: ConnectionSettings): Promise<DatabaseSetting[]> {
  const read = (side: pg.Client): Promise<DatabaseSetting[]> => readDatabaseSettings(side, destination.database);
  const wanted = await read(client);
  if (wanted.length === 0) return [];
  // A destination that does not answer is reported by others, and may well lack them all.
  const present = await withBriefConnection(destination, 'destination', read).catch(() => []);
  return wanted.filter(({ sql }) => !present.some((setting) => setting.sql === sql));
}

/** All on the source that will not be in the new database, as of now. `client` is connected to the source. */
export async function readLeftBehind(
  client: pg.Client,
  { publication, destination }: { publication: string; destination: ConnectionSettings },
): Promise<Check[]> {
  const overview = onlyRow(await client.query<Overview>(OVERVIEW_SQL, [publication]));
  const { oid, largeObjects, replication } = overview;
  const tables = oid === null ? [] : (await client.query<LeftTable>(tablesSql(overview.version), [oid])).rows;
  const settings = await missingSettings(client, destination);
  const checks: (Check | false)[] = [
    oid !== null && checkOperations(overview.operations),
    ...checkTables(tables, publication),
    largeObjects > 0 && {
      code: 'left_behind_large_objects',
      severity: 'warning',
      message: `Postgres does not replicate large objects, and the source has ${formatCountOf(largeObjects, 'large object')}.`,
      fix: "After the cutover, and before the application starts, copy them with: pg_dump --data-only --blobs --exclude-schema='*' OLD | psql NEW",
    },
    settings.length > 0 && {
      code: 'left_behind_database_settings',
      severity: 'warning',
      message: `The database's own settings and grants do not move: ${listNames(settings.map(({ label }) => label))}.`,
      fix: 'Run this at the destination as an administrator.',
      sql: settings.map(({ sql }) => sql).join('\n'),
    },
    replication.length > 0 && {
      code: 'left_behind_replication',
      severity: 'warning',
      message: `Publications and subscriptions do not move, and the source also has ${listNames(replication)}.`,
      fix: 'Make them again in the new database after the cutover. Disable a subscription before it, as that writes even to a read-only database.',
    },
  ];
  return checks.filter((check) => check !== false);
}
