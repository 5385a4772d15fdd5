// What preflight says of a table that someone else made, and that the pipeline would write into as it is.
import type { DiagnosedError } from '@/lib/model/failure';
import { tableLabel } from '@/lib/model/tables/table-name';
import { enumLabels, type ColumnShape, type TableShape } from '@/lib/model/tables/table-shape';
import { canHold, duckdbType, isEnumType } from './column-types';
import type { Column, Objection } from './layout';
import { findColumn, type Definition } from './merge/definition';
import { columnCannotHold, hasTrigger } from './merge/table-errors';
import { quoteText } from './sql';

function asObjection({ diagnosis: { code, summary, hint = '' } }: DiagnosedError): Objection {
  return { code, message: summary, fix: hint };
}

function holds(stored: string, column: ColumnShape): boolean {
  if (!isEnumType(stored)) return canHold(stored, duckdbType(column.type));
  const labels: string[] = stored.match(/'(?:[^']|'')*'/g) ?? [];
  return column.isEnum && enumLabels(column).every((label) => labels.includes(quoteText(label)));
}

/** Tailrace can retype the columns that it has `made`. */
export function validateTable(definition: Definition, shape: TableShape, made: Column[]): Objection[] {
  const unfit = shape.columns.flatMap((column) => {
    const stored = findColumn(definition.columns, column.name);
    if (!stored || findColumn(made, column.name) || (!stored.isGenerated && holds(stored.type, column))) return [];
    return columnCannotHold(definition, stored, duckdbType(column.type));
  });
  return [...unfit, ...(definition.triggers.length > 0 ? [hasTrigger(definition)] : [])].map(asObjection);
}

export function warnOfTable(definition: Definition, shape: TableShape): Objection[] {
  return definition.columns
    .filter(({ name, isNullable, hasDefault }) => !isNullable && !hasDefault && !findColumn(shape.columns, name))
    .map(({ name }) => ({
      code: 'destination_column_required',
      message: `In DuckDB, the column "${name}" of ${tableLabel(definition)} needs a value that the source does not have, so the first new row will stop that table.`,
      fix: 'Give the column a default, or let it be NULL.',
    }));
}
