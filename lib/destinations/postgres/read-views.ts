// Finds the views that stand on a table's columns, and writes down all that it takes to make them again.
import type pg from 'pg';
import type { TableName } from '@/lib/model/tables/table-name';

export interface DependentView extends TableName {
  oid: number;
  kind: 'view' | 'materialized view';
  /** Its qualified name, quoted where it has to be. */
  sql: string;
  /** Quoted likewise. */
  owner: string;
  /** The relations that its query names. */
  reads: number[];
}

// A view also depends on a relation whose row type it uses. That stops a change of the table's column only where the
// rows are stored, which is in a materialized view.
const DEPENDENTS_SQL = `
  with recursive tables (oid) as (select $1::oid union select inhrelid from pg_inherits join tables on inhparent = oid),
  found (oid) as (
    select ev_class from pg_attribute a
    join pg_depend d on refclassid = 'pg_class'::regclass and refobjid = attrelid and refobjsubid = attnum
    join pg_rewrite r on classid = 'pg_rewrite'::regclass and r.oid = objid
    where attrelid in (select oid from tables) and attname = any ($2::name[])
    union
    select objid from pg_class t join pg_type y on y.oid = t.reltype
    join pg_depend on refclassid = 'pg_type'::regclass and refobjid in (y.oid, y.typarray) and classid = 'pg_class'::regclass
    join pg_class user_of_rows on user_of_rows.oid = objid and user_of_rows.relkind = 'm'
    where t.oid = $1 and $3
    union
    select ev_class from found join pg_class c using (oid) join pg_type y on y.oid = c.reltype
    join pg_depend on (refclassid = 'pg_class'::regclass and refobjid = c.oid)
      or (refclassid = 'pg_type'::regclass and refobjid in (y.oid, y.typarray))
    join pg_rewrite r on classid = 'pg_rewrite'::regclass and r.oid = objid
    where c.relkind in ('v', 'm')
  )
  select c.oid, nspname as schema, relname as name, c.oid::regclass::text as sql, relowner::regrole::text as owner,
    case relkind when 'm' then 'materialized view' else 'view' end as kind,
    array(
      select coalesce(nullif(y.typrelid, 0), element.typrelid, refobjid) from pg_rewrite r
      join pg_depend on classid = 'pg_rewrite'::regclass and objid = r.oid and refclassid in ('pg_class'::regclass, 'pg_type'::regclass)
      left join pg_type y on refclassid = 'pg_type'::regclass and y.oid = refobjid left join pg_type element on element.oid = y.typelem
      where ev_class = c.oid and rulename = '_RETURN') as reads
  from found join pg_class c using (oid) join pg_namespace n on n.oid = relnamespace
  where relkind in ('v', 'm') order by c.oid`;

/** The views that keep these columns from being retyped or dropped, each after those that it is built on. */
export async function findDependentViews(
  client: pg.Client,
  tableOid: number,
  columns: string[],
  change: 'retype' | 'drop',
): Promise<DependentView[]> {
  if (columns.length === 0) return [];
  const { rows } = await client.query<DependentView>(DEPENDENTS_SQL, [tableOid, columns, change === 'retype']);
  const unplaced = new Map(rows.map((view) => [view.oid, view]));
  const place = (oid: number): DependentView[] => {
    const view = unplaced.get(oid);
    unplaced.delete(oid);
    return view ? [...view.reads.flatMap(place), view] : [];
  };
  return rows.flatMap(({ oid }) => place(oid));
}

export interface SavedView extends DependentView {
  /** Makes it, with no rows and for the present role. */
  create: string;
  isPopulated: boolean;
  /** In their order, in which nobody passes a right on before having it. The owner's own are among them. */
  grants: { grantor: string | null; sql: string }[];
  /** Drop its rules, which may name a view that is built on it. */
  detach: string[];
  /** Give it everything else, once all the views are there and have their owners. */
  attach: string[];
  /** What an administrator has to run before the present role can make it for its owner. */
  lackingRights: string[];
  /** The owner is no less trusted than the present role. */
  isOwnerTrusted: boolean;
}

const optionList = (options: string, prefix = ''): string =>
  `(select string_agg(format('${prefix}%I = %L', option_name, option_value), ', ') from pg_options_to_table(${options}))`;

const grantsOf = (acl: string, column: string): string => `
  select case when grantor <> c.relowner then pg_get_userbyid(grantor) end as grantor, place,
    format('grant %s %s on %s to %s %s', privilege_type, ${column}, v.sql, case grantee when 0 then 'public' else grantee::regrole::text end,
      case when is_grantable then 'with grant option' end) as sql
  from aclexplode(${acl}) with ordinality item (grantor, grantee, privilege_type, is_grantable, place)`;

const commentOn = (what: string, text: string): string =>
  `'comment on ' || ${what} || ' is ' || quote_literal(${text})`;

