// Values arrive as the source prints them, and nearly every column that can hold one also reads that text. The
// exception is `money` in a `numeric` column, as it is printed like -$1,234.50.
import type { ColumnShape } from '@/lib/model/tables/table-shape';
import { quoteName } from '@/lib/postgres/identifiers';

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
