import { DELETED_AT, RESERVED_COLUMNS } from '@/lib/model/rules/delivered-shape';
import { tableLabel, type TableName } from '@/lib/model/tables/table-name';
import type { ColumnShape, TableShape } from '@/lib/model/tables/table-shape';
import { maskingOf, type Conversion } from '@/lib/postgres/published-values';
import { RESERVED_PREFIX, type Objection } from './names';
import { chooseValueType, valueTypeNamed } from './value-types';

export interface ColumnLayout {
  attnum: number;
  name: string;
  /** The name of its value type, or of its elements'. */
  type: string;
  isList: boolean;
  /** For a column added in place: an expression for each of its fields, which older rows read as. */
  defaults?: string[];
  /** A user made it, and Tailrace only fills it. */
  isLent?: boolean;
  /** The mask that its values have. It is stored with the table that has them, so none is masked twice or left out. */
  masking?: Conversion;
}

/** How one of the source's tables is kept in ClickHouse. Stored there as JSON. */
export interface Layout {
  table: TableName;
  oid: number;
  columns: ColumnLayout[];
  /** Attnums. Without any, a row is identified by a digest of its values and a number of its own. */
  key: number[];
}

/** A column in ClickHouse. */
export interface Field {
  name: string;
  sql: string;
}

export const ROW_DIGEST: Field = { name: '_tailrace_digest', sql: 'FixedString(16)' };
export const ROW_NUMBER: Field = { name: '_tailrace_number', sql: 'UInt64' };
export const DELETED: Field = { name: '_tailrace_deleted', sql: 'UInt8' };
/** The commit's position in the upper half, and in the lower a number that rises with each row written. */
export const VERSION: Field = { name: '_tailrace_version', sql: 'UInt128' };
const CLICKHOUSE_OWN_COLUMNS = ['_row_exists', '_block_number', '_block_offset'];
const COLUMNS_OF_RULES = Object.values(RESERVED_COLUMNS).flat();

export function layColumnOut(column: ColumnShape, isKey: boolean, asText: boolean): ColumnLayout {
  const { attnum, name } = column;
  const text = { attnum, name, type: 'text', isList: false, ...(column.mask && { masking: maskingOf(column) }) };
  if (asText || column.type.kind !== 'builtin') return text;
  const isList = column.type.sql.endsWith('[]');
  const element = column.type.sql.replace(/\[\]$/, '');
  const type = chooseValueType(element);
  // A key has to be found again by equality, which NaN and NULL elements lack.
  if (isKey && (isList || type.startsWith('float'))) return text;
  // Boxes are separated by semicolons, and ClickHouse takes lists named `a.b` and `a.c` to be of one length.
  if (isList && (element === 'box' || name.includes('.'))) return text;
  return { ...text, type, isList };
}

export function layTableOut(shape: TableShape, textColumns: string[] = []): Layout {
  const { schema, name, oid, key } = shape;
  const columns = shape.columns.map((column) =>
    layColumnOut(column, key.includes(column.attnum), textColumns.includes(column.name)),
  );
  return { table: { schema, name }, oid, columns, key };
}

/** Whether the two have the same key, and the same columns with the same types and masks. */
export function areAlike(one: Layout, other: Layout): boolean {
  const outline = ({ columns, key }: Layout): string =>
    JSON.stringify(
      columns.map(({ attnum, name, type, isList, masking }) => [
        attnum,
        name,
        type,
        isList,
        masking?.mask,
        key.includes(attnum),
      ]),
    );
  return outline(one) === outline(other);
}

export function isText({ type, isList }: ColumnLayout): boolean {
  return type === 'text' && !isList;
}

/** Whether it has the shape's key and columns, each in the type that a copy would choose or as text. */
export function holdsShape(layout: Layout, shape: TableShape): boolean {
  return areAlike(
    layout,
    layTableOut(
      shape,
      layout.columns.filter(isText).map(({ name }) => name),
    ),
  );
}

export function keepsDeleted(layout: Layout): boolean {
  return columnAt(layout, DELETED_AT.attnum) !== undefined;
}

/** A condition that leaves out the rows which are kept as deleted. */
export function isLive(layout: Layout): string {
  return keepsDeleted(layout) ? `${DELETED_AT.name} is null` : '1';
}

export function nullFlagName(list: string): string {
  return `${list}__is_null`;
}

/** ClickHouse has no NULL for a list, so a list comes with a flag that tells NULL from empty. */
export function fieldsOf({ key }: Pick<Layout, 'key'>, { attnum, name, type, isList }: ColumnLayout): Field[] {
  const { sql } = valueTypeNamed(type);
  if (!isList) return [{ name, sql: key.includes(attnum) ? sql : `Nullable(${sql})` }];
  return [
    { name, sql: `Array(Nullable(${sql}))` },
    { name: nullFlagName(name), sql: 'Bool' },
  ];
}

export function dataFields(layout: Layout): Field[] {
  return layout.columns.flatMap((column) => fieldsOf(layout, column));
}

export function columnAt({ columns }: Layout, attnum: number): ColumnLayout | undefined {
  return columns.find((column) => column.attnum === attnum);
}

export function keyLayouts(layout: Layout): ColumnLayout[] {
  return layout.key.flatMap((attnum) => columnAt(layout, attnum) ?? []);
}

/** The sorting key, by which a later version replaces an earlier. */
export function identityFields(layout: Layout): Field[] {
  if (layout.key.length === 0) return [ROW_DIGEST, ROW_NUMBER];
  return keyLayouts(layout).flatMap((column) => fieldsOf(layout, column));
}

/** In the order that rows are written. */
export function storedFields(layout: Layout): Field[] {
  return [...dataFields(layout), ...(layout.key.length === 0 ? identityFields(layout) : []), DELETED, VERSION];
}

export function validateLayout(layout: Layout): Objection | undefined {
  const label = tableLabel(layout.table);
  if (layout.columns.length === 0) {
    return { message: `${label} has no columns, and ClickHouse needs one.`, fix: 'Leave it out of the publication.' };
  }
  const taken = new Set(CLICKHOUSE_OWN_COLUMNS);
  for (const { name } of dataFields(layout)) {
    if (taken.has(name) || (name.startsWith(RESERVED_PREFIX) && !COLUMNS_OF_RULES.includes(name))) {
      return {
        message: `${label} has a column "${name}", a name that is needed for something else in ClickHouse.`,
        fix: "Rename the column, or leave it out with the publication's column list.",
      };
    }
    taken.add(name);
  }
  return undefined;
}
