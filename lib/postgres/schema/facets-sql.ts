// A facet is a part of an object that can change while the object stays: a column's default, a grant, a comment.
// pg_dump can only make a whole object, so each facet comes with the statements that give it to one that exists.
//
// Each query reads `objects` (see objects-sql.ts), and gives: the object, the facet's kind and name, its definition, and
// the SQL that adds it, changes it (if that differs) and removes it. A facet with no definition is left out.

const RELATIONS = `objects o join pg_class c on (c.tableoid, c.oid) = (o.classid, o.oid) and not obscured`;
const ALTER = `'alter ' || word || ' ' || target || ' '`;
const ALTER_ONLY = `'alter table only ' || target || ' '`;

const COLUMNS = `
  select o.classid, o.oid, facet.* from ${RELATIONS}
    join pg_attribute a on a.attrelid = c.oid and attnum > 0 and not attisdropped
    join pg_type t on t.oid = atttypid left join pg_attrdef d on (d.adrelid, d.adnum) = (attrelid, attnum),
    lateral (select quote_ident(attname) as name, format_type(atttypid, atttypmod) as type, pg_get_expr(adbin, adrelid) as expression,
      case when attcollation <> typcollation then ' collate ' || attcollation::regcollation::text else '' end as collation,
      ${ALTER_ONLY} || 'alter column ' || quote_ident(attname) as alter, relkind in ('r', 'p') as is_table offset 0) k,
    lateral (select k.type || k.collation || case attgenerated when '' then ''
      else format(' generated always as (%s) %s', expression, case attgenerated when 's' then 'stored' else 'virtual' end) end as declared) l,
    lateral (values
      ('column', k.name, case when is_table then declared end, ${ALTER} || format('add column %s %s', k.name, declared),
        case when attgenerated = '' and attidentity = '' then ${ALTER} || format('alter column %1$s drop default, alter column %1$s type %2$s%3$s using %1$s::text::%4$s', k.name, k.type, k.collation, format_type(atttypid, -1))
          when attgenerated = '' then ${ALTER} || format('alter column %s type %s', k.name, k.type) else '' end,
        ${ALTER} || 'drop column ' || k.name),
      ('default of column', k.name, case attgenerated when '' then expression end, alter || ' set default ' || expression, null, alter || ' drop default'),
      ('NOT NULL of column', k.name, case when attnotnull then 'not null' end,
        ${ALTER} || format('alter column %s set not null', k.name), null, ${ALTER} || format('alter column %s drop not null', k.name)),
      ('identity of column', k.name, case when not relispartition then nullif(attidentity::text, '') end,
        ${ALTER} || format('alter column %s set generated %s', k.name, case attidentity when 'a' then 'always' else 'by default' end), null,
        ${ALTER} || format('alter column %s drop identity', k.name)),
      ('statistics target of column', k.name, nullif(attstattarget, -1)::text, alter || ' set statistics ' || attstattarget, null, alter || ' set statistics -1'),
      ('storage of column', k.name, nullif(attstorage, typstorage)::text, alter || ' set storage ' || ${storageWord('attstorage')}, null, alter || ' set storage ' || ${storageWord('typstorage')}),
      ('compression of column', k.name, nullif(attcompression::text, ''),
        alter || ' set compression ' || case attcompression when 'l' then 'lz4' else 'pglz' end, null, alter || ' set compression default')
    ) facet
  where relkind in ('r', 'p', 'v')`;

function storageWord(column: string): string {
  return `case ${column} when 'p' then 'plain' when 'e' then 'external' when 'm' then 'main' else 'extended' end`;
}

