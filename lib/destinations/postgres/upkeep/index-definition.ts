// Postgres prints an index's definition in one canonical form, so it is enough to work on that text's tokens.
import type { CatalogIndex } from '@/lib/postgres/catalog/read-indexes';

const NAME = String.raw`(?:"(?:[^"]|"")*"|[\w$]+)`;
/** A string, a name with any schema and the `::` of a cast to it, or any other character. */
const TOKEN = new RegExp(String.raw`'(?:[^']|'')*'|(?:::)?${NAME}(?:\.${NAME}?)?|[^]`, 'g');

export interface IndexDefinition {
  /** The method and the key, as in `USING btree (a, b)`. */
  key: string[];
  included: string[];
  /** Empty, or a WITH clause. */
  options: string[];
  /** Empty, or a WHERE clause. */
  condition: string[];
}

/** Leaves out UNIQUE and NULLS NOT DISTINCT. An exclusion constraint is never part of its index's statement. */
export function parseDefinition({ statement }: Pick<CatalogIndex, 'statement'>): IndexDefinition {
  const tokens: string[] = statement.match(TOKEN) ?? [];
  const clauses = new Map<string, string[]>();
  let [clause, depth]: [string[], number] = [[], 0];
  for (const token of tokens) {
    depth += Number(token === '(') - Number(token === ')');
    if (depth === 0 && !clauses.has('WHERE') && ['USING', 'INCLUDE', 'NULLS', 'WITH', 'WHERE'].includes(token))
      clauses.set(token, (clause = []));
    clause.push(token);
  }
  const of = (keyword: string): string[] => {
    const found = clauses.get(keyword) ?? [];
    return found.at(-1) === ' ' ? found.slice(0, -1) : found;
  };
  const included = of('INCLUDE').filter((token, at) => at > 0 && !'(), '.includes(token));
  return { key: of('USING'), included, options: of('WITH'), condition: of('WHERE') };
}

/** What follows the table's name in CREATE INDEX. */
export function printDefinition(
  { key, included, options, condition }: IndexDefinition,
  print = (token: string): string => token,
): string {
  const text = (tokens: string[]): string => tokens.map(print).join('');
  const include = included.length > 0 && `INCLUDE (${included.map(print).join(', ')})`;
  return [text(key), include, text(options), text(condition)].filter(Boolean).join(' ');
}

/** Whether `other` serves every query that `wanted` would. */
export function covers(other: IndexDefinition, wanted: IndexDefinition): boolean {
  const search = ({ key, condition }: IndexDefinition): string => [...key, ...condition].join('');
  return search(other) === search(wanted) && wanted.included.every((name) => other.included.includes(name));
}
