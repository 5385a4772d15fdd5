// What a move's preflight reads at each end, in one statement each.
import type pg from 'pg';
import { IS_DUMPED_SCHEMA } from '@/lib/postgres/dump/explain-failed-dump';
import { onlyRow } from '@/lib/postgres/only-row';
import { OBJECTS } from './schema-objects';

// In all of these facts, a name is quoted where SQL needs it to be.

export interface Locale {
  encoding: string;
  collate: string;
  ctype: string;
  /** The ICU or built-in locale, where the database has one. */
  provider: { name: 'icu' | 'builtin'; locale: string } | null;
  monetary: string;
}

interface CommonFacts {
  version: number;
  database: string;
  role: string;
  isSuperuser: boolean;
  locale: Locale;
  extensions: { name: string; schema: string }[];
}

const list = (query: string): string => `(select coalesce(json_agg(one), '[]') from (${query}) one)`;

const COMMON = `
  current_setting('server_version_num')::int as version, quote_ident(datname) as database,
  quote_ident(current_user) as role, me.rolsuper as "isSuperuser",
  json_build_object('encoding', pg_encoding_to_char(encoding), 'collate', datcollate, 'ctype', datctype,
    'monetary', (select reset_val from pg_settings where name = 'lc_monetary'),
    'provider', case when to_jsonb(d) ->> 'datlocprovider' <> 'c' then json_build_object(
      'name', case to_jsonb(d) ->> 'datlocprovider' when 'i' then 'icu' else 'builtin' end,
      'locale', coalesce(to_jsonb(d) ->> 'datlocale', to_jsonb(d) ->> 'daticulocale')) end) as locale,
  ${list(`select quote_ident(extname) as name, extnamespace::regnamespace as schema from pg_extension order by oid`)} as extensions
  from pg_database d, pg_roles me where datname = current_database() and me.rolname = current_user`;

export interface SourceRole {
  name: string;
  attributes: string;
  memberOf: string[];
  /** The schema names it. The others have their rights through one that it names. */
  isNamed: boolean;
  isOwner: boolean;
  ownsIn: string[];
}

export interface SourceFacts extends CommonFacts {
  objects: { key: string; label: string; needsSuperuser: boolean }[];
  roles: SourceRole[];
  collations: string[];
  forcedTables: string[];
  unreadableSequences: { name: string; schema: string }[];
  hasTriggers: boolean;
  hasMoney: boolean;
  isReadOnly: boolean;
  owner: { name: string; isSuperuser: boolean; isMine: boolean };
  mayEndSessions: boolean;
  writableRoles: { name: string; isForDatabase: boolean }[];
}

