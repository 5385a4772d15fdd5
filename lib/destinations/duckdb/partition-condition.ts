import { readValue } from './column-types';
import type { Layout } from './layout';
import { quoteName, quoteText } from './sql';

/** Types that both databases order alike. */
const ORDERED = /^(SMALLINT|INTEGER|BIGINT|BOOLEAN|DATE|TIMESTAMP|TIMESTAMP WITH TIME ZONE)$/;
const LITERAL = String.raw`\d+|true|false|'(?:[^']|'')*'::[a-z]+(?:\(\d\))?(?: with(?:out)? time zone)?`;
const NAME = String.raw`"(?:[^"]|"")+"|[a-z_][a-z0-9_]*`;
const TEST = String.raw`(IS (?:NOT )?NULL)|(<=|>=|<|>|=) (${LITERAL})|= ANY \(ARRAY\[((?:${LITERAL})(?:, (?:${LITERAL}))*)\]\)`;
const TOKEN = new RegExp(String.raw`\((${NAME}) (?:${TEST})\)|[() ]|(?:AND|OR|NOT|or)\b`, 'gy');

function translateTest(
  layout: Layout,
  [, name = '', nullTest, operator = '=', one, several]: RegExpExecArray,
): string | undefined {
  const unquoted = name.startsWith('"') ? name.slice(1, -1).replaceAll('""', '"') : name;
  const index = layout.columns.findIndex((column) => column.name === unquoted);
  const type = layout.columns[index]?.type;
  if (type === undefined) return undefined;
  if (nullTest) return `(${quoteName(unquoted)} ${nullTest})`;

  const literals = (one ?? several ?? '').match(new RegExp(LITERAL, 'g')) ?? [];
  // Much else is stored as text, and may be equal in Postgres with another spelling.
  const isText = type === 'VARCHAR' && literals.every((literal) => literal.endsWith("'::text"));
  if (!ORDERED.test(type) && !(operator === '=' && (isText || type === 'UUID'))) return undefined;
  const values = literals.map((literal) =>
    readValue(literal.startsWith("'") ? literal.slice(0, literal.lastIndexOf('::')) : quoteText(literal), type, index),
  );
  return `(${quoteName(unquoted)} ${several ? `in (${values.join(', ')})` : `${operator} ${values.join()}`})`;
}

/** Partition bounds as Postgres prints them, in DuckDB's SQL. Undefined unless they are sure to pick the same rows. */
export function translateBounds(layout: Layout, condition: string): string | undefined {
  const tokens = [...condition.matchAll(TOKEN)];
  if (tokens.reduce((length, [text]) => length + text.length, 0) !== condition.length) return undefined;
  const parts = tokens.map((token) => (token[1] === undefined ? token[0] : translateTest(layout, token)));
  return parts.includes(undefined) ? undefined : parts.join('');
}
