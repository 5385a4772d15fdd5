import type { TableName } from '@/lib/model/tables/table-name';
import { keyColumns, type ColumnShape, type TableShape } from '@/lib/model/tables/table-shape';
import { MOST_EXAMPLES, type Comparison, type RowDifference } from '@/lib/model/verification/verdict';
import { quoteTable } from '../identifiers';
import { pageRanges } from './page-ranges';

// Rows fall into ranges by a hash of their key, not by its order, which differs with the collation and the type.
const RANGE_COUNT = 4096;
/** About 128 MB a statement, which is how often progress moves. */
const PAGES_PER_STEP = 16_384;
/** Bounds what is fetched to find examples. */
const MOST_ROWS_EXAMINED = 200_000;

interface RangeDigest {
  rows: number;
  /** Of the rows' hashes. A sum, since rows come in any order and may repeat. */
  sum: bigint;
}

export interface RowDigests {
  byRange(): Promise<Map<number, RangeDigest>>;
  rowsIn(ranges: number[]): Promise<{ key: string; hash: string }[]>;
}

export interface DigestedTable {
  query: <Row>(sql: string) => Promise<Row[]>;
  table: TableName;
  shape: TableShape;
  /** Whether this is the source, whose unpublished rows do not count. */
  isSource: boolean;
  /** SQL for a column's value, in a form that prints alike on both sides. */
  valueOf: (column: ColumnShape) => string;
  /** Zero to read it in one step. */
  pages: number;
  onProgress?: (fraction: number) => void;
}

const hashOf = (text: string): string => `('x' || left(md5(convert_to(${text}, 'UTF8')), 15))::bit(60)::int8`;

/** Hashes each row's text inside Postgres, so that equal tables cost no transfer of rows. */
export function rowDigests({ query, table, shape, isSource, valueOf, pages, onProgress }: DigestedTable): RowDigests {
  const textOf = (columns: ColumnShape[]): string => `row(${columns.map(valueOf).join(', ')})::text`;
  const key = textOf(shape.key.length > 0 ? keyColumns(shape) : shape.columns);
  const hashed = (condition?: string): string => {
    const conditions = [isSource ? shape.rowFilter : null, condition].flatMap((one) => (one ? [`(${one})`] : []));
    return `(select ${key} as key, (${hashOf(key)} % ${RANGE_COUNT})::int as range, ${hashOf(textOf(shape.columns))} as hash
             from ${isSource && shape.leaves ? '' : 'only'} ${quoteTable(table)} where ${conditions.join(' and ') || 'true'}) hashed`;
  };
  return {
    async byRange() {
      const digests = new Map<number, RangeDigest>();
      const steps = pageRanges(pages, Math.ceil(pages / PAGES_PER_STEP) || 1);
      for (const [index, condition] of steps.entries()) {
        const parts = await query<{ range: number; rows: number; sum: string }>(
          `select range, count(*)::float8 as rows, sum(hash)::text as sum from ${hashed(condition)} group by range`,
        );
        for (const { range, rows, sum } of parts) {
          const earlier = digests.get(range) ?? { rows: 0, sum: 0n };
          digests.set(range, { rows: earlier.rows + rows, sum: earlier.sum + BigInt(sum) });
        }
        onProgress?.((index + 1) / steps.length);
      }
      return digests;
    },
    // The first characters of a key tell people enough, and its hash tells keys apart.
    rowsIn: (ranges) =>
      query(`select case when length(key) > 200 then left(key, 200) || '… ' || left(md5(convert_to(key, 'UTF8')), 8) else key end as key,
               hash::text from ${hashed()} where range in (${ranges.join()}) order by md5(convert_to(key, 'UTF8')) limit ${MOST_ROWS_EXAMINED}`),
  };
}

function findExamples(source: { key: string; hash: string }[], destination: typeof source): RowDifference[] {
  const surplus = new Map<string, Map<string, number>>();
  for (const [rows, sign] of [[source, 1] as const, [destination, -1] as const]) {
    for (const { key, hash } of rows) {
      const byHash = surplus.get(key) ?? new Map<string, number>();
      surplus.set(key, byHash.set(hash, (byHash.get(hash) ?? 0) + sign));
    }
  }
  const examples: RowDifference[] = [];
  for (const [key, byHash] of surplus) {
    const counts = [...byHash.values()];
    const [missing, extra] = [counts.some((count) => count > 0), counts.some((count) => count < 0)];
    if (missing || extra) examples.push({ key, kind: missing && extra ? 'changed' : missing ? 'missing' : 'extra' });
    if (examples.length === MOST_EXAMPLES) break;
  }
  return examples;
}

/** Reads both sides at once, and a second time only to name rows in ranges that differ. */
export async function compareDigests(source: RowDigests, destination: RowDigests): Promise<Comparison> {
  const [wanted, stored] = await both(source.byRange(), destination.byRange());
  const differing = [...new Set([...wanted.keys(), ...stored.keys()])].filter((range) => {
    const [a, b] = [wanted.get(range), stored.get(range)];
    return a?.rows !== b?.rows || a?.sum !== b?.sum;
  });
  const count = (digests: Map<number, RangeDigest>): number =>
    [...digests.values()].reduce((sum, { rows }) => sum + rows, 0);
  const [sourceRows, destinationRows] = [count(wanted), count(stored)];
  if (differing.length === 0) return { isEqual: true, sourceRows, destinationRows, examples: [] };

  const rowsPerRange = Math.max(sourceRows, destinationRows) / RANGE_COUNT;
  const examined = differing.slice(0, Math.min(MOST_EXAMPLES, Math.ceil(MOST_ROWS_EXAMINED / 2 / rowsPerRange)));
  const rows = await both(source.rowsIn(examined), destination.rowsIn(examined));
  return { isEqual: false, sourceRows, destinationRows, examples: findExamples(...rows) };
}

/** Unlike Promise.all, it leaves no query running when the other fails. */
async function both<Result>(a: Promise<Result>, b: Promise<Result>): Promise<[Result, Result]> {
  await Promise.allSettled([a, b]);
  return [await a, await b];
}
