import { CopyNeeded, DestinationDown } from '@/lib/engine/contract/errors';
import { DiagnosedError } from '@/lib/model/failure';
import { tableLabel, type TableName } from '@/lib/model/tables/table-name';
import { findMisfit } from '../column-types';
import { explainFileError } from '../database';
import type { Layout } from '../layout';
import { isOutOfMemory, outOfMemory } from '../memory';
import type { DefinedColumn, Definition } from './definition';

/** One copy's steps cannot be merged. The transaction is lost, and is tried again without them. */
export class CopyFailure extends Error {
  constructor(
    readonly copyId: string,
    readonly reason: DiagnosedError | CopyNeeded,
  ) {
    super(reason.message);
  }
}

export function copyIsGone({ isStaging }: { isStaging?: boolean }): CopyNeeded {
  const what = isStaging ? 'Its staging table' : 'It';
  return new CopyNeeded(`${what} is gone from the destination, or no longer as Tailrace left it.`);
}

export function notOurs(table: TableName): DiagnosedError {
  return new DiagnosedError({
    code: 'destination_table_exists',
    summary: `The DuckDB file already has ${tableLabel(table)}, which this pipeline did not create, or from which Tailrace's comments were removed.`,
    hint: 'Rename or drop it there, or confirm replacing its rows under Edit pipeline.',
  });
}

export function fedByAnother(table: TableName): DiagnosedError {
  return new DiagnosedError({
    code: 'destination_table_taken',
    summary: `Another pipeline feeds ${tableLabel(table)} in the DuckDB file.`,
    hint: 'Give this pipeline another database, or delete the other. If that one is gone for good, drop the table there.',
  });
}

export function collides(table: TableName, other: TableName): DiagnosedError {
  return new DiagnosedError({
    code: 'destination_name_collision',
    summary: `${tableLabel(table)} would collide with ${tableLabel(other)}, as DuckDB ignores letter case in names.`,
    hint: 'Rename one of them, or leave it out of the publication.',
  });
}

export function columnCannotHold(table: TableName, column: DefinedColumn, type: string): DiagnosedError {
  const why = column.isGenerated ? 'is generated' : `is of the type ${column.type}`;
  return new DiagnosedError({
    code: 'destination_column_unfit',
    summary: `In DuckDB, the column "${column.name}" of ${tableLabel(table)} ${why}, so it cannot hold the source's values.`,
    hint: `Make it a plain column of the type ${type}, or rename it so that Tailrace adds its own.`,
  });
}

export function columnInTheWay(table: TableName, column: string): DiagnosedError {
  return new DiagnosedError({
    code: 'destination_column_in_the_way',
    summary: `The source now has a column "${column}", and ${tableLabel(table)} has one of that name in DuckDB that Tailrace did not make.`,
    hint: 'Rename or drop that column in DuckDB. The table then catches up by itself.',
  });
}

export function indexInTheWay(table: TableName, index: string, detail: string): DiagnosedError {
  return new DiagnosedError({
    code: 'destination_index_in_the_way',
    summary: `The index "${index}" that someone added in DuckDB does not suit the new form or rows of ${tableLabel(table)}.`,
    detail,
    hint: 'Drop that index. The table then catches up by itself.',
  });
}

export function cannotBeAltered(table: Definition, detail: string): DiagnosedError {
  const others = [...new Set(table.referencedBy)].map((name) => tableLabel({ schema: table.schema, name }));
  const obstacle =
    others.length > 0
      ? `a foreign key of ${others.join(', ')} points at it`
      : 'of a constraint or column that someone added';
  return new DiagnosedError({
    code: 'destination_table_not_alterable',
    summary: `DuckDB cannot change ${tableLabel(table)} as the source did, because ${obstacle}.`,
    detail,
    hint:
      others.length > 0
        ? 'Make the other table again without that foreign key. This one then catches up by itself.'
        : 'Remove what is in the way, and the table catches up by itself. Or save what you need and drop the table, which has it copied again.',
  });
}

export function hasTrigger(table: Definition): DiagnosedError {
  return new DiagnosedError({
    code: 'destination_trigger',
    summary: `In DuckDB, ${tableLabel(table)} has the trigger "${table.triggers.join('", "')}", which could change its rows.`,
    hint: 'Drop that trigger.',
  });
}

/** Whether DuckDB turned a statement down for what it says, and not for want of memory or disk. */
export function isRefusal(error: unknown): error is Error {
  return /^(Binder|Catalog|Constraint|Dependency|Not implemented) Error/.test((error as Error).message);
}

/** `layout` gives the columns that were being written, and `table` the name that people know. */
function explain(message: string, layout: Layout, table: TableName): DiagnosedError {
  const misfit = findMisfit(message);
  const column = misfit && layout.columns[misfit.columnIndex];
  if (column && misfit.isLabel) {
    return new DiagnosedError({
      code: 'destination_column_unfit',
      summary: `In DuckDB, the column "${column.name}" of ${tableLabel(table)} is an enum that lacks one of the source's values.`,
      detail: `The value is ${misfit.value}`,
      hint: 'Give the column an enum that has it, or the type VARCHAR. The table then catches up by itself.',
    });
  }
  if (column) {
    return new DiagnosedError({
      code: 'destination_value_unfit',
      summary: `A value in the column "${column.name}" of ${tableLabel(table)} does not fit DuckDB's ${column.type}.`,
      detail: `The value is ${misfit.value}`,
      hint: 'Keep this column as text. Or change the value on the source, and restart replication for this table.',
      column: column.name,
      permanent: true,
    });
  }
  if (isOutOfMemory(message)) return outOfMemory(`merge changes into ${tableLabel(table)}`, message);
  if (!message.startsWith('Constraint Error')) {
    const summary = `DuckDB could not merge changes into ${tableLabel(table)}.`;
    const hint = 'If it keeps failing, restart replication for this table.';
    return new DiagnosedError({ code: 'destination_merge_failed', summary, detail: message, hint });
  }
  if (message.includes('still referenced by a foreign key')) {
    return new DiagnosedError({
      code: 'destination_constraint',
      summary: `A foreign key that someone added in DuckDB points at a row of ${tableLabel(table)} that has to be deleted or replaced.`,
      detail: message,
      hint: 'Delete the rows that point at it, or make their table again without the foreign key. This one then catches up by itself.',
    });
  }
  // DuckDB's message for a foreign key names the other table's columns.
  const named = (message.includes('foreign key') ? [] : layout.columns)
    .filter(
      ({ name }) =>
        [`"${name}: `, `, ${name}: `, `(${name} `].some((form) => message.includes(form)) ||
        message.endsWith(`.${name}`),
    )
    .map(({ name }) => `"${name}"`);
  return new DiagnosedError({
    code: 'destination_constraint',
    summary: `A constraint that someone added in DuckDB refuses a row of ${tableLabel(table)}${named.length > 0 ? ` (column ${named.join(', ')})` : ''}.`,
    detail: message,
    hint: 'Drop that constraint or unique index. The table then catches up by itself.',
  });
}

/** The error to throw for one that arose while a copy was being merged. */
export function blameCopy(error: unknown, copyId: string, layout: Layout, table: TableName): Error {
  if (error instanceof CopyFailure || error instanceof DestinationDown) return error;
  if (error instanceof CopyNeeded || error instanceof DiagnosedError) return new CopyFailure(copyId, error);
  const { message } = error as Error;
  return /^(IO|FATAL) Error/.test(message)
    ? explainFileError(error)
    : new CopyFailure(copyId, explain(message, layout, table));
}
