import { CopyNeeded, DestinationDown } from '@/lib/engine/contract/destination';
import { DiagnosedError } from '@/lib/model/failure';
import { tableLabel, type TableName } from '@/lib/model/table-name';
import { findMisfit } from '../column-types';
import { explainFileError } from '../database';
import type { Layout } from '../layout';
import { isOutOfMemory, outOfMemory } from '../memory';

/** One copy's steps cannot be merged. The transaction is lost, and is tried again without them. */
export class CopyFailure extends Error {
  constructor(
    readonly copyId: string,
    readonly reason: DiagnosedError | CopyNeeded,
  ) {
    super(reason.message);
  }
}

export function notOurs(table: TableName): DiagnosedError {
  return new DiagnosedError({
    code: 'destination_table_exists',
    summary: `The DuckDB file already has ${tableLabel(table)}, which this pipeline did not create, or from which Tailrace's comments were removed.`,
    hint: 'Rename or drop it there.',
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

/** `layout` gives the columns that were being written, and `table` the name that people know. */
function explain(message: string, layout: Layout, table: TableName): DiagnosedError {
  const misfit = findMisfit(message);
  const column = misfit && layout.columns[misfit.columnIndex];
  if (column) {
    return new DiagnosedError({
      code: 'destination_value_unfit',
      summary: `A value in the column "${column.name}" of ${tableLabel(table)} does not fit DuckDB's ${column.type}.`,
      detail: `The value is ${misfit.value}`,
      hint: 'Change the value on the source, or leave the column out of the publication, and restart replication for this table.',
      permanent: true,
    });
  }
  if (isOutOfMemory(message)) return outOfMemory(`merge changes into ${tableLabel(table)}`, message);
  if (!message.startsWith('Constraint Error')) {
    const summary = `DuckDB could not merge changes into ${tableLabel(table)}.`;
    const hint = 'If it keeps failing, restart replication for this table.';
    return new DiagnosedError({ code: 'destination_merge_failed', summary, detail: message, hint });
  }
  const named = layout.columns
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