// pg_shdepend lists no dependency on the first superuser, who often owns everything, so it cannot be the only source.
const SOURCE_SQL = `
  with recursive ${OBJECTS},
    relations as materialized (select c.* from objects join pg_class c on c.oid = objid where classid = 'pg_class'::regclass),
    columns as materialized (select a.* from relations join pg_attribute a on attrelid = oid and attnum > 0 and not attisdropped),
    named (oid) as (
      select owner from objects union select grantee from objects, aclexplode(acl)
      union select grantee from columns, aclexplode(attacl)
      union select unnest(polroles) from pg_policy union select umuser from pg_user_mappings
      union select s.refobjid from pg_shdepend s join pg_depend e using (classid, objid)
        where dbid = (select oid from pg_database where datname = current_database()) and s.deptype = 'a' and e.deptype = 'e'),
    users (oid) as (
      select oid from named join pg_roles using (oid) where rolname !~ '^pg_'
      union select member from users join pg_auth_members on roleid = users.oid)
  select
    ${list(`select key, label, needs_superuser as "needsSuperuser" from objects
            where classid not in ('pg_namespace'::regclass, 'pg_default_acl'::regclass) order by label`)} as objects,
    ${list(`select quote_ident(rolname) as name,
              concat_ws(' ', case when rolcanlogin then 'login' else 'nologin' end,
                case when not rolinherit then 'noinherit' end, case when rolbypassrls and not rolsuper then 'bypassrls' end) as attributes,
              array(select distinct roleid::regrole::text from pg_auth_members where member = r.oid and roleid in (table users)) as "memberOf",
              oid in (table named) as "isNamed", oid in (select owner from objects) is true as "isOwner",
              array(select distinct namespace::regnamespace::text from objects where owner = r.oid and namespace <> 0
                    and classid not in ('pg_namespace'::regclass, 'pg_default_acl'::regclass)) as "ownsIn"
            from users join pg_roles r using (oid) where rolname !~ '^pg_' order by 1`)} as roles,
    array(select quote_ident(collname) from pg_collation where collnamespace = 'pg_catalog'::regnamespace
          and oid in (select attcollation from columns) order by 1) as collations,
    array(select oid::regclass::text from relations where relrowsecurity and relforcerowsecurity order by 1) as "forcedTables",
    ${list(`select c.oid::regclass as name, n.oid::regnamespace as schema from pg_class c join pg_namespace n on n.oid = relnamespace
            where ${IS_DUMPED_SCHEMA} and case when relkind = 'S' then
              not (has_schema_privilege(n.oid, 'usage') and has_sequence_privilege(c.oid, 'select')) end
            order by nspname, relname`)} as "unreadableSequences",
    exists (select from pg_trigger where tgrelid in (select oid from relations)) as "hasTriggers",
    exists (select from columns where atttypid in ('money'::regtype, 'money[]'::regtype)) as "hasMoney",
    (select json_build_object('name', quote_ident(rolname), 'isSuperuser', rolsuper, 'isMine', pg_has_role(oid, 'usage'))
     from pg_roles where oid = datdba) as owner,
    current_setting('default_transaction_read_only')::bool as "isReadOnly",
    pg_has_role('pg_signal_backend', 'usage') as "mayEndSessions",
    ${list(`select setrole::regrole as name, setdatabase <> 0 as "isForDatabase" from pg_db_role_setting, unnest(setconfig) entry
            where setrole <> 0 and setdatabase in (0, d.oid) and entry ~* '^default_transaction_read_only=(of|f|n|0)' order by 1`)} as "writableRoles",
    ${COMMON}`;

export interface DestinationRole {
  name: string;
  isSuperuser: boolean;
  /** Tailrace's role can give it an object, and go on writing to that. */
  isMine: boolean;
  /** The schemas in which it may not create. */
  barredFrom: string[];
}

export interface DestinationFacts extends CommonFacts {
  objectKeys: string[];
  roles: DestinationRole[];
  collations: string[];
  available: { name: string; mayCreate: boolean }[];
  bypassesRowSecurity: boolean;
  /** Those that have held rows. They are looked for only if the source is read-only. */
  usedTables: string[];
}

// From Postgres 16, giving an object away takes a membership with the option SET.
const DESTINATION_SQL = `
  with ${OBJECTS}
  select array(select key from objects) as "objectKeys",
    ${list(`select quote_ident(rolname) as name, rolsuper as "isSuperuser", pg_has_role(r.oid, 'usage') and pg_has_role(r.oid,
                case when current_setting('server_version_num')::int >= 160000 then 'set' else 'member' end) as "isMine",
              array(select quote_ident(nspname) from pg_namespace n
                    where ${IS_DUMPED_SCHEMA} and not has_schema_privilege(r.oid, n.oid, 'create')) as "barredFrom"
            from pg_roles r where quote_ident(rolname) = any ($1)`)} as roles,
    array(select quote_ident(collname) from pg_collation where quote_ident(collname) = any ($2)) as collations,
    ${list(`select quote_ident(name) as name,
              me.rolsuper or not superuser or trusted and has_database_privilege(d.oid, 'create') as "mayCreate"
            from pg_available_extensions join pg_available_extension_versions using (name) where version = default_version`)} as available,
    array(select key from objects join pg_class on (tableoid, oid) = (classid, objid)
          where case when $3 and relkind = 'r' then pg_relation_size(oid) > 0 end order by 1) as "usedTables",
    me.rolsuper or me.rolbypassrls as "bypassesRowSecurity",
    ${COMMON}`;

export async function readSourceFacts(client: pg.Client): Promise<SourceFacts> {
  return onlyRow(await client.query<SourceFacts>(SOURCE_SQL));
}

export async function readDestinationFacts(client: pg.Client, source: SourceFacts): Promise<DestinationFacts> {
  const roles = source.roles.map(({ name }) => name);
  return onlyRow(await client.query<DestinationFacts>(DESTINATION_SQL, [roles, source.collations, source.isReadOnly]));
}
