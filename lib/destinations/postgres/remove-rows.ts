import type { KeyRange } from '@/lib/model/tables/key-range';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { identitySql, rowsSql } from '@/lib/postgres/replication/row-hashes';
import { markSql } from './column-values';
import { hashedTableSql } from './hashed-table';
import { readingWholeTables } from './planner';
import { sparingUsersRows } from './side-effects';
import { ADDRESS, isAmong } from './stored-table';
import type { TargetTable } from './target-table';
import type { Transaction } from './transaction';

export interface Removal {
  shape: TableShape;
  range: KeyRange;
  counts: Map<bigint, number>;
}

/** No DELETE on the source stands behind these, so they must not cascade into a user's table. */
export async function removeRows(
  { client, ledger }: Transaction,
  target: TargetTable,
  { shape, range, counts }: Removal,
): Promise<void> {
  const table = hashedTableSql(target, shape, target.columns);
  const isUnwanted = isAmong(
    target,
    `(
      select part, address, copies, row_number() over (partition by identity) as nth
      from (select ${ADDRESS}, ${identitySql(table)} as identity ${rowsSql(table, range)} offset 0) stored
      join unnest($1::int8[], $2::int8[]) unwanted (identity, copies) using (identity)
    ) found where nth <= copies`,
  );
  const marks = shape.keep === 'deleted';
  const sql = marks ? markSql(target, 'now()', isUnwanted) : `delete from ${table.from} where ${isUnwanted}`;
  // Counted as they are asked for, since a cascade from an earlier statement may have taken some of them already.
  ledger.accountOf(target.oid)[marks ? 'stored' : 'deleted'] += [...counts.values()].reduce(
    (sum, count) => sum + count,
    0,
  );
  await sparingUsersRows(client, target.suspect, () =>
    readingWholeTables(client, () => client.query(sql, [[...counts.keys()], [...counts.values()]])),
  );
}
