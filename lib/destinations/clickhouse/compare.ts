import { MOST_EXAMPLES, type Comparison, type RowDifference } from '@/lib/model/verification/verdict';
import type { Connection } from './connection';
import { dataFields, keyLayouts, type ColumnLayout, type Layout } from './layout';
import { quoteName } from './sql';
import { currentRows, fieldNames } from './table-sql';

const GROUP_IN_MEMORY_BYTES = 512 * 1024 * 1024;

function printColumn({ name, type, isList }: ColumnLayout): string {
  if (type === 'bytes' && !isList) return `concat('\\\\x', lower(hex(${quoteName(name)})))`;
  return `toValidUTF8(toString(${quoteName(name)}))`;
}

/** In the manner of Postgres. */
function printRow(values: (string | null)[]): string {
  const print = (value: string): string =>
    /^[^\s"\\(),]+$/.test(value) ? value : `"${value.replace(/["\\]/g, '$&$&')}"`;
  return `(${values.map((value) => (value === null ? '' : print(value))).join(',')})`;
}

/** Compares a copy of the source's rows with a table's current ones, inside ClickHouse. */
export async function compareTables(
  connection: Connection,
  layout: Layout,
  source: string,
  destination: string,
): Promise<Comparison> {
  const digest = `reinterpretAsUInt128(sipHash128(formatRow('RowBinary', ${fieldNames(dataFields(layout))})))`;
  const label = (layout.key.length > 0 ? keyLayouts(layout) : layout.columns).map(printColumn).join(', ');
  const select = (side: number): string =>
    `select toInt8(${side.toString()}) as _tailrace_side, ${digest} as _tailrace_hash, [${label}] as _tailrace_label`;
  const both = `(${select(1)} from ${connection.table(source)} union all ${select(-1)} from ${currentRows(connection.table(destination))})`;
  const differs = 'sumIf(_tailrace_hash, _tailrace_side = 1) != sumIf(_tailrace_hash, _tailrace_side = -1)';

  const [totals] = await connection.rows<{ source: string; destination: string; differs: number }>(
    `select countIf(_tailrace_side = 1) as source, countIf(_tailrace_side = -1) as destination, ${differs} as differs from ${both}`,
    'long',
  );
  const [sourceRows, destinationRows] = [Number(totals?.source), Number(totals?.destination)];
  if (totals?.differs === 0 && sourceRows === destinationRows)
    return { isEqual: true, sourceRows, destinationRows, examples: [] };

  const rows = await connection.rows<{ label: (string | null)[]; balance: number }>(
    `select _tailrace_label as label, sign(sum(_tailrace_side)) as balance from ${both}
     group by label ${layout.key.length > 0 ? '' : ', _tailrace_hash'} having ${differs} order by label limit ${MOST_EXAMPLES.toString()}
     settings max_bytes_before_external_group_by = ${GROUP_IN_MEMORY_BYTES.toString()}`,
    'long',
  );
  const examples = rows.map(({ label, balance }): RowDifference => {
    if (balance === 0) return { key: printRow(label), kind: 'changed' };
    return { key: printRow(label), kind: balance > 0 ? 'missing' : 'extra' };
  });
  return { isEqual: false, sourceRows, destinationRows, examples };
}
