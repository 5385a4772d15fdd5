// Hashes rows inside Postgres, for the source and for a Postgres destination. `contract/comparing.ts` defines the hashes.
import { rangeCondition, type KeyOrder, type KeyRange, type RangeDialect } from '@/lib/model/tables/key-range';
import { keyColumns, type ColumnShape, type TableShape } from '@/lib/model/tables/table-shape';
import { quoteLiteral } from '../identifiers';

/** Sums are taken modulo this, so that each fits eight bytes. A sum, since rows come in any order and may repeat. */
export const HASH_MODULUS = 1n << 60n;

export interface BucketSums {
  rows: number;
  /** Of each bucket's hashes, by its number. Zero for an empty one. */
  sums: BigInt64Array;
}

export interface Buckets {
  count: number;
  numbers: number[];
}

export interface HashedRow {
  identity: bigint;
  hash: bigint;
  /** The key for people to read, as in `(7,"a b")`, cut to 200 characters. Without a key it is the whole row. */
  label: string;
}

export interface RowHashes {
  sums(range: KeyRange, bucketCount: number): Promise<BucketSums>;
  /** The rows of the range that are in these buckets, in any order. */
  list(range: KeyRange, buckets: Buckets): Promise<HashedRow[]>;
}

/** How to read one table in SQL. */
export interface HashedTableSql {
  shape: TableShape;
  /** What follows FROM. */
  from: string;
  /** Leaves out the rows that do not count. */
  filter: string | null;
  /** SQL for a column's value, of the type that it has on the source. */
  valueOf: (column: ColumnShape) => string;
  /** SQL for the text that is hashed. */
  textOf: (columns: ColumnShape[]) => string;
}

const ORDERED_BY_VALUE = /^(smallint|integer|bigint|numeric|uuid|date|timestamp)[^[]*$/;

/** The order that any two Postgres servers agree on. */
export function keyOrderOf({ type }: ColumnShape): KeyOrder {
  return type.kind === 'builtin' && ORDERED_BY_VALUE.test(type.sql) ? 'value' : 'text';
}

export const rowText = (values: string[]): string => `row(${values.join(', ')})::text`;

const hashOf = (text: string): string => `('x' || left(md5(convert_to(${text}, 'UTF8')), 15))::bit(60)::int8`;

const identityColumns = (shape: TableShape): ColumnShape[] =>
  shape.key.length > 0 ? keyColumns(shape) : shape.columns;

export const identitySql = ({ shape, textOf }: HashedTableSql): string => hashOf(textOf(identityColumns(shape)));

export const hashSql = ({ shape, textOf }: HashedTableSql): string => hashOf(textOf(shape.columns));

export function rangeDialect({ shape, valueOf }: HashedTableSql): RangeDialect {
  return {
    column({ attnum, order }) {
      const value = shape.columns.filter((column) => column.attnum === attnum).map(valueOf)[0] ?? 'null';
      // Unlike a cast to text, `format` prints a value as the stream does: t, not true.
      return order === 'value' ? value : `convert_to(format('%s', ${value}), 'UTF8')`;
    },
    literal: ({ order }, value) =>
      order === 'value' ? quoteLiteral(value) : `decode('${Buffer.from(value).toString('hex')}', 'hex')`,
  };
}

/** The FROM and WHERE clauses for the rows of a range, or for those of them that are in some buckets. */
export function rowsSql(table: HashedTableSql, range: KeyRange, buckets?: Buckets): string {
  const conditions = [table.filter ?? 'true', rangeCondition(range, rangeDialect(table))];
  if (buckets)
    conditions.push(`${identitySql(table)} % ${buckets.count} = any ('{${buckets.numbers.join()}}'::int8[])`);
  return `from ${table.from} where (${conditions.join(') and (')})`;
}

/** So that equal rows cost a few bytes a bucket, the sums come as one string, not as a row each. */
function sumsSql(table: HashedTableSql, range: KeyRange, bucketCount: number): string {
  return `select coalesce(sum(rows), 0)::float8 as rows,
            encode(string_agg(int8send(coalesce(sum % ${HASH_MODULUS}, 0)::int8), '' order by bucket), 'base64') as sums
          from (select bucket, sum(rows) as rows, sum(hash) as sum from (
                  select ${identitySql(table)} % ${bucketCount} as bucket, 1 as rows, ${hashSql(table)} as hash ${rowsSql(table, range)}
                  union all select generate_series(0, ${bucketCount - 1}), 0, 0) hashed group by bucket) summed`;
}

export function rowHashes(table: HashedTableSql, query: <Row>(sql: string) => Promise<Row[]>): RowHashes {
  return {
    async sums(range, bucketCount) {
      const [found] = await query<{ rows: number; sums: string }>(sumsSql(table, range, bucketCount));
      const bytes = Buffer.from(found?.sums ?? '', 'base64');
      const sums = BigInt64Array.from({ length: bucketCount }, (_, bucket) => bytes.readBigInt64BE(8 * bucket));
      return { rows: found?.rows ?? 0, sums };
    },
    async list(range, buckets) {
      const rows = await query<{ identity: string; hash: string; label: string }>(
        `select ${identitySql(table)}::text as identity, ${hashSql(table)}::text as hash,
           left(${rowText(identityColumns(table.shape).map(table.valueOf))}, 200) as label ${rowsSql(table, range, buckets)}`,
      );
      return rows.map(({ identity, hash, label }) => ({ identity: BigInt(identity), hash: BigInt(hash), label }));
    },
  };
}
