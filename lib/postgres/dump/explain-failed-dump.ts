import type pg from 'pg';
import { DiagnosedError } from '@/lib/model/failure';
import { listNames } from '@/lib/model/tables/table-list';
import { onlyRow } from '../only-row';

/** A condition on `n`, a row of pg_namespace, that holds for the schemas that a move takes. */
export const IS_DUMPED_SCHEMA = `n.nspname !~ '^pg_' and n.nspname not in ('information_schema', '_tailrace')`;

// pg_dump locks each table that it describes, which takes the right to read it.
const OBSTACLES_SQL = `
  with dumped as (
    select c.oid, c.relkind, n.oid as schema, c.oid::regclass::text as name
    from pg_class c join pg_namespace n on n.oid = c.relnamespace
    where c.relkind in ('r', 'p', 'v', 'm') and ${IS_DUMPED_SCHEMA}
      and not exists (select from pg_depend where classid = 'pg_class'::regclass and objid = c.oid and deptype = 'e')
  ), unreadable as (
    select * from dumped
    where relkind in ('r', 'p') and not (has_schema_privilege(schema, 'usage') and has_table_privilege(oid, 'select'))
  )
  select quote_ident(current_user) as role,
    array(select name from unreadable order by 1) as unreadable,
    array(select distinct schema::regnamespace::text from unreadable order by 1) as schemas,
    array(select name from dumped where oid in (
      select relation from pg_locks where mode = 'AccessExclusiveLock'
        and database = (select oid from pg_database where datname = current_database())) order by 1) as locked`;

interface Obstacles {
  role: string;
  unreadable: string[];
  schemas: string[];
  locked: string[];
}

/** pg_dump prints no SQLSTATE, and the server's words may be in any language, so the catalog is asked for the cause. */
export async function explainFailedDump(client: pg.Client, printed: string): Promise<DiagnosedError> {
  const { role, unreadable, schemas, locked } = onlyRow(await client.query<Obstacles>(OBSTACLES_SQL));
  if (unreadable.length > 0) {
    const list = schemas.join(', ');
    return new DiagnosedError({
      code: 'source_permission_denied',
      summary: `pg_dump needs the right to read every table, and the source's role cannot read ${listNames(unreadable)}.`,
      hint: 'Run this on the source as an administrator:',
      sql: `grant usage on schema ${list} to ${role};\ngrant select on all tables in schema ${list} to ${role};`,
    });
  }
  if (locked.length > 0 || printed.includes('statement timeout')) {
    return new DiagnosedError({
      code: 'source_locked',
      summary: `pg_dump could not read the schema, because another session has locked ${listNames(locked) || 'a table'}.`,
      hint: 'End the transaction that holds the lock, or wait for it to finish.',
    });
  }
  return new DiagnosedError({
    code: 'pg_dump_failed',
    summary: 'pg_dump could not read the schema.',
    detail: printed.trim(),
    hint: 'Run pg_dump --schema-only as the same role, where Tailrace runs, to see the whole error.',
  });
}
