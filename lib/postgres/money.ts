// Postgres stores `money` as a count of the smallest unit, and only `lc_monetary` says how many of its digits are
// decimals: 1500 is $15.00 in one database and ¥1,500 in another. Sessions print it under the C locale, which has two
// decimals and reads the same everywhere. A database with another number keeps its own locale instead, and its `money`
// columns travel as `numeric`, so that no destination can take the count for another amount.
import type pg from 'pg';
import type { ColumnShape } from '@/lib/model/tables/table-shape';

export const USUAL_MONEY_SCALE = 2;
export const MONEY_SCALE_SQL = 'scale(0::money::numeric)';

/** Spares later connections the question. */
const usualLocales = new Set(['C']);

/** Call on a session that has just been changed from `locale` to C. */
export async function restoreUnusualMoneyLocale(client: pg.Client, locale: string): Promise<void> {
  if (usualLocales.has(locale)) return;
  const pinIfUsual = `select set_config('lc_monetary', 'C', false) where ${MONEY_SCALE_SQL} = ${USUAL_MONEY_SCALE}`;
  try {
    const [, pinned] = (await client.query(`reset lc_monetary; ${pinIfUsual}`)) as unknown as pg.QueryResult[];
    if (pinned?.rowCount === 1) usualLocales.add(locale);
  } catch (error) {
    // A database whose encoding lacks the currency's symbol cannot use `money` at all. The failure undoes the reset.
    if (!(error instanceof Error && 'code' in error && String(error.code).startsWith('22'))) throw error;
  }
}

type Column = Pick<ColumnShape, 'type' | 'moneyScale'>;

/** Whether the column is `money`, or an array of it, that travels as `numeric`. */
export function travelsAsAmount({ type, moneyScale }: Column): boolean {
  return moneyScale !== undefined && type.kind === 'builtin';
}

function amountOf(printed: string, scale: number): string {
  const digits = printed.replace(/\D/g, '').padStart(scale + 1, '0');
  const point = digits.length - scale;
  const sign = /[-−(]/.test(printed) ? '-' : '';
  return `${sign}${digits.slice(0, point)}${scale > 0 ? '.' : ''}${digits.slice(point)}`;
}

/** The same as `publishedValue`, for a value that Postgres has printed in the source's locale. */
export function publishedText(column: Column, printed: string): string {
  const { moneyScale = 0 } = column;
  if (!travelsAsAmount(column)) return printed;
  const opening = printed.indexOf('{');
  if (opening < 0) return amountOf(printed, moneyScale);
  const elements = printed
    .slice(opening)
    .replace(/"[^"]*"|[^{},]+/g, (element) => (element === 'NULL' ? element : amountOf(element, moneyScale)));
  return printed.slice(0, opening) + elements;
}
