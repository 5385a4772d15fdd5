const HAS_FILTERS_AND_SCHEMAS = 150000;
const PUBLISHES_GENERATED_COLUMNS = 180000;

/** The usable unique index of relation `rel`: its replica identity's, or else its primary key's. */
const uniqueIndex = (rel: string): string => `
  select i.*, i.indisreplident and ${rel}.relreplident = 'i' or i.indisprimary and ${rel}.relreplident = 'd' as is_identity
  from pg_index i
  where i.indrelid = ${rel}.oid and i.indimmediate and (i.indisprimary or i.indisreplident and ${rel}.relreplident = 'i')
  order by is_identity desc limit 1`;

const identityFacts = (rel: string, index: string): string => `json_build_object(
  'full', ${rel}.relreplident = 'f',
  'uniqueIsIdentity', coalesce(${index}.is_identity, false),
  'uniqueColumns', array(
    select a.attname from unnest(${index}.indkey::int2[]) with ordinality k (attnum, place)
    join pg_attribute a on a.attrelid = ${rel}.oid and a.attnum = k.attnum
    where k.place <= ${index}.indnkeyatts order by k.place))`;

// A bound means the same elsewhere only over plain built-in columns, and for a range only where no collation is involved.
const PORTABLE_PARTITIONING = `(
  select p.partstrat <> 'h' and p.partexprs is null and bool_and(
    a.atttypid < 10000 and (a.attcollation = 0 or p.partstrat = 'l' and a.attcollation = 100)
    and a.attgenerated = '' and (t.attnums is null or exists (
      select from pg_attribute own where own.attrelid = c.oid and own.attname = a.attname and own.attnum = any (t.attnums))))
  from pg_partitioned_table p left join pg_attribute a on a.attrelid = p.partrelid and a.attnum = any (p.partattrs::int2[])
  where p.partrelid = i.inhparent group by p.partstrat, p.partexprs is null)`;

// ATTACH PARTITION rewrites every column's catalog row, so one still as old as the table's row type rules it out, even
// for a table that was created, filled and attached in a single transaction.
const CREATED_AS_PARTITION = `exists (
  select from pg_class r join pg_type y on y.oid = r.reltype join pg_attribute a on a.attrelid = r.oid and a.attnum > 0
  where r.oid = i.inhrelid and y.xmin = i.xmin and a.xmin = y.xmin and a.cmin = y.cmin and not a.attislocal)`;

const LEAVES = `
  with recursive below (oid, attachment, born_empty, portable) as (
    select c.oid, '', true, not c.relispartition
    union all
    select i.inhrelid, below.attachment || ' ' || i.xmin::text,
           below.born_empty and ${CREATED_AS_PARTITION},
           below.portable and coalesce(${PORTABLE_PARTITIONING}, false)
    from below join pg_inherits i on i.inhparent = below.oid and not i.inhdetachpending
    where c.relkind = 'p'
  )
  select array_agg(leaf.oid) as oids, json_agg(json_build_object(
    'oid', leaf.oid::int8, 'fileNode', leaf.relfilenode::int8, 'attachment', below.attachment,
    'bornEmpty', below.born_empty and leaf.relfilenode = leaf.oid,
    'bounds', case when below.portable then pg_get_partition_constraintdef(leaf.oid) end,
    'identity', ${identityFacts('leaf', 'leaf_index')}) order by leaf.oid) as facts
  from below join pg_class leaf on leaf.oid = below.oid and leaf.relkind <> 'p'
  left join lateral (${uniqueIndex('leaf')}) leaf_index on true
  where c.relkind = 'p'`;

const membership = (version: number): string => `
  with recursive above (oid, attachment) as (
    select c.oid, ''
    union all
    select i.inhparent, i.xmin::text from above join pg_inherits i on i.inhrelid = above.oid where c.relispartition
  ), listed (entry) as (
    select 'table ' || r.oid from above join pg_publication_rel r on r.prrelid = above.oid and r.prpubid = $2
    ${
      version < HAS_FILTERS_AND_SCHEMAS
        ? ''
        : `union all
    select format('schema %s %s', s.oid, d.xmin) from above
    join pg_depend d on d.classid = 'pg_class'::regclass and d.objid = above.oid and d.refclassid = 'pg_namespace'::regclass
    join pg_publication_namespace s on s.pnnspid = d.refobjid and s.pnpubid = $2`
    }
  )
  select string_agg(entry, ', ' order by entry) from (
    select entry from listed
    union all select 'attached ' || attachment from above where attachment <> '' and exists (select from listed)
  ) entries`;

/**
 * One row for each table of publication $1, whose OID is $2, optionally only those in $3. It reads the catalogs
 * themselves wherever it can, so that under an exported snapshot it sees them as that snapshot does.
 */
export function publishedTablesSql(version: number): string {
  const rules =
    version < HAS_FILTERS_AND_SCHEMAS
      ? 'null::int2[] as attnums, null::pg_node_tree as qual'
      : 'attrs::int2[] as attnums, qual';
  const sendsGenerated = version < PUBLISHES_GENERATED_COLUMNS ? 'false' : 't.attnums is not null';
  return `
    select c.oid, n.nspname as schema, c.relname as name, c.relnatts as "lastAttnum", c.relfilenode as "fileNode",
      case when not exists (select from pg_publication_rel r where r.prrelid = c.oid and r.prpubid = $2)
        then nullif(c.reltoastrelid, 0) end as "toastOid",
      case when t.qual is not null then pg_get_expr(t.qual, c.oid) end as "rowFilter",
      coalesce((${membership(version)}), '') as membership,
      ${identityFacts('c', 'own_index')} as identity,
      (select k.oid from pg_constraint k
       where k.conrelid = c.oid and k.conindid = own_index.indexrelid and k.contype in ('p', 'u')) as "keyConstraint",
      case when c.relkind = 'p' then coalesce(leaves.facts, '[]') end as leaves,
      (select coalesce(json_agg(json_build_object(
          'attnum', a.attnum, 'name', a.attname, 'typeOid', a.atttypid::int8, 'typeModifier', a.atttypmod,
          'version', a.xmin::text, 'generated', a.attgenerated <> '',
          'defaultOid', (select d.oid::int8 from pg_attrdef d where a.atthasdef and d.adrelid = c.oid and d.adnum = a.attnum),
          'missingValue', case when c.relkind = 'p' then (
              select max(array_to_string(l.attmissingval, '')) from pg_attribute l
              where l.attrelid = any (leaves.oids) and l.attname = a.attname and l.atthasmissing)
            when a.atthasmissing then array_to_string(a.attmissingval, '') end
        ) order by a.attnum), '[]')
       from pg_attribute a
       where a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped and (a.attgenerated = '' or ${sendsGenerated})
         and (t.attnums is null or a.attnum = any (t.attnums))) as columns
    from (
      select distinct on (relid) relid, ${rules} from pg_get_publication_tables($1::text)
      where $3::oid[] is null or relid = any ($3)
    ) t
    join pg_class c on c.oid = t.relid
    join pg_namespace n on n.oid = c.relnamespace
    left join lateral (${uniqueIndex('c')}) own_index on true
    left join lateral (${LEAVES}) leaves on true
    order by n.nspname, c.relname`;
}
