import { canHold } from '../column-types';
import type { Column, Layout } from '../layout';
import { foldName } from '../sql';
import { indexedColumns } from './create-sql';
import { findColumn, type Definition } from './definition';

export interface StoredColumn extends Column {
  /** Someone may have chosen another type that holds the same values. */
  storedType: string;
  /** DuckDB updates a list or an indexed column by deleting the row and inserting it again. */
  isUpdatable: boolean;
  /** Under a collation such as NOCASE, DuckDB takes texts for equal that the source tells apart. */
  mayBeCollated: boolean;
}

/** A layout, with what writing rows has to know of the table that really has it. */
export interface StoredLayout extends Layout {
  columns: StoredColumn[];
  /** The indexes of the columns by which a new row is known to be a stored one. */
  identity: number[];
  /** Users' own columns, other than generated ones. */
  extras: string[];
  /** By a foreign key, which refuses to let a row be deleted even if it is inserted again at once. */
  isReferenced: boolean;
}

/** Undefined if the table or one of the columns is gone, or a column has a type that would round its values. */
export function storedLayoutOf(layout: Layout, definition: Definition | undefined): StoredLayout | undefined {
  if (!definition) return undefined;
  const indexed = new Set([
    ...definition.indexes.flatMap(({ sql }) => indexedColumns(sql)),
    ...definition.constraints.flatMap(({ type, columns }) => (/KEY|UNIQUE/.test(type) ? columns.map(foldName) : [])),
  ]);
  const writable = definition.columns.filter(({ isGenerated }) => !isGenerated);
  const extras = new Set(writable.map(({ name }) => name));
  const columns: StoredColumn[] = [];
  for (const column of layout.columns) {
    const stored = findColumn(writable, column.name);
    if (!stored || !canHold(stored.type, column.type)) return undefined;
    extras.delete(stored.name);
    const isUpdatable = !stored.type.endsWith(']') && !indexed.has(foldName(stored.name));
    // Only the table's text tells of a collation.
    const mayBeCollated = stored.type === 'VARCHAR' && definition.sql.includes(' COLLATE ');
    columns.push({ ...column, storedType: stored.type, isUpdatable, mayBeCollated });
  }
  const isReferenced = definition.referencedBy.length > 0;
  return { ...layout, columns, identity: identityOf(layout), extras: [...extras], isReferenced };
}

/** The key, if the stored rows have one, and otherwise all that they have. They have nothing yet in `added` columns. */
export function identityOf({ columns, key }: Layout, added: Column[] = []): number[] {
  const known = columns.flatMap((column, index) => (added.includes(column) ? [] : index));
  if (key.length > 0 && key.every((index) => known.includes(index))) return key;
  return known.length > 0 ? known : [...columns.keys()];
}

/** Whether deleting a row and inserting it again would lose something, or be refused. */
export function hasAttachments({ extras, isReferenced }: StoredLayout): boolean {
  return extras.length > 0 || isReferenced;
}
