import { restateBounds, type BoundTest } from '@/lib/postgres/catalog/partition-bounds';
import { readValue } from './column-types';
import type { Layout } from './layout';
import { quoteName, quoteText } from './sql';

/** Types that both databases order alike. */
const ORDERED = /^(SMALLINT|INTEGER|BIGINT|BOOLEAN|DATE|TIMESTAMP|TIMESTAMP WITH TIME ZONE)$/;

function translateTest(layout: Layout, { column, isCast, operator, constants }: BoundTest): string | undefined {
  const index = layout.columns.findIndex(({ name }) => name === column);
  const type = layout.columns[index]?.type;
  if (type === undefined || isCast) return undefined;
  if (operator.startsWith('IS')) return `(${quoteName(column)} ${operator})`;

  // Much else is stored as text, and may be equal in Postgres with another spelling.
  const isText = type === 'VARCHAR' && constants.every((constant) => constant.type === 'text');
  if (!ORDERED.test(type) && !(operator === '=' && (isText || type === 'UUID'))) return undefined;
  const values = constants.map(({ text }) => readValue(quoteText(text), type, index));
  return `(${quoteName(column)} ${values.length > 1 ? `in (${values.join(', ')})` : `${operator} ${values.join()}`})`;
}

/** Partitions' constraints in DuckDB's SQL. Undefined unless they are sure to pick the same rows. */
export function translateBounds(layout: Layout, condition: string): string | undefined {
  return restateBounds(condition, (test) => translateTest(layout, test));
}
