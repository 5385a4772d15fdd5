import { emptyShape, type TableShape } from '@/lib/model/tables/table-shape';

/** A table of text columns, keyed by the first. */
export function testShape(columnNames: string[], overrides: Partial<TableShape> = {}): TableShape {
  return {
    ...emptyShape({ schema: 'public', name: 't' }, 20000),
    columns: columnNames.map((name, index) => ({
      attnum: index + 1,
      name,
      typeOid: 25,
      typeModifier: -1,
      type: { kind: 'builtin', sql: 'text' },
      typeParts: [],
      isEnum: false,
      version: '1',
      defaultOid: null,
      missingValue: null,
      generated: false,
    })),
    lastAttnum: columnNames.length,
    key: [1],
    keyConstraint: 1,
    fileNode: 20000,
    ...overrides,
  };
}
