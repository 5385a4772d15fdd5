import { IS_DUMPED_SCHEMA } from '@/lib/postgres/dump/explain-failed-dump';

interface Catalog {
  owner?: string;
  acl?: string;
  schema?: string;
  needsSuperuser?: string;
  where?: string;
}

const ALWAYS = 'true';

/** The catalogs of the objects that pg_dump describes. Each field is an expression over one of their rows. */
const CATALOGS: Record<string, Catalog> = {
  pg_namespace: { owner: 'nspowner', acl: 'nspacl', schema: 'oid' },
  pg_class: { owner: 'relowner', acl: 'relacl', schema: 'relnamespace', where: `relkind not in ('c', 'i', 'I')` },
  pg_type: {
    owner: 'typowner',
    acl: 'typacl',
    schema: 'typnamespace',
    needsSuperuser: `typtype = 'b'`,
    where: `(tableoid, oid) not in (table implied)`,
  },
  pg_proc: {
    owner: 'proowner',
    acl: 'proacl',
    schema: 'pronamespace',
    needsSuperuser: `proleakproof or prokind <> 'a' and prolang in (select oid from pg_language where not lanpltrusted)`,
    where: `(tableoid, oid) not in (table implied)`,
  },
  pg_collation: { owner: 'collowner', schema: 'collnamespace' },
  pg_conversion: { owner: 'conowner', schema: 'connamespace' },
  pg_operator: { owner: 'oprowner', schema: 'oprnamespace' },
  pg_opfamily: { owner: 'opfowner', schema: 'opfnamespace', needsSuperuser: ALWAYS },
  pg_opclass: { owner: 'opcowner', schema: 'opcnamespace', needsSuperuser: ALWAYS },
  pg_statistic_ext: { owner: 'stxowner', schema: 'stxnamespace' },
  pg_ts_config: { owner: 'cfgowner', schema: 'cfgnamespace' },
  pg_ts_dict: { owner: 'dictowner', schema: 'dictnamespace' },
  pg_ts_parser: { schema: 'prsnamespace', needsSuperuser: ALWAYS },
  pg_ts_template: { schema: 'tmplnamespace', needsSuperuser: ALWAYS },
  pg_language: { owner: 'lanowner', acl: 'lanacl', needsSuperuser: ALWAYS },
  pg_foreign_data_wrapper: { owner: 'fdwowner', acl: 'fdwacl', needsSuperuser: ALWAYS },
  // Its wrapper is new at the destination too, and only a superuser may use one that nobody was granted.
  pg_foreign_server: { owner: 'srvowner', acl: 'srvacl', needsSuperuser: ALWAYS },
  pg_event_trigger: { owner: 'evtowner', needsSuperuser: ALWAYS },
  pg_am: { needsSuperuser: ALWAYS },
  pg_cast: { needsSuperuser: `castmethod = 'b'`, where: `(tableoid, oid) not in (table implied)` },
  pg_default_acl: { owner: 'defaclrole', acl: 'defaclacl', schema: 'defaclnamespace' },
};

const rows = Object.entries(CATALOGS).map(
  ([catalog, { owner = 'null', acl = 'null', schema = '0', needsSuperuser = 'false', where = 'true' }]) =>
    `select tableoid, oid, ${owner}::oid, ${acl}::aclitem[], ${schema}::oid, ${needsSuperuser}
     from ${catalog} where (oid >= 16384 or oid = to_regnamespace('public') and tableoid = 'pg_namespace'::regclass) and ${where}`,
);

/**
 * Common table expressions that end in `objects`: what a dump of this database would create, but for extensions and
 * the parts of tables. `key` is equal for two objects that cannot both exist. Relations and types share their names.
 */
export const OBJECTS = `
  implied as materialized (select classid, objid from pg_depend where deptype = 'i' and objid >= 16384),
  objects as materialized (
    select o.*, type || ' ' || identity as label,
      case when classid in ('pg_class'::regclass, 'pg_type'::regclass) then '' else type end || identity as key
    from (${rows.join(' union all ')}) o (classid, objid, owner, acl, namespace, needs_superuser),
      pg_identify_object(classid, objid, 0)
    where (namespace = 0 or namespace in (select oid from pg_namespace n where ${IS_DUMPED_SCHEMA}))
      and not exists (select from pg_depend d where (d.classid, d.objid, d.deptype) = (o.classid, o.objid, 'e')))`;
