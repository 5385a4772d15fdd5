// The operator asks for a table's rows anew by restarting it, by repairing it, or by recreating the slot. Each of these
// takes the table's position away, and stores the request in its place, so that a crash does not forget it.
import { placeKey } from '@/lib/model/rules/delivered-shape';
import type { LoadMethod } from '@/lib/model/tables/load';
import type { TableShape } from '@/lib/model/tables/table-shape';
import type { DesiredState, Requests } from '../contract/assignment';
import { NEVER_WRITTEN, withPlace, type TablePlace, type TableRecord } from '../contract/records';

/** For one table, the generation of the latest request of each kind. */
export type Requested = Record<LoadMethod, number>;

export function requestedOf({ restarts, repairs }: DesiredState, oid: number): Requested {
  const latest = (requests?: Requests): number => Math.max(requests?.all ?? 0, requests?.byOid[oid] ?? 0);
  return { copy: latest(restarts), repair: latest(repairs) };
}

/** The request that the record has yet to take up. */
export function pendingRequest(record: TableRecord | undefined, requested: Requested): LoadMethod | undefined {
  if (!record) return undefined;
  if (requested.copy > record.generation) return 'copy';
  return requested.repair > record.generation ? 'repair' : undefined;
}

export function requestedPlace(request: LoadMethod): TablePlace {
  const reason = `A ${request === 'copy' ? 'restart' : 'repair'} was asked for.`;
  return { kind: 'stale', reason, bySchemaChange: false, request };
}

/** For when the main slot has been made anew, and the changes since the record's position are lost. */
export function recreated(record: TableRecord): TableRecord {
  return withPlace(record, requestedPlace('repair'));
}

/**
 * The same for when the source is another server, as after an upgrade, where the stored OIDs stand for other tables. A
 * table can then only be copied. That still replaces stored rows, so it must not pass for a first copy, which nothing limits.
 */
export function recreatedElsewhere(records: TableRecord[], published: Iterable<TableShape>): TableRecord[] {
  const byName = new Map(records.map((record) => [placeKey(record.shape), record]));
  const place = { ...requestedPlace('repair'), needsCopy: true };
  return [...published].flatMap((shape) => {
    const generation = byName.get(placeKey(shape))?.generation;
    return generation === undefined ? [] : [{ shape, shapeLsn: NEVER_WRITTEN, generation, startedEmpty: false, place }];
  });
}
