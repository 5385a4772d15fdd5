const HAS_FILTERS_AND_SCHEMAS = 150000;

/**
 * The tables of publication $1 as `relid`, with each one's column list and row filter. It follows the rules of
 * `pg_get_publication_tables`, which cannot be used: that ignores the snapshot, and from Postgres 16 it locks every
 * table, so one long ALTER would hide all the others.
 */
export function publicationMembersSql(version: number): string {
  const isModern = version >= HAS_FILTERS_AND_SCHEMAS;
  const inListedSchema = isModern
    ? 'c.relnamespace in (select pnnspid from pg_publication_namespace where pnpubid = $1)'
    : 'false';
  return `
    with recursive publication as (select puballtables, pubviaroot from pg_publication where oid = $1),
    wholesale as (
      select c.oid from pg_class c, publication
      where c.oid >= 16384 and c.relkind in ('r', 'p') and c.relpersistence = 'p' and (puballtables or ${inListedSchema})
    ),
    covered (oid, by_ancestor) as (
      (select oid, false from wholesale union select prrelid, false from pg_publication_rel where prpubid = $1)
      union
      select i.inhrelid, true from covered
      join pg_class parent on parent.oid = covered.oid and parent.relkind = 'p'
      join pg_inherits i on i.inhparent = parent.oid and not i.inhdetachpending
    )
    select c.oid as relid, ${isModern ? 'r.prattrs::int2[]' : 'null::int2[]'} as attnums,
           ${isModern ? 'r.prqual' : 'null::pg_node_tree'} as qual
    from (select oid, bool_or(by_ancestor) as by_ancestor from covered group by oid) member
    cross join publication
    join pg_class c on c.oid = member.oid
    left join pg_publication_rel r on r.prpubid = $1 and r.prrelid = c.oid and not ${inListedSchema}
    where case when pubviaroot then not by_ancestor else c.relkind <> 'p' end
      and (c.relpersistence = 'p' and c.relkind <> 'f' or not puballtables)`;
}

/** The catalog rows through which table `c` is in publication $1. Leaving and coming back gives it new ones. */
export function membershipSql(version: number): string {
  const bySchema = `
    union all
    select format('schema %s %s', s.oid, d.xmin) from above
    join pg_depend d on d.classid = 'pg_class'::regclass and d.objid = above.oid and d.refclassid = 'pg_namespace'::regclass
    join pg_publication_namespace s on s.pnnspid = d.refobjid and s.pnpubid = $1`;
  return `
    with recursive above (oid, attachment) as (
      select c.oid, ''
      union all
      select i.inhparent, i.xmin::text from above join pg_inherits i on i.inhrelid = above.oid where c.relispartition
    ), listed (entry) as (
      select 'table ' || r.oid from above join pg_publication_rel r on r.prrelid = above.oid and r.prpubid = $1
      ${version >= HAS_FILTERS_AND_SCHEMAS ? bySchema : ''}
    )
    select string_agg(entry, ', ' order by entry) from (
      select entry from listed
      union all select 'attached ' || attachment from above where attachment <> '' and exists (select from listed)
    ) entries`;
}
