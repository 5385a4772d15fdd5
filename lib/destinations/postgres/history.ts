// The two statements that fill a history from its table. `contract/keeping.ts` says what each has to do.
import type { HistoryRows, HistoryStamp } from '@/lib/engine/contract/keeping';
import { HISTORY_COLUMNS } from '@/lib/model/rules/delivered-shape';
import { keyColumns, keyIndexes, type ColumnShape, type TableShape } from '@/lib/model/tables/table-shape';
import { quoteName, quoteNames, quoteTable } from '@/lib/postgres/identifiers';
import { encodeTextArrays } from '@/lib/postgres/protocol/text-arrays';
import { columnKinds } from '@/lib/postgres/protocol/tuple';
import { asOnSource, fromText, fromType, hashOfValues } from './column-values';
import { readingWholeTables } from './planner';
import { rowsOf } from './stored-table';
import type { TargetTable } from './target-table';
import type { Transaction } from './transaction';

export interface Written {
  shape: TableShape;
  target: TargetTable;
}

const typeIn = ({ target }: Written, { name }: ColumnShape): string => target.columns.get(name)?.sql ?? 'text';

const fromTable = (table: Written, history: Written, column: ColumnShape): string =>
  fromType(column, typeIn(table, column), typeIn(history, column), `t.${quoteName(column.name)}`);

export async function appendPartialRows(
  { client, ledger }: Transaction,
  table: Written,
  history: Written,
  partial: HistoryRows['partial'],
): Promise<void> {
  const { columns } = history.shape;
  const rows = partial.map(({ row }) => row);
  const values = [
    ...encodeTextArrays(rows, [...columns.keys()]),
    rows.map(columnKinds),
    ...encodeTextArrays(
      partial.map(({ stored }) => stored),
      keyIndexes(table.shape),
    ),
  ];
  const sent = ({ target }: Written, column: ColumnShape, index: number): string =>
    fromText(column, target.columns.get(column.name)?.cast ?? 'text', `u.p${index}`);
  const filled = columns.map((column, index) =>
    index < table.shape.columns.length
      ? `case substr(u.p${columns.length}, ${index + 1}, 1) when 'u' then ${fromTable(table, history, column)} else ${sent(history, column, index)} end`
      : sent(history, column, index),
  );
  const matches = keyColumns(table.shape).map(
    (column, index) =>
      `${quoteName(column.name)} ${table.target.columns.get(column.name)?.equals ?? '='} ${sent(table, column, columns.length + 1 + index)}`,
  );
  ledger.accountOf(history.target.oid).stored += rows.length;
  await client.query(
    `insert into ${quoteTable(history.target)} (${quoteNames(columns.map(({ name }) => name))}) select ${filled.join(', ')}
     from (select ${values.map((_, index) => `unnest($${index + 1}::text[]) as p${index}`).join(', ')}) u
     left join lateral (select * from ${rowsOf(table.target)} where ${matches.join(' and ')} limit 1) t on true`,
    values,
  );
}

/** For each identity, how many `delete` and `copy` rows the history lacks, and where a row with their values is. */
function differencesSql(table: Written, history: Written): string {
  const { columns, key } = table.shape;
  const hashed = (side: Written): string => {
    const hashOf = (some: ColumnShape[]): string =>
      hashOfValues(some.map((column) => asOnSource(column, typeIn(side, column))));
    return `array[tableoid::text, ctid::text] as address, ${hashOf(key.length > 0 ? keyColumns(table.shape) : columns)} as identity, ${hashOf(columns)} as line`;
  };
  const told = `(
    select ${hashed(history)}, _tailrace_operation = 'delete' as is_gone, _tailrace_lsn as lsn, _tailrace_ordinal as ordinal
    from ${rowsOf(history.target)}
    where _tailrace_operation <> 'gap' and ((_tailrace_lsn, _tailrace_ordinal) > (
      select _tailrace_lsn, _tailrace_ordinal from ${rowsOf(history.target)}
      where _tailrace_operation = 'truncate' order by 1 desc, 2 desc limit 1)) is not false) told`;
  const replayed =
    key.length > 0
      ? `select distinct on (identity) identity, line, address, (not is_gone)::int as copies from ${told} order by identity, lsn desc, ordinal desc`
      : `select identity, line, max(address) as address, greatest(sum(case when is_gone then -1 else 1 end), 0) as copies from ${told} group by 1, 2`;
  return `select old.address as told, new.address as stored, coalesce(old.copies, 0) - coalesce(new.copies, 0) as deletes,
            new.copies - case when old.line = new.line then old.copies else 0 end as copies
          from (${replayed}) old full join (
            select identity, line, max(address) as address, count(*) as copies
            from (select ${hashed(table)} from ${rowsOf(table.target)}) stored group by 1, 2
          ) new using (identity)
          where (old.line, old.copies) is distinct from (new.line, new.copies)`;
}

/** The parts of an address are in one array, so that `max` picks both from the same row. */
const isAt = (alias: string, address: string): string =>
  `${alias}.tableoid = ${address}[1]::oid and ${alias}.ctid = ${address}[2]::tid`;

export async function settleHistory(
  { client, ledger }: Transaction,
  table: Written,
  history: Written,
  { committedAt, lsn, firstOrdinal }: HistoryStamp,
): Promise<void> {
  const { columns } = table.shape;
  const [from, into] = [rowsOf(table.target), rowsOf(history.target)];
  const copies = `select ${[...columns.map((column) => fromTable(table, history, column)), `'copy'::text as _tailrace_operation`].join(', ')} from ${from} t`;
  const deletes = `select ${[...columns.map(({ name }) => `h.${quoteName(name)}`), `'delete'::text as _tailrace_operation`].join(', ')} from ${into} h`;
  const isEmpty = (await client.query(`select from ${into} limit 1`)).rowCount === 0;
  // A key is either deleted or copied, and so is a whole row where there is none. So their order does not matter.
  const rows = isEmpty
    ? copies
    : `with wrong as materialized (${differencesSql(table, history)})
       ${deletes} join wrong w on ${isAt('h', 'w.told')}, generate_series(1, w.deletes)
       union all ${copies} join wrong w on ${isAt('t', 'w.stored')}, generate_series(1, w.copies)`;
  const { rowCount } = await readingWholeTables(client, () =>
    client.query(
      `insert into ${quoteTable(history.target)} (${quoteNames([...columns, ...HISTORY_COLUMNS].map(({ name }) => name))})
       select *, $1::timestamptz, $2::int8, $3::int8 + row_number() over () - 1 from (${rows}) lacking`,
      [committedAt, lsn, firstOrdinal],
    ),
  );
  ledger.accountOf(history.target.oid).stored += rowCount ?? 0;
}
