import type { IndexedTable } from '@/lib/engine/contract/upkeep';
import type { TableIndex } from '@/lib/model/tables/table-index';
import type { TableShape } from '@/lib/model/tables/table-shape';
import type { CatalogIndex, IndexColumn } from '@/lib/postgres/catalog/read-indexes';
import { covers, parseDefinition, printDefinition, type IndexDefinition } from './index-definition';
import { carriedName, FINDER_PREFIX, makeMark, markOf } from './own-indexes';

/** A table as the destination's catalog has it. */
export interface Surveyed {
  oid: number;
  isMade: boolean;
  indexes: CatalogIndex[];
  /** By the columns' names, as a definition prints them in a cast. */
  types: Record<string, string>;
  /** The quoted schema of each of the database's extensions. */
  extensions: Record<string, string>;
}

export interface Build {
  mark: string;
  name: string;
  /** What follows the table's name in CREATE INDEX. */
  sql: string;
  /** Its entry among the plan's indexes. */
  entry: TableIndex;
}

export interface Planned {
  indexes: TableIndex[];
  builds: Build[];
  /** The names of Tailrace's own indexes that are invalid or no longer wanted. */
  drops: string[];
}

const columnOf = ({ columns }: TableShape, { attnum }: IndexColumn): TableShape['columns'][number] | undefined =>
  columns.find((column) => column.attnum === attnum);

function whyUnusable({ latest }: IndexedTable, column: IndexColumn): string | undefined {
  const delivered = columnOf(latest, column);
  if (!delivered) return `Its column "${column.name}" is not sent to the destination.`;
  // A hash keeps equal values equal, so an index on it still serves a join.
  return delivered.mask && delivered.mask !== 'hash' ? `Its column "${column.name}" is masked.` : undefined;
}

function whyLeftOut(table: IndexedTable, index: CatalogIndex, { isMade, extensions }: Surveyed): string | undefined {
  if (!isMade) return 'Tailrace builds indexes only on tables that it made.';
  for (const { name, extension } of index.needs) {
    // Another function of the same name may be at the destination, and nothing says that it does the same.
    if (extension === null) return `It uses ${name}, which is not part of Postgres or of an extension.`;
    if (!Object.hasOwn(extensions, extension)) return `It needs the extension ${extension} at the destination.`;
  }
  return index.columns.map((column) => !column.isIncluded && whyUnusable(table, column)).find(Boolean) || undefined;
}

/** An enum may be in another schema here, or be text, and an extension may be in another schema too. */
function translate(definition: IndexDefinition, index: CatalogIndex, { types, extensions }: Surveyed): IndexDefinition {
  const casts = new Map(
    index.columns
      .filter(({ type }) => type.includes('.'))
      .map(({ name, type }) => [`::${type}`, `::${types[name] ?? type}`]),
  );
  const rename = (token: string): string => {
    const need = index.needs.find(
      ({ name, schema }) => token === `${schema}.` || name.startsWith(`${token}(`) || name.startsWith(`${token} `),
    );
    const schema = need?.extension && extensions[need.extension];
    return casts.get(token) ?? (schema ? schema + token.slice(need.schema.length) : token);
  };
  return { ...definition, key: definition.key.map(rename), condition: definition.condition.map(rename) };
}

const namesIn = (columns: { name: string }[]): string =>
  JSON.stringify(columns.map(({ name }) => name).sort((a, b) => a.localeCompare(b)));

/** Decides what becomes of each of the source's indexes. It is pure. */
export function planIndexes(table: IndexedTable, here: Surveyed): Planned {
  const { shape } = table;
  // A table that a user made may have come from a dump of another destination, along with its indexes' names.
  const own = here.isMade ? here.indexes : [];
  const valid = here.indexes.filter(({ isValid }) => isValid);
  const others = valid
    .filter((one) => !own.includes(one) || !markOf(one.name))
    .map((one) => ({ ...one, ...parseDefinition(one) }));
  const kept = new Set<string>();
  const builds: Build[] = [];

  const indexes = (table.indexes ?? []).map((index): TableIndex => {
    const { name, method } = index;
    const entry = { name, method, columns: index.columns.filter((one) => !one.isIncluded).map((one) => one.name) };
    const columns = index.columns.filter((column) => !column.isIncluded || !whyUnusable(table, column));
    const parsed = parseDefinition(index);
    const included = parsed.included.filter((token) => columns.some(({ printed }) => printed === token));
    const wanted = translate({ ...parsed, included }, index, here);
    const covering = others.find((other) => covers(other, wanted));
    if (covering) return { ...entry, state: 'covered', destinationName: covering.name };
    const reason = whyLeftOut(table, index, here);
    if (reason) return { ...entry, state: 'left_out', reason };

    // By attnums, so that an index is not built again when one of its columns is renamed.
    const byAttnum = (token: string): string => `${columns.find(({ printed }) => printed === token)?.attnum ?? token}`;
    const mark = makeMark(here.oid, printDefinition({ ...parsed, included }, byAttnum));
    const stored = columns.flatMap((column) => columnOf(shape, column) ?? []);
    const built = valid.find((one) => markOf(one.name) === mark && namesIn(one.columns) === namesIn(stored));
    if (built) {
      kept.add(built.name);
      return { ...entry, state: 'built', destinationName: built.name };
    }
    const waiting: TableIndex = { ...entry, state: 'waiting' };
    const hasCaughtUp = columns.every((column) => columnOf(shape, column)?.name === column.name);
    if (hasCaughtUp) builds.push({ mark, name: carriedName(mark, name), sql: printDefinition(wanted), entry: waiting });
    return waiting;
  });

  const isUnwanted = (name: string): boolean =>
    markOf(name) ? !kept.has(name) : name.startsWith(FINDER_PREFIX) && shape.key.length > 0;
  return { indexes, builds, drops: own.map(({ name }) => name).filter(isUnwanted) };
}