const TABLES = `
  select o.classid, o.oid, facet.* from ${RELATIONS} left join pg_inherits i on inhrelid = c.oid and relispartition,
    lateral (select pg_get_expr(relpartbound, 0) as bounds, (select indexrelid from pg_index where indrelid = c.oid and indisreplident) as identifying) k,
    lateral (values
      ('order of columns', '', case when relkind in ('r', 'p') then
        array(select attname from pg_attribute where attrelid = c.oid and attnum > 0 and not attisdropped order by attnum)::text end, null, '', null),
      ('partition bounds', '', case when relkind <> 'i' and relkind <> 'I' then inhparent::regclass::text || ' ' || bounds end,
        format('alter table only %s attach partition %s %s', inhparent::regclass, target, bounds), '',
        format('alter table %s detach partition %s', inhparent::regclass, target)),
      ('row-level security', '', case when relrowsecurity then 'on' end, ${ALTER} || 'enable row level security', null, ${ALTER} || 'disable row level security'),
      ('forced row-level security', '', case when relforcerowsecurity then 'on' end, ${ALTER} || 'force row level security', null, ${ALTER} || 'no force row level security'),
      ('replica identity', '', case when relkind in ('r', 'p') then case relreplident when 'f' then 'full' when 'n' then 'nothing' end end,
        ${ALTER_ONLY} || 'replica identity ' || case relreplident when 'f' then 'full' else 'nothing' end, null, ${ALTER_ONLY} || 'replica identity default'),
      ('rows', '', case when relkind = 'm' and relispopulated then 'filled' end,
        'set local search_path = "$user", public; refresh materialized view ' || target, null, format('refresh materialized view %s with no data', target))
    ) facet
  union all
  select o.classid, o.oid, 'option', concat(prefix, option_name, ' of column ' || attname), option_value,
    alter || format('set (%s%I = %L)', prefix, option_name, option_value), null, alter || format('reset (%s%I)', prefix, option_name)
  from ${RELATIONS}, lateral (
      select c.reloptions as options, '' as prefix, null as attname
      union all select toast.reloptions, 'toast.', null from pg_class toast where toast.oid = c.reltoastrelid
      union all select attoptions, '', quote_ident(attname) from pg_attribute where attrelid = c.oid and not attisdropped and attoptions is not null) lists,
    concat(${ALTER}, 'alter column ' || attname || ' ') alter, pg_options_to_table(options)
  where relkind in ('r', 'p', 'v', 'm') and (attname is null or starts_with(option_name, 'n_distinct'))`;

const STATISTICS = `
  select o.classid, o.oid, 'statistics target', '', nullif(stxstattarget, -1)::text, ${ALTER} || 'set statistics ' || stxstattarget, null, ${ALTER} || 'set statistics -1'
  from objects o join pg_statistic_ext s on (s.tableoid, s.oid) = (o.classid, o.oid)`;

/** A constraint's index is no object of its own, so these belong to the constraint. */
const INDEXES = `
  select o.classid, o.oid, facet.* from objects o
    left join pg_constraint k on (k.tableoid, k.oid) = (o.classid, o.oid) and contype in ('p', 'u', 'x')
    join pg_index on indexrelid = coalesce(conindid, case o.type when 'index' then o.oid end)
    join pg_class x on x.oid = indexrelid left join pg_inherits on inhrelid = indexrelid,
    lateral (values
      ('parent index', '', inhparent::regclass::text, format('alter index %s attach partition %s', inhparent::regclass, indexrelid::regclass), '', ''),
      ('use as replica identity', '', case when indisreplident then 'on' end,
        format('alter table only %s replica identity using index %I', indrelid::regclass, relname), null,
        format('alter table only %s replica identity default', indrelid::regclass)),
      ('use for clustering', '', case when indisclustered then 'on' end, format('alter table %s cluster on %I', indrelid::regclass, relname), null,
        format('alter table %s set without cluster', indrelid::regclass))
    ) facet`;

/** A key is validated apart from being added, as that takes long and needs no lock that would hold up replication. */
const VALIDATIONS = `
  select o.classid, o.oid, 'validation', '', 'valid',
    format('alter %s validate constraint %I', case conrelid when 0 then 'domain ' || contypid::regtype::text else 'table ' || conrelid::regclass::text end, conname), null, ''
  from objects o join pg_constraint k on (k.tableoid, k.oid) = (o.classid, o.oid) where contype in ('f', 'c') and convalidated`;

