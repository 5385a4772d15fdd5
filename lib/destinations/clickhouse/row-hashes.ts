// Hashes rows inside ClickHouse. `contract/comparing.ts` defines the hashes.
import type { HashedTable } from '@/lib/engine/contract/comparing';
import { CopyNeeded } from '@/lib/engine/contract/errors';
import { rangeCondition, type KeyOrder, type KeyRange } from '@/lib/model/tables/key-range';
import { keyColumns, type ColumnShape, type TableShape } from '@/lib/model/tables/table-shape';
import { HASH_MODULUS } from '@/lib/postgres/replication/row-hashes';
import type { Connection } from './connection';
import { DELETED, identityFields, isLive, ROW_DIGEST, VERSION, type ColumnLayout, type Layout } from './layout';
import { RowEncoder } from './row-encoder';
import { storedColumn, textInClickhouse, textInPostgres } from './row-text';
import { quoteName, quoteText } from './sql';
import { digestSql, fieldNames } from './table-sql';
import { ALL_YEARS } from './value-types';

const LABEL_LENGTH = 200;
/** ClickHouse limits the size of a query's text. */
const IDENTITIES_PER_QUERY = 200_000;
const ORDERED_BY_VALUE = /^(u?int\d+|decimal .*|date|timestamp|uuid)$/;

/** A table of versions, with the layout that it has and the shape of the source's table that it holds. */
export interface StoredTable {
  connection: Connection;
  layout: Layout;
  shape: TableShape;
}

/** The others are stored as Postgres's text, or as booleans or bytes, which sort as their text does. */
const keyOrderOf = ({ type }: ColumnLayout): KeyOrder => (ORDERED_BY_VALUE.test(type) ? 'value' : 'text');

/** `halfMD5` reads the first 16 hex digits as a number. */
const hashOf = (text: string): string => `bitShiftRight(halfMD5(${text}), 4)`;

/** ClickHouse reads a long list many times faster from a string than from as many literals. */
const arraySql = (numbers: (number | bigint)[]): string => `CAST('[${numbers.join()}]' AS Array(UInt64))`;

const identityColumns = (shape: TableShape): ColumnShape[] =>
  shape.key.length > 0 ? keyColumns(shape) : shape.columns;

function hashSql({ layout, shape }: StoredTable): string {
  const text = textInClickhouse(layout, shape.columns);
  if (layout.key.length > 0) return hashOf(text);
  // With no key, a delete finds its row by the stored digest. A row that was inserted or changed by hand has a wrong one
  // and could never be deleted, so it must not pass for a row of the source's, even where its values are right.
  return hashOf(`concat(${text}, if(${digestSql(layout)} = ${ROW_DIGEST.name}, '', '!'))`);
}

function identitySql(table: StoredTable): string {
  const { layout, shape } = table;
  return layout.key.length > 0 ? hashOf(textInClickhouse(layout, keyColumns(shape))) : hashSql(table);
}

/** What follows the table's name, and FINAL, to read only the range. It names only columns of the sorting key. */
function rangeClause({ layout }: StoredTable, range: KeyRange): string {
  if (!range.after && !range.upTo) return '';
  const encoder = new RowEncoder(layout, ALL_YEARS);
  // ClickHouse sorts UUIDs by their second half first. Their text has Postgres's order, at the price of the index.
  return `prewhere ${rangeCondition(range, {
    column({ attnum, order }) {
      const column = storedColumn(layout, attnum);
      if (order !== keyOrderOf(column)) throw new CopyNeeded('Its key has another order at the destination.');
      return column.type === 'uuid' ? `toString(${quoteName(column.name)})` : quoteName(column.name);
    },
    literal({ attnum }, value) {
      const column = storedColumn(layout, attnum);
      return column.type === 'uuid' ? quoteText(value) : encoder.literals(column, value).join();
    },
  })}`;
}

/** What follows FROM to select the live rows of a range. */
function rowsSql(table: StoredTable, name: string, range: KeyRange): string {
  return `${table.connection.table(name)} final ${rangeClause(table, range)} where ${DELETED.name} = 0 and ${isLive(table.layout)}`;
}

function labelSql({ name, type, isList }: ColumnLayout): string {
  const value = quoteName(name);
  const text = type === 'bytes' && !isList ? `concat('\\\\x', lower(hex(${value})))` : `toString(${value})`;
  return `leftUTF8(toValidUTF8(${text}), ${LABEL_LENGTH})`;
}

