import type pg from 'pg';
import type { LabelLayout } from '@/lib/model/tables/table-shape';

interface TypeNode {
  oid: number;
  /** As in `pg_type.typtype`, where an array is a base type. */
  kind: string;
  /** A composite's fields in order, or else the one type that it is made from, if any. */
  innerOids: number[];
  labels: string[];
}

const INNER_OIDS = `array(
  select oid from (
    select t.typbasetype, 0 union all select t.typelem, 0
    union all select rngsubtype, 0 from pg_range where t.oid in (rngtypid, rngmultitypid)
    union all select atttypid, attnum from pg_attribute where attrelid = t.typrelid and attnum > 0
  ) inner_type (oid, place) where oid <> 0 order by place)`;

const NODES_SQL = `
  with recursive reached (oid) as (
    select unnest($1::oid[])
    union
    select unnest(${INNER_OIDS}) from reached join pg_type t using (oid)
  )
  select t.oid, t.typtype as kind, ${INNER_OIDS} as "innerOids",
    array(select enumlabel::text from pg_enum where enumtypid = t.oid order by oid) as labels
  from reached join pg_type t using (oid)`;

function layoutOf(oid: number, nodes: Map<number, TypeNode>): LabelLayout | null {
  const { kind, innerOids = [], labels = [] } = nodes.get(oid) ?? {};
  if (kind === 'e') return { kind: 'enum', labels };
  const fields = innerOids.map((inner) => layoutOf(inner, nodes));
  const of = fields.find((field) => field !== null);
  if (!of) return null;
  if (kind === 'c') return { kind: 'composite', fields };
  return kind === 'd' ? of : { kind: kind === 'b' ? 'array' : 'range', of };
}

/** For each of these types that has an enum somewhere inside, where its labels stand. */
export async function readLabelLayouts(
  client: pg.Client,
  typeOids: number[],
): Promise<Map<number, LabelLayout | null>> {
  if (typeOids.length === 0) return new Map();
  const { rows } = await client.query<TypeNode>(NODES_SQL, [typeOids]);
  const nodes = new Map(rows.map((node) => [node.oid, node]));
  return new Map(typeOids.map((oid) => [oid, layoutOf(oid, nodes)]));
}
