// Gives the rows that a table keeps, or a history's, the masks that it has gained. It goes by the file's own record of
// which masks its columns have, since a staged step may be given up and would then leave the clear values for good.
import { strongerMask } from '@/lib/model/rules/history-shape';
import { converterOf } from '@/lib/postgres/published-values';
import type { Database } from '../database';
import type { Column, Layout } from '../layout';
import { postgresText } from '../postgres-text';
import { quoteName, quoteTable, quoteText } from '../sql';
import { findColumn, type Definition } from './definition';

const VALUES_AT_A_TIME = 5000;

export interface Converted {
  /** The column that holds the values now. */
  was: Column;
  is: Column;
}

const gainsMask = ({ was, is }: Converted): boolean =>
  strongerMask(was.masking?.mask, is.masking?.mask) !== was.masking?.mask;

export const losesMask = ({ was, is }: Converted): boolean => gainsMask({ was: is, is: was });

/** DuckDB's own cast to text prints some values otherwise than Postgres does. */
const becomesText = ({ was, is }: Converted): boolean => was.type !== 'VARCHAR' && is.type === 'VARCHAR';

/**
 * Call before the table is reshaped, while its values can be printed by their types. Returns what writes the new
 * values, which can only follow once their columns are text.
 */
export async function prepareConversions(
  database: Database,
  from: Definition,
  pairs: Converted[],
  maskKey: string | undefined,
): Promise<(to: Layout) => Promise<void>> {
  const wanted = pairs.filter((pair) => gainsMask(pair) || becomesText(pair));
  const isEmptied = (pair: Converted): boolean => gainsMask(pair) && pair.is.masking?.mask === 'null';
  for (const [index, pair] of wanted.entries()) {
    if (isEmptied(pair)) continue;
    const { name, type } = pair.was;
    const value = { sql: quoteName(name), type, storedType: findColumn(from.columns, name)?.type ?? type };
    const convert = converterOf((gainsMask(pair) && pair.is.masking) || {}, maskKey);
    const printed = postgresText(value);
    const count = await database.count(`create or replace temp table distinct_values as
      select *, row_number() over () - 1 as n from (select distinct ${value.sql}::varchar collate "binary" as old, ${printed.sql} as text from ${quoteTable(from)} where ${value.sql} is not null)`);
    await database.run(`create or replace temp table conversion_${index} (old varchar, new varchar)`);
    for (let start = 0; start < count; start += VALUES_AT_A_TIME) {
      // They are read as JSON, since the client drops a byte order mark from the start of a text.
      const rows = await database.all<{ pair: string }>(
        `select to_json([old, text])::varchar as pair from distinct_values where n >= ${start} and n < ${start + VALUES_AT_A_TIME}`,
      );
      const texts = rows.map(({ pair }) => {
        const [old, text] = JSON.parse(pair) as [string, string | null];
        // In a column that someone has widened, a value may have no form in the source's type.
        return [old, convert(text === null ? old : printed.finish(text))];
      });
      const converted = quoteText(JSON.stringify(texts));
      await database.run(
        `insert into conversion_${index} select pair ->> 0, pair ->> 1 from unnest(${converted}::json[]) pairs (pair)`,
      );
    }
  }
  return async (to) => {
    for (const [index, pair] of wanted.entries()) {
      const [update, name] = [`update ${quoteTable(to)} t set`, quoteName(pair.is.name)];
      await database.run(
        isEmptied(pair)
          ? `${update} ${name} = null`
          : `${update} ${name} = c.new from conversion_${index} c where t.${name} collate "binary" = c.old`,
      );
    }
  };
}
