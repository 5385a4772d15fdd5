// What a table should look like under its rules, worked out by other means than the engine's.
import { createHmac } from 'node:crypto';
import pg from 'pg';
import { expect } from 'vitest';
import type { AppliedRules } from '@/lib/model/rules/rules';
import type { Cell, Target } from './target';

type Stored = Awaited<ReturnType<Target['read']>>;
export type Row = Record<string, Cell>;

export const asObjects = ({ columns, rows }: Stored): Row[] =>
  rows.map((row) => Object.fromEntries(columns.map((name, index) => [name, row[index]!])));

export const hashOf = (maskKey: string, text: string) => createHmac('sha256', maskKey).update(text).digest('hex');

/** Leaves out the rows that are marked as deleted, and the column that marks them. */
export function liveRows({ columns, rows }: Stored): Stored {
  const mark = columns.indexOf('_tailrace_deleted_at');
  expect(mark, 'the place of _tailrace_deleted_at').toBeGreaterThanOrEqual(0);
  return {
    columns: columns.toSpliced(mark, 1),
    rows: rows.filter((row) => row[mark] === null).map((row) => row.toSpliced(mark, 1)),
  };
}

/** A history's rows in the order of events. */
export function inOrder(history: Stored): Row[] {
  const place = (row: Row) => (BigInt(row._tailrace_lsn as string) << 64n) + BigInt(row._tailrace_ordinal as string);
  const rows = asObjects(history).sort((a, b) => (place(a) < place(b) ? -1 : 1));
  expect(new Set(rows.map(place)).size, 'the distinct places in the history').toBe(rows.length);
  return rows;
}

/** The rows that a history ends with. */
export function replay(history: Stored, columns: string[], key: string[]): Stored {
  const rows = new Map<string, Cell[][]>();
  for (const row of inOrder(history)) {
    const identity = JSON.stringify((key.length > 0 ? key : columns).map((name) => row[name]));
    const values = columns.map((name) => row[name]!);
    if (row._tailrace_operation === 'truncate') rows.clear();
    else if (row._tailrace_operation === 'delete') rows.get(identity)?.pop();
    else if (row._tailrace_operation !== 'gap')
      rows.set(identity, [...((key.length === 0 && rows.get(identity)) || []), values]);
  }
  return { columns, rows: [...rows.values()].flat() };
}

/** SQL for the source that gives a column as it should arrive. */
export async function maskedSql(
  client: pg.Pool,
  from: string,
  column: string,
  type: string,
  rules: AppliedRules | undefined,
  maskKey: string,
) {
  const name = pg.escapeIdentifier(column);
  const printed = `format('%s', ${type === 'numeric' ? `trim_scale(${name})` : type === 'bpchar' ? `${name}::text` : name})`;
  const mask = rules?.masks[column];
  if (!mask) return name;
  if (mask === 'null') return 'null';
  const { rows } = await client.query(`select distinct ${printed} as text from ${from}`);
  const masked = rows.map(({ text }) => [text, mask === 'hash' ? hashOf(maskKey, text) : '[redacted]']);
  return `case when num_nulls(${name}) = 0 then ${pg.escapeLiteral(JSON.stringify(Object.fromEntries(masked)))}::jsonb ->> ${printed} end`;
}
