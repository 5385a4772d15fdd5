// The objects of a database's schema, named and printed alike by every version of Postgres from 14 on.
import { EXCLUSIVELY_LOCKED } from '../catalog/exclusive-locks-sql';

/** Nothing but pg_dump prints these, so here they have no definition. Each has its owner and its grants, if it can. */
export const RARE_CATALOGS = {
  pg_am: 'null, null',
  pg_cast: 'null, null',
  pg_collation: 'collowner, null',
  pg_conversion: 'conowner, null',
  pg_event_trigger: 'evtowner, null',
  pg_extension: 'null, null',
  pg_foreign_data_wrapper: 'fdwowner, fdwacl',
  pg_foreign_server: 'srvowner, srvacl',
  pg_language: `lanowner, coalesce(lanacl, acldefault('l', lanowner))`,
  pg_opclass: 'opcowner, null',
  pg_operator: 'oprowner, null',
  pg_opfamily: 'opfowner, null',
  pg_transform: 'null, null',
  pg_ts_config: 'cfgowner, null',
  pg_ts_dict: 'dictowner, null',
  pg_ts_parser: 'null, null',
  pg_ts_template: 'null, null',
};

/** `relation` is the table or view that the object is or belongs to. `acl` holds its grants, also the default ones. */
const CANDIDATES = `
  select tableoid as classid, oid, oid as relation, relowner as owner,
    coalesce(relacl, acldefault(case relkind when 'S' then 's' else 'r' end::"char", relowner)) as acl
  from pg_class where relkind in ('r', 'p', 'v', 'm', 'f', 'S')
  union all select 'pg_class'::regclass, indexrelid, indrelid, null, null from pg_index
  union all select tableoid, oid, nullif(conrelid, 0), null, null from pg_constraint
    where contype not in ('n', 't') and (contype <> 'f' or conparentid = 0) and (contype <> 'c' or conislocal)
  union all select tableoid, oid, tgrelid, null, null from pg_trigger where not tgisinternal and tgparentid = 0
  union all select tableoid, oid, ev_class, null, null from pg_rewrite
  union all select tableoid, oid, polrelid, null, null from pg_policy
  union all select tableoid, oid, stxrelid, stxowner, null from pg_statistic_ext
  union all select tableoid, oid, null, proowner, coalesce(proacl, acldefault('f', proowner)) from pg_proc
  union all select tableoid, oid, null, typowner, coalesce(typacl, acldefault('T', typowner)) from pg_type
  union all select tableoid, oid, null, nspowner, coalesce(nspacl, acldefault('n', nspowner)) from pg_namespace
    where nspname !~ '^(pg_|_tailrace$|information_schema$)'
  union all select 'pg_user_mapping'::regclass, umid, null, null, null from pg_user_mappings
  ${Object.entries(RARE_CATALOGS)
    .map(([name, rights]) => `union all select tableoid, oid, null, ${rights} from ${name}`)
    .join('\n')}`;

/** What comes with something else, such as an extension's functions or a table's row type. An identity's sequence has a name of its own. */
const IS_PART = `exists (
  select from pg_depend d where (d.classid, d.objid, d.objsubid) = (o.classid, o.oid, 0)
    and (d.deptype = 'e' or d.deptype = 'i' and not (d.classid = 'pg_class'::regclass and d.refobjsubid > 0)))`;

const IS_IGNORED_RELATION = `exists (
  select from pg_class c where c.oid = o.relation and (c.relpersistence = 't' or c.relkind = 't'
    or starts_with(c.relname, '_tailrace_') or c.relnamespace::regnamespace::text in ('_tailrace', 'information_schema')
    or exists (select from pg_depend d where (d.classid, d.objid, d.deptype) = (c.tableoid, c.oid, 'e'))))`;

