import type { TableShape } from '@/lib/model/tables/table-shape';
import { testShape } from './test-shape';

/** A table with these built-in types, by column name, keyed by the first. */
export function typedShape(types: Record<string, string>, overrides: Partial<TableShape> = {}): TableShape {
  const shape = testShape(Object.keys(types), overrides);
  for (const column of shape.columns) column.type = { kind: 'builtin', sql: types[column.name]! };
  return shape;
}
