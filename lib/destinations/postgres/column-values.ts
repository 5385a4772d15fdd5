// Values arrive as the source prints them, and nearly every column that can hold one also reads that text. The
// exception is `money` in a `numeric` column, as it is printed like -$1,234.50.
import { DELETED_AT } from '@/lib/model/rules/delivered-shape';
import type { ColumnShape } from '@/lib/model/tables/table-shape';
import { quoteName } from '@/lib/postgres/identifiers';
import { rowsOf, type StoredTable } from './stored-table';

/** `storedSql` is the type at the destination. */
export function isMoneyAsNumber({ type }: ColumnShape, storedSql: string): boolean {
  return type.kind === 'builtin' && type.sql === 'money' && storedSql.startsWith('numeric');
}

/** SQL that turns the source's text into a value of the type `storedSql`. */
export function fromText(column: ColumnShape, storedSql: string, text: string): string {
  return `${isMoneyAsNumber(column, storedSql) ? `translate(${text}, '$,', '')` : text}::${storedSql}`;
}

/** SQL for a stored value that prints as the source's does, as a wider type might not: 1.50 for 1.5. */
export function asOnSource(column: ColumnShape, storedSql: string): string {
  const { type } = column;
  const name = quoteName(column.name);
  if (isMoneyAsNumber(column, storedSql))
    return `case when ${name} < 0 then '-$' else '$' end || to_char(abs(${name}), 'FM99,999,999,999,999,990.00')`;
  if (type.kind !== 'builtin') return name;
  const areIntegers = [type.sql, storedSql].every((sql) => /^(smallint|integer|bigint)/.test(sql));
  return areIntegers || /^(text|character varying)/.test(storedSql) ? name : `${name}::${type.sql}`;
}

/** Unlike a cast to text, `format` prints a value as the stream does: t, not true. */
export const printed = (value: string): string => `(case when num_nulls(${value}) = 0 then format('%s', ${value}) end)`;

/** SQL that takes a column's value from one of the destination's tables to another, where it may have another type. */
export function fromType(column: ColumnShape, fromSql: string | undefined, toSql: string, value: string): string {
  return fromSql === toSql ? value : fromText(column, toSql, printed(value));
}

/** Of the values' text, because some types have no equality and others call different values equal. */
export const hashOfValues = (values: string[]): string =>
  `sha256(convert_to(row(${values.join(', ')})::text, getdatabaseencoding()))`;

/** For a table that keeps deleted rows. */
export const IS_LIVE = `${DELETED_AT.name} is null`;

/** Marks the live rows of `table t` for which `condition` holds. */
export const markSql = (table: StoredTable, at: string, condition = 'true', from = ''): string =>
  `update ${rowsOf(table)} t set ${DELETED_AT.name} = ${at} ${from && `from ${from}`} where t.${IS_LIVE} and ${condition}`;