/** Printing an object waits for the locks on the relations that it uses, which an index build can hold for hours. */
const OBSCURED = `
  with locked as (${EXCLUSIVELY_LOCKED})
  select 'pg_class'::regclass::oid, relation from locked
  union select case when r.oid is null then classid else 'pg_class'::regclass end, coalesce(r.ev_class, objid)
  from pg_depend left join pg_rewrite r on (r.tableoid, r.oid, r.rulename) = (classid, objid, '_RETURN')
  where refclassid = 'pg_class'::regclass and refobjid in (select relation from locked)`;

const row = (catalog: string, value: string): string =>
  `when '${catalog}'::regclass then (select ${value} from ${catalog} where oid = o.oid)`;

/** The columns of tables, and all else that can be altered by itself, are in `facets-sql.ts`. */
const DEFINITION = `case o.classid
  ${row(
    'pg_class',
    `case when relkind in ('i', 'I') then pg_get_indexdef(oid) when relkind in ('v', 'm') then pg_get_viewdef(oid)
     when relkind in ('r', 'p', 'S') then concat_ws(' ', case relpersistence when 'u' then 'unlogged' end, type,
       'partition by ' || pg_get_partkeydef(oid), 'inherits ' || (select string_agg(inhparent::regclass::text, ', ' order by inhseqno)
         from pg_inherits where inhrelid = pg_class.oid and not relispartition)) end`,
  )}
  ${row('pg_constraint', `regexp_replace(pg_get_constraintdef(oid), ' NOT VALID$', '')`)}
  ${row('pg_trigger', `concat(pg_get_triggerdef(oid), ' ', tgenabled)`)}
  ${row('pg_rewrite', `concat(pg_get_ruledef(oid), ' ', ev_enabled)`)}
  ${row(
    'pg_policy',
    `concat_ws(' ', polcmd, polpermissive, array(select role::regrole::text from unnest(polroles) role order by 1),
       'using ' || pg_get_expr(polqual, polrelid), 'with check ' || pg_get_expr(polwithcheck, polrelid))`,
  )}
  ${row('pg_statistic_ext', 'pg_get_statisticsobjdef(oid)')}
  ${row('pg_proc', `case when prokind <> 'a' then pg_get_functiondef(oid) end`)}
  ${row(
    'pg_type',
    `case typtype when 'e' then 'enum' when 'd' then format_type(typbasetype, typtypmod)
     when 'c' then array(select format('%I %s', attname, format_type(atttypid, atttypmod)) from pg_attribute
                         where attrelid = typrelid and not attisdropped order by attnum)::text end`,
  )} end`;

/**
 * `word` is what SQL calls the kind, and `target` is how DROP and COMMENT name the object. The schema `public` is the
 * only one of initdb's objects that people alter, and the only one with an OID under 16384.
 */
export const OBJECTS_SQL = `
  select o.*, named.*, (o.classid, o.oid) in (${OBSCURED}) as obscured,
    case when (o.classid, o.oid) in (${OBSCURED}) then null else ${DEFINITION} end as definition,
    case type when 'table constraint' then 'constraint' when 'domain constraint' then 'constraint'
      when 'statistics object' then 'statistics' when 'foreign-data wrapper' then 'foreign data wrapper'
      when 'user mapping' then 'user mapping for' when 'operator of access method' then 'operator' else type end as word,
    case type when 'domain constraint' then (select format('%I on domain %s', conname, contypid::regtype) from pg_constraint where oid = o.oid)
      when 'user mapping' then (select format('%I server %I', usename, srvname) from pg_user_mappings where umid = o.oid)
      else identity end as target
  from (select * from (${CANDIDATES}) o
        where (oid >= 16384 or classid = 'pg_namespace'::regclass) and not ${IS_PART} and not ${IS_IGNORED_RELATION} offset 0) o,
    pg_identify_object(o.classid, o.oid, 0) named
  where identity is not null and (named.schema is null or named.schema !~ '^(pg_|_tailrace$|information_schema$)' or named.schema = 'pg_catalog')`;