/** In the manner of Postgres. */
function printLabel(values: (string | null)[]): string {
  const print = (value: string): string =>
    /^[^\s"\\(),]+$/.test(value) ? value : `"${value.replace(/["\\]/g, '$&$&')}"`;
  const label = `(${values.map((value) => (value === null ? '' : print(value))).join(',')})`;
  return Array.from(label).slice(0, LABEL_LENGTH).join('');
}

/** Runs the query that `sqlFor` gives for the name of the table that has the rows. */
export type ReadTable = <Row>(sqlFor: (name: string) => string) => Promise<Row[]>;

/** `noteVersion` is told the highest version in each range that is summed, those of deleted rows included. */
export function hashedTable(table: StoredTable, read: ReadTable, noteVersion: (version: bigint) => void): HashedTable {
  const { connection, layout, shape } = table;
  return {
    textOnSource: (columns) => textInPostgres(layout, columns),
    keyOrder: ({ attnum }) => keyOrderOf(storedColumn(layout, attnum)),

    async sums(range, bucketCount) {
      // A sum wraps around at 2^64, which the modulus divides.
      const [found] = await read<{ rows: string; sums: [bucket: string, sum: string][]; version: string }>(
        (name) =>
          `select sum(_tailrace_rows) as rows, groupArray((toString(_tailrace_bucket), toString(_tailrace_sum))) as sums,
             toString((select max(${VERSION.name}) from ${connection.table(name)} ${rangeClause(table, range)})) as version
           from (select ${identitySql(table)} % ${bucketCount} as _tailrace_bucket, count() as _tailrace_rows,
                   sum(${hashSql(table)}) as _tailrace_sum
                 from ${rowsSql(table, name, range)} group by _tailrace_bucket)`,
      );
      noteVersion(BigInt(found?.version ?? 0));
      const sums = new BigInt64Array(bucketCount);
      for (const [bucket, sum] of found?.sums ?? []) sums[Number(bucket)] = BigInt(sum) % HASH_MODULUS;
      return { rows: Number(found?.rows ?? 0), sums };
    },

    async list(range, { count, numbers }) {
      if (numbers.length === 0) return [];
      const labels = identityColumns(shape).map(({ attnum }) => labelSql(storedColumn(layout, attnum)));
      const rows = await read<{ _tailrace_identity: string; _tailrace_hash: string; _tailrace_label: string[] }>(
        (name) =>
          `select ${identitySql(table)} as _tailrace_identity, ${hashSql(table)} as _tailrace_hash, [${labels.join(', ')}] as _tailrace_label
           from ${rowsSql(table, name, range)} and _tailrace_identity % ${count} in (select arrayJoin(${arraySql(numbers)}))`,
      );
      return rows.map((row) => ({
        identity: BigInt(row._tailrace_identity),
        hash: BigInt(row._tailrace_hash),
        label: printLabel(row._tailrace_label),
      }));
    },
  };
}

interface Removal {
  /** The table that has the rows. */
  name: string;
  /** The transaction's spill table. Rows that have a version there are no longer those that were compared. */
  spill: string;
  range: KeyRange;
  counts: Map<bigint, number>;
  /** For the markers' versions. */
  number: bigint;
}

/** Adds a marker of deletion to the spill table for as many rows of each identity as `counts` says. */
export async function markRemoved(table: StoredTable, { name, spill, range, counts, number }: Removal): Promise<void> {
  const { connection, layout } = table;
  const fields = fieldNames(identityFields(layout));
  const wanted = [...counts];
  for (let start = 0; start < wanted.length; start += IDENTITIES_PER_QUERY) {
    const some = wanted.slice(start, start + IDENTITIES_PER_QUERY);
    const identities = arraySql(some.map(([identity]) => identity));
    const most = arraySql(some.map(([, count]) => count));
    await connection.run(
      `insert into ${connection.table(spill)} (${fields}, ${DELETED.name}, ${VERSION.name})
       select ${fields}, 1, ${number} from (
         select ${fields}, _tailrace_most, row_number() over (partition by _tailrace_identity) as _tailrace_nth from (
           select ${fields}, ${identitySql(table)} as _tailrace_identity,
             transform(_tailrace_identity, ${identities}, ${most}, toUInt64(0)) as _tailrace_most
           from ${rowsSql(table, name, range)} and _tailrace_most > 0
             and (${fields}) not in (select ${fields} from ${connection.table(spill)})))
       where _tailrace_nth <= _tailrace_most`,
      'long',
    );
  }
}
