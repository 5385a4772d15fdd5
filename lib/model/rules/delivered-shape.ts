// The engine works with a table as the source has it. A destination is only ever shown what the rules make of it.
import { isSameTable, tableKey, type TableName } from '../tables/table-name';
import type { ColumnShape, TableShape } from '../tables/table-shape';
import type { AppliedRules } from './rules';

const BUILT_IN = {
  text: 25,
  bigint: 20,
  'timestamp with time zone': 1184,
} as const;

/** A column that the source does not have, or not with this type. */
export function plainColumn(attnum: number, name: string, sql: keyof typeof BUILT_IN): ColumnShape {
  return {
    attnum,
    name,
    typeOid: BUILT_IN[sql],
    typeModifier: -1,
    type: { kind: 'builtin', sql },
    typeParts: [],
    isEnum: false,
    version: '0',
    defaultOid: null,
    missingValue: null,
    generated: false,
  };
}

/** The last column of a table that keeps deleted rows. Postgres gives out no attnum above 1600. */
export const DELETED_AT = plainColumn(2000, '_tailrace_deleted_at', 'timestamp with time zone');

/** What a history has besides its table's columns. The last two are its key. */
export const HISTORY_COLUMNS = [
  plainColumn(1, '_tailrace_operation', 'text'),
  plainColumn(2, '_tailrace_committed_at', 'timestamp with time zone'),
  plainColumn(3, '_tailrace_lsn', 'bigint'),
  plainColumn(4, '_tailrace_ordinal', 'bigint'),
];

export const RESERVED_COLUMNS = { deleted: [DELETED_AT.name], history: HISTORY_COLUMNS.map(({ name }) => name) };

type Placed = TableName & Pick<TableShape, 'as'>;

/** The table's name as a destination is given it. The destination may still add a prefix, or join the two parts. */
export function placedName({ schema, name, as }: Placed): TableName {
  return as ?? { schema, name };
}

export const placeKey = (table: Placed): string => tableKey(table.as ?? table);

export const isSamePlace = (a: Placed, b: Placed): boolean => isSameTable(a.as ?? a, b.as ?? b);

export function historyName(table: Placed): TableName {
  const { schema, name } = placedName(table);
  return { schema, name: `${name}_history` };
}

/** Of a table as the state store lists it: the name that a destination is given, and then its history's if it has one. */
export function deliveredNames(table: TableName & { rules?: AppliedRules | null }): [TableName, ...TableName[]] {
  const placed = table.rules?.as ?? { schema: table.schema, name: table.name };
  return table.rules?.keep === 'history' ? [placed, historyName(placed)] : [placed];
}

function deliveredColumn(column: ColumnShape): ColumnShape {
  const { attnum, name, mask, asText, version, defaultOid, missingValue, generated, type, moneyScale } = column;
  if (mask === 'null' || !(mask ?? asText)) return column;
  const kept = { mask, asText, version, defaultOid, missingValue, generated };
  return { ...plainColumn(attnum, name, 'text'), ...kept, onSource: { type, moneyScale } };
}

/** Writers keep their prepared statements for as long as they are given the same object. */
const delivered = new WeakMap<TableShape, TableShape>();

function deliver(shape: TableShape): TableShape {
  const { as, keep, columns, key } = shape;
  const isConverted = keep === 'deleted' || columns.some(({ mask, asText, isHeld }) => mask ?? asText ?? isHeld);
  if (!isConverted) return as ? { ...shape, ...as, as: undefined } : shape;
  const sent = columns.filter(({ isHeld }) => !isHeld).map(deliveredColumn);
  return {
    ...shape,
    ...as,
    as: undefined,
    columns: keep === 'deleted' ? [...sent, DELETED_AT] : sent,
    // A key that comes back finds the row that was kept.
    insertsMayCollide: shape.insertsMayCollide || (keep === 'deleted' && key.length > 0),
  };
}

/** The table as the destination has it. Its `columns` are the very same list where the rules leave them alone. */
export function deliveredShape<Shape extends TableShape>(shape: Shape): Shape {
  const known = delivered.get(shape) ?? deliver(shape);
  delivered.set(shape, known);
  return known as Shape;
}
