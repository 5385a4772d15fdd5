import { DiagnosedError } from '@/lib/model/failure';
import { formatBytes, formatRoughDuration } from '@/lib/model/format';
import { isInInitialSync, type Settings } from '@/lib/model/pipelines/settings';
import type { LoadMethod } from '@/lib/model/tables/load';
import { isKeyPerPartition, type TableShape } from '@/lib/model/tables/table-shape';
import type { Staleness } from '../contract/records';

const ASSUMED_BYTES_PER_MS = (10 * 1024 * 1024) / 1000;
const MOST_COPIES_FOR_SHARED_KEYS = 3;

/** Why a stale table's copy or repair must be left to the operator, if it must. */
export function findAutomaticCopyObstacle(
  settings: Settings,
  table: TableShape,
  sizeBytes: number,
  { reason, bySchemaChange, isRequested, request }: Staleness,
  method: LoadMethod,
  recentCopies: number,
): DiagnosedError | undefined {
  const objection = (code: string, why: string, hint: string): DiagnosedError =>
    new DiagnosedError({
      code,
      summary: `The table needs ${method === 'copy' ? 'a new copy' : 'a repair'}. ${reason} ${why}`,
      hint,
      permanent: true,
    });

  // A repair that was asked for removes no rows where deletes are not published, but a copy in its place would.
  if (request === 'copy' || (request === 'repair' && (table.publishes.deletes || method === 'repair')))
    return undefined;
  const cure = method === 'copy' ? 'Restart replication for this table' : 'Repair this table';
  if (!request && !isInInitialSync(settings.initialSync, table)) {
    return objection(
      'copy_excluded',
      'It is excluded from initial sync, so a restart would leave it empty; its rows have been kept as they were.',
      'Include it under Initial sync in Edit pipeline to have it copied, or restart it to go on from empty.',
    );
  }
  if (!table.publishes.deletes) {
    return objection(
      'copy_would_lose_rows',
      'The publication leaves out deletes, so the destination may hold rows that a copy would remove.',
      method === 'copy'
        ? 'Save the rows that you want to keep, then restart replication for this table.'
        : 'Repair this table, which keeps those rows, or restart replication for it, which removes them.',
    );
  }
  if (bySchemaChange && settings.onSchemaChange === 'error') {
    return objection(
      'schema_changed',
      'On schema change is set to stop the table.',
      `${cure} when the destination is ready for its new form.`,
    );
  }
  // An application may move a row between partitions by inserting it before it deletes the old one, as job queues do.
  // The two then share a key each time, and every copy would be undone by the next such move.
  if (isKeyPerPartition(table) && recentCopies > MOST_COPIES_FOR_SHARED_KEYS) {
    return objection(
      'copy_repeats',
      'This keeps happening, as only its partitions have the key, and a change does not say which one it is of.',
      'Give the table a primary key, or set REPLICA IDENTITY FULL on each partition. Then restart replication for it.',
    );
  }
  if (sizeBytes > settings.maxAutomaticCopyBytes && !isRequested) {
    const estimate = formatRoughDuration(sizeBytes / ASSUMED_BYTES_PER_MS);
    return objection(
      'copy_too_large',
      `At ${formatBytes(sizeBytes)} it is over the largest automatic copy, ${formatBytes(settings.maxAutomaticCopyBytes)}, and would take ${estimate}.`,
      `${cure} at a time that suits, or raise Largest automatic copy.`,
    );
  }
  return undefined;
}
