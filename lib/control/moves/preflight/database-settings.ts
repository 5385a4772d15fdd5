// pg_dump describes what is in a database, but not the database's own settings and grants.
import type pg from 'pg';
import { quoteLiteral, quoteName } from '@/lib/postgres/identifiers';

export interface DatabaseSetting {
  label: string;
  sql: string;
}

/** Their values are lists of names, which would become one name if they were quoted whole. */
const LISTS = ['search_path', 'temp_tablespaces', 'session_preload_libraries', 'local_preload_libraries'];

// A cutover sets default_transaction_read_only itself, and the new database must not take that over.
const SETTINGS_SQL = `
  select rolname as role, split_part(entry, '=', 1) as name, substr(entry, strpos(entry, '=') + 1) as value
  from pg_db_role_setting left join pg_roles r on r.oid = setrole, unnest(setconfig) entry
  where setdatabase = (select oid from pg_database where datname = current_database())
    and (setrole <> 0 or not starts_with(entry, 'default_transaction_read_only='))
  order by 1 nulls first, 2`;

const GRANTS_SQL = `
  with d as (select datdba, datacl, acldefault('d', datdba) as usual from pg_database where datname = current_database()),
    has as (select grantee, privilege_type from d, aclexplode(coalesce(datacl, usual)) where grantee <> datdba),
    usual as (select grantee, privilege_type from d, aclexplode(usual) where grantee <> datdba)
  select "isGranted", case grantee when 0 then 'public' else grantee::regrole::text end as role, lower(privilege_type) as privilege
  from (select true, * from (table has except table usual) more
        union all select false, * from (table usual except table has) fewer) changed ("isGranted")
  order by 1, 2, 3`;

function valueSql(name: string, value: string): string {
  if (!LISTS.includes(name)) return quoteLiteral(value);
  const items = [...value.matchAll(/"((?:[^"]|"")*)"|[^,\s]+/g)];
  return items.map(([bare, quoted]) => quoteLiteral(quoted?.replaceAll('""', '"') ?? bare)).join(', ') || `''`;
}

/** With the SQL that gives them to the database `target`. */
export async function readDatabaseSettings(client: pg.Client, target: string): Promise<DatabaseSetting[]> {
  const database = `database ${quoteName(target)}`;
  const settings = await client.query<{ role: string | null; name: string; value: string }>(SETTINGS_SQL);
  const grants = await client.query<{ isGranted: boolean; role: string; privilege: string }>(GRANTS_SQL);
  return [
    ...settings.rows.map(({ role, name, value }) => {
      const alter = `alter ${role === null ? '' : `role ${quoteName(role)} in `}${database} set ${name}`;
      // Applications keep secrets, such as the key that signs their tokens, in settings of their own, which have a dot.
      const sql = name.includes('.')
        ? `-- ${alter.replace(/[\r\n]/g, ' ')} = '<its value on the source>';`
        : `${alter} = ${valueSql(name, value)};`;
      return { label: role === null ? name : `${name} for ${role}`, sql };
    }),
    ...grants.rows.map(({ isGranted, role, privilege }) => ({
      label: `${isGranted ? '' : 'no '}${privilege.toUpperCase()} for ${role}`,
      sql: `${isGranted ? 'grant' : 'revoke'} ${privilege} on ${database} ${isGranted ? 'to' : 'from'} ${role};`,
    })),
  ];
}
