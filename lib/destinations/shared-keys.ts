import { DiagnosedError } from '@/lib/model/failure';
import { tableLabel, type TableName } from '@/lib/model/tables/table-name';

/** For a copy of a table whose partitions each enforce the key alone. */
export function keysAreShared(table: TableName, { furtherHint = '', permanent = false } = {}): DiagnosedError {
  return new DiagnosedError({
    code: 'destination_rejected',
    summary: `Rows in different partitions of ${tableLabel(table)} have the same key, so a change could not be matched to one row.`,
    hint: `Give the table a primary key that holds across its partitions, or set REPLICA IDENTITY FULL on each of them.${furtherHint && ` ${furtherHint}`}`,
    permanent,
  });
}