// Joining texts with || gives NULL where one is NULL, so a statement is left out where there is nothing to set.
const SAVE_SQL = `
  select relispopulated as "isPopulated", pg_has_role(c.relowner, current_user, 'usage') as "isOwnerTrusted",
    concat_ws(' ', 'create', v.kind, v.sql, (select 'using ' || quote_ident(amname) from pg_am where oid = c.relam),
      'with (' || nullif(concat_ws(', ', ${optionList('c.reloptions')},
        ${optionList('(select reloptions from pg_class where oid = c.reltoastrelid)', 'toast.')}), '') || ')',
      (select 'tablespace ' || quote_ident(spcname) from pg_tablespace where oid = c.reltablespace),
      'as', rtrim(pg_get_viewdef(c.oid), ';'), case relkind when 'm' then 'with no data' end) as create,
    to_json(array(
      select json_build_object('grantor', grantor, 'sql', sql) from (
        select 0 as attnum, * from (${grantsOf(`coalesce(c.relacl, acldefault('r', c.relowner))`, `''`)}) whole
        union all select attnum, part.* from pg_attribute, lateral (${grantsOf('attacl', `format('(%I)', attname)`)}) part where attrelid = c.oid
      ) granted order by attnum, place)) as grants,
    array(select format('drop rule %I on %s', rulename, v.sql) from pg_rewrite where ev_class = c.oid and rulename <> '_RETURN') as detach,
    array_remove(array[${commentOn(`v.kind || ' ' || v.sql`, `obj_description(c.oid, 'pg_class')`)}]
      || array(
        select unnest(array[
          ${commentOn(`format('column %s.%I', v.sql, attname)`, 'col_description(c.oid, attnum)')},
          altering || 'set default ' || (select pg_get_expr(adbin, adrelid) from pg_attrdef where adrelid = c.oid and adnum = attnum),
          altering || 'set statistics ' || nullif(attstattarget, -1)])
        from pg_attribute, format('alter %s %s alter column %I ', v.kind, v.sql, attname) altering where attrelid = c.oid and attnum > 0)
      || array(
        select format('security label for %I on %s is %L', provider, coalesce('column ' || v.sql || '.' || quote_ident(attname), v.kind || ' ' || v.sql), label)
        from pg_seclabel left join pg_attribute on attrelid = objoid and attnum = objsubid where classoid = 'pg_class'::regclass and objoid = c.oid)
      || array(
        select unnest(array[pg_get_triggerdef(oid), ${commentOn(`format('trigger %I on %s', tgname, v.sql)`, `obj_description(oid, 'pg_trigger')`)}])
        from pg_trigger where tgrelid = c.oid)
      || array(
        select unnest(array[pg_get_ruledef(oid), ${commentOn(`format('rule %I on %s', rulename, v.sql)`, `obj_description(oid, 'pg_rewrite')`)}])
        from pg_rewrite where ev_class = c.oid and rulename <> '_RETURN')
      || array(
        select unnest(array[pg_get_indexdef(i.oid), ${commentOn(`'index ' || i.oid::regclass`, `obj_description(i.oid, 'pg_class')`)},
          (select format('alter index %s set tablespace %I', i.oid::regclass, spcname) from pg_tablespace where oid = i.reltablespace),
          case when indisclustered then format('alter materialized view %s cluster on %I', v.sql, i.relname) end])
        from pg_index join pg_class i on i.oid = indexrelid where indrelid = c.oid and indisvalid)
      || array(
        select unnest(array[pg_get_statisticsobjdef(oid), format('alter %s owner to %s', named, stxowner::regrole),
          ${commentOn('named', `obj_description(oid, 'pg_statistic_ext')`)}])
        from pg_statistic_ext, format('statistics %s.%I', stxnamespace::regnamespace, stxname) named where stxrelid = c.oid), null) as attach,
    array_remove(array[
      -- Membership of a superuser's role is too much to ask for, so such a view is handed over instead.
      case when not pg_has_role(c.relowner, 'usage') then
        case when owner.rolsuper then format('alter %s %s owner to %I;', v.kind, v.sql, current_user)
        else format('grant %I to %I;', owner.rolname, current_user) end end,
      case when not (has_schema_privilege(c.relnamespace, 'create') and has_schema_privilege(c.relnamespace, 'usage'))
        then format('grant usage, create on schema %s to %I;', c.relnamespace::regnamespace, current_user) end,
      case when not (has_schema_privilege(c.relowner, c.relnamespace, 'create') or current_setting('is_superuser')::bool)
        and owner.rolname <> current_user then format('grant create on schema %s to %I;', c.relnamespace::regnamespace, owner.rolname) end
    ], null) as "lackingRights"
  from (select $2::text as kind, $3::text as sql) v, pg_class c join pg_roles owner on owner.oid = c.relowner where c.oid = $1`;

/** Undefined if it has been dropped meanwhile. */
export async function saveView(client: pg.Client, view: DependentView): Promise<SavedView | undefined> {
  const { rows } = await client.query<Omit<SavedView, keyof DependentView>>(SAVE_SQL, [view.oid, view.kind, view.sql]);
  return rows[0] && { ...view, ...rows[0] };
}

/**
 * The types that have a domain with a check somewhere inside. Reading a constant of one runs that check, which is the
 * only way in which merely defining a view runs anybody's SQL.
 */
export async function readCheckedTypes(client: pg.Client): Promise<string[]> {
  const { rows } = await client.query<{ sql: string }>(
    `with recursive checked (oid, is_inside) as (
       select contypid, false from pg_constraint where contypid >= 16384 and contype = 'c'
       union
       select y.oid, is_inside or y.typtype <> 'd' from checked
       join pg_depend on refclassid = 'pg_type'::regclass and refobjid = checked.oid and classid in ('pg_type'::regclass, 'pg_class'::regclass)
       join pg_type y on y.oid = case classid when 'pg_type'::regclass then objid else (select reltype from pg_class where oid = objid) end
     ) select format_type(oid, null) as sql from checked where is_inside`,
  );
  return rows.map(({ sql }) => sql);
}
