import { SchemaChanged } from '@/lib/engine/contract/errors';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { columnAt, fieldsOf, isText, layColumnOut, validateLayout, type ColumnLayout, type Layout } from './layout';
import { validateName } from './names';
import { RowEncoder } from './row-encoder';
import type { Years } from './value-types';

/** Statements can be repeated after a crash only if no name passes from one column to another. */
export function assertNoNameReused(before: Layout, after: Layout): void {
  const attnums = new Map(
    before.columns.flatMap((column) => fieldsOf(before, column).map(({ name }) => [name, column.attnum] as const)),
  );
  for (const column of after.columns) {
    const reused = fieldsOf(after, column).find(({ name }) => (attnums.get(name) ?? column.attnum) !== column.attnum);
    if (reused) throw new SchemaChanged(`The name "${reused.name}" now belongs to another column.`);
  }
}

/** Gives each column that `before` lacks the value that the source's older rows have in it. */
export function withDefaults(before: Layout, after: Layout, shape: TableShape, years?: Years): Layout {
  const encoder = new RowEncoder(after, years);
  const columns = after.columns.map((column, index) =>
    columnAt(before, column.attnum)
      ? column
      : { ...column, defaults: encoder.literals(column, shape.columns[index]?.missingValue ?? null) },
  );
  return { ...after, columns };
}

/** The layout that stored rows can be given in place for a later shape. Throws SchemaChanged where there is none. */
export function changeLayout(
  database: string,
  before: Layout,
  shape: TableShape,
  textColumns: string[],
  years?: Years,
): Layout {
  const { schema, name, oid, key } = shape;
  const columns = shape.columns.map((column): ColumnLayout => {
    const isKey = key.includes(column.attnum);
    const old = columnAt(before, column.attnum);
    const wanted = layColumnOut(column, isKey, !old && textColumns.includes(column.name));
    if (!old) return wanted;
    if (isKey && old.name !== column.name) {
      throw new SchemaChanged(`Its key's column "${old.name}" was renamed, which ClickHouse cannot do in place.`);
    }
    if (!isText(old) && (old.type !== wanted.type || old.isList !== wanted.isList)) {
      throw new SchemaChanged(`Its column "${column.name}" needs another type in ClickHouse.`);
    }
    return { ...old, name: column.name };
  });
  const after = { table: { schema, name }, oid, columns, key };

  const attnumsOf = (layout: Layout): string => layout.columns.map(({ attnum }) => attnum).join();
  if (key.length === 0 && attnumsOf(before) !== attnumsOf(after)) {
    throw new SchemaChanged('Its columns changed, and with no key its rows are known by all their values.');
  }
  const spared = before.columns.find(({ attnum, isLent }) => isLent && !columnAt(after, attnum));
  if (spared)
    throw new SchemaChanged(`Its column "${spared.name}" was dropped, and a user made the one in ClickHouse.`);
  const objection = validateName(database, shape) ?? validateLayout(after);
  if (objection) throw new SchemaChanged(objection.message);
  assertNoNameReused(before, after);
  return withDefaults(before, after, shape, years);
}