const SEQUENCES = `
  select o.classid, o.oid, facet.* from objects o join pg_sequence on o.type = 'sequence' and seqrelid = o.oid,
    lateral (select format('as %s increment %s minvalue %s maxvalue %s start %s cache %s %s', seqtypid::regtype, seqincrement, seqmin, seqmax,
        seqstart, seqcache, case when seqcycle then 'cycle' else 'no cycle' end) as options,
      (select (pg_identify_object(refclassid, refobjid, refobjsubid)).identity from pg_depend d
       where (d.classid, d.objid, d.deptype) = (o.classid, o.oid, 'a') and refobjsubid > 0) as column) k,
    lateral (values
      ('options', '', options, ${ALTER} || options, null, ''),
      ('owning column', '', k.column, ${ALTER} || 'owned by ' || k.column, null, ${ALTER} || 'owned by none')
    ) facet`;

/** The statements for an enum's labels depend on those that it has, and are in `alter-labels.ts`. */
const TYPES = `
  select o.classid, o.oid, facet.* from objects o join pg_type t on (t.tableoid, t.oid) = (o.classid, o.oid),
    lateral (values
      ('labels', '', case typtype when 'e' then to_json(array(select enumlabel from pg_enum where enumtypid = t.oid order by enumsortorder))::text end, target, '', ''),
      ('default', '', pg_get_expr(typdefaultbin, 0), format('alter domain %s set default %s', target, pg_get_expr(typdefaultbin, 0)), null, format('alter domain %s drop default', target)),
      ('NOT NULL', '', case when typnotnull then 'not null' end, format('alter domain %s set not null', target), null, format('alter domain %s drop not null', target))
    ) facet`;

/** MAINTAIN came with Postgres 17, where an older server's GRANT ALL includes it. */
const GRANTS = `
  select classid, oid, 'privileges', concat('of ', grantee, ' on column ' || quote_ident(attname)), string_agg(distinct privilege || option, ', '),
    string_agg(distinct format('grant %s%s on %s to %s%s', privilege, columns, granted, grantee, option), '; '),
    format('revoke all%s on %s from %s cascade; ', columns, granted, grantee)
      || string_agg(distinct format('grant %s%s on %s to %s%s', privilege, columns, granted, grantee, option), '; '),
    format('revoke all%s on %s from %s cascade', columns, granted, grantee)
  from (
    select classid, o.oid, attname, privilege_type as privilege, case when is_grantable then ' with grant option' else '' end as option,
      case grantee when 0 then 'public' else grantee::regrole::text end as grantee, coalesce(' (' || quote_ident(attname) || ')', '') as columns,
      case when classid = 'pg_proc'::regclass then 'routine' when type in ('sequence', 'type', 'schema', 'language', 'foreign-data wrapper') then word
        when type = 'server' then 'foreign server' else 'table' end || ' ' || target as granted
    from objects o, lateral (select null::name as attname, acl union all
        select attname, attacl from pg_attribute where o.classid = 'pg_class'::regclass and attrelid = o.oid and not attisdropped and attacl is not null) lists,
      aclexplode(lists.acl)
    where grantee <> owner and privilege_type <> 'MAINTAIN'
  ) grants group by classid, oid, attname, grantee, columns, granted`;

const OWNERS = `
  select classid, oid, 'owner', '', owner::regrole::text, ${ALTER} || 'owner to ' || owner::regrole::text, null, '' from objects`;

/** An extension's comment comes with its version. */
const COMMENTS = `
  select o.classid, o.oid, 'comment', coalesce('on column ' || quote_ident(attname), ''), description,
    format('comment on %s is %L', subject, description), null, format('comment on %s is null', subject)
  from objects o join pg_description on (classoid, objoid) = (o.classid, o.oid)
    left join pg_attribute on objsubid > 0 and (attrelid, attnum) = (objoid, objsubid),
    lateral (select coalesce('column ' || target || '.' || quote_ident(attname), word || ' ' || target) as subject) k
  where type <> 'extension'`;

/** In the order in which they are best made. An empty statement means that there is none. */
export const FACETS_SQL = [
  COLUMNS,
  TABLES,
  SEQUENCES,
  TYPES,
  INDEXES,
  STATISTICS,
  VALIDATIONS,
  OWNERS,
  GRANTS,
  COMMENTS,
].join(' union all ');
