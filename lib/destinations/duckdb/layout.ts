import { BOOKKEEPING_SCHEMA } from '@/lib/model/pipelines/destination';
import { tableLabel, type TableName } from '@/lib/model/tables/table-name';
import { keyIndexes, type ColumnShape, type TableShape } from '@/lib/model/tables/table-shape';
import { maskingOf, type Conversion } from '@/lib/postgres/published-values';
import { duckdbType } from './column-types';
import { foldName } from './sql';

const RESERVED_SCHEMAS = [BOOKKEEPING_SCHEMA, 'information_schema', 'pg_catalog'];

export interface Column {
  attnum: number;
  name: string;
  /** DuckDB's. */
  type: string;
  /** Only where it has a mask. */
  masking?: Conversion;
}

/** A table as DuckDB has it. */
export interface Layout extends TableName {
  columns: Column[];
  /** Indexes into `columns`; empty where only the whole row tells rows apart. */
  key: number[];
  /** It keeps deleted rows, marked in its last column, or it is a history. Either way no copy replaces its rows. */
  keeps?: 'deleted' | 'history';
}

function columnOf(column: ColumnShape): Column {
  const { attnum, name, type, mask } = column;
  return { attnum, name, type: duckdbType(type), ...(mask && { masking: maskingOf(column) }) };
}

const layouts = new WeakMap<TableShape, Layout>();

export function layoutOf(shape: TableShape): Layout {
  const keeps = shape.historyOf ? 'history' : shape.keep === 'deleted' && shape.keep;
  const layout: Layout = layouts.get(shape) ?? {
    schema: shape.schema,
    name: shape.name,
    columns: shape.columns.map(columnOf),
    key: keyIndexes(shape),
    ...(keeps && { keeps }),
  };
  layouts.set(shape, layout);
  return layout;
}

/** The first two of `names` that DuckDB would take for one. */
export function findCollision(names: string[]): [string, string] | undefined {
  const seen = new Map<string, string>();
  for (const name of names) {
    const earlier = seen.get(foldName(name));
    if (earlier !== undefined && earlier !== name) return [earlier, name];
    seen.set(foldName(name), name);
  }
  return undefined;
}

export interface Objection {
  code: string;
  message: string;
  fix: string;
}

/** Why DuckDB cannot have this table, if it cannot. */
export function validateLayout(layout: Layout): Objection | undefined {
  const label = tableLabel(layout);
  if (RESERVED_SCHEMAS.includes(foldName(layout.schema))) {
    const message = `DuckDB cannot have ${label}: its schema's name is reserved.`;
    return { code: 'destination_schema_name', message, fix: 'Leave the table out of the publication.' };
  }
  if (layout.columns.length === 0) {
    const message = `${label} has no published columns, and a DuckDB table needs one.`;
    return {
      code: 'destination_table_unfit',
      message,
      fix: 'Add a column, or leave the table out of the publication.',
    };
  }
  const collision = findCollision(layout.columns.map(({ name }) => name));
  return (
    collision && {
      code: 'destination_name_collision',
      message: `The columns "${collision[0]}" and "${collision[1]}" of ${label} would collide, as DuckDB ignores letter case in names.`,
      fix: "Rename one of them, or leave it out of the publication's column list.",
    }
  );
}
