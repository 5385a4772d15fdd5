import type { Check } from '@/lib/model/sources/api';
import { findPipeline, type PipelineRecord } from '@/lib/store/pipelines/pipelines';
import { unsealDestination } from '@/lib/store/sources/sealed-connection';
import type { Store } from '@/lib/store/store';
import { conflict, found, type ControlError } from '../control-error';
import { SharedReading } from '../monitoring/shared-reading';
import { withSource } from '../sources/with-source';
import { readLeftBehind } from './preflight/left-behind';

const SHARED_FOR_MS = 5000;
const readings = new WeakMap<Store, Map<string, SharedReading<Check[]>>>();

/** The publication and the source's tables may have changed since preflight. */
export async function leftBehindNow(store: Store, pipelineId: string): Promise<Check[]> {
  const pipeline = found(await findPipeline(store.db, pipelineId), 'pipeline');
  const [{ sourceId, publication }, destination] = [pipeline, unsealDestination(store, pipeline)];
  if (destination.type !== 'postgres') return [];
  return withSource(store, sourceId, (client) =>
    readLeftBehind(client, { publication, destination: destination.connection }),
  );
}

/** For a page that asks every second, and must not wait for a source that is down. Null while it is not known. */
export async function leftBehindLately(store: Store, { id, finishedAt }: PipelineRecord): Promise<Check[] | null> {
  if (finishedAt) return null;
  const known = readings.get(store) ?? new Map<string, SharedReading<Check[]>>();
  const shared = known.get(id) ?? new SharedReading(() => leftBehindNow(store, id), SHARED_FOR_MS);
  readings.set(store, known.set(id, shared));
  return (await shared.getWithoutWaiting()).reading;
}

export function whyLeftBehind(checks: Check[] | null): ControlError | undefined {
  const blocking = checks?.filter(({ severity }) => severity === 'blocking') ?? [];
  const [first] = blocking;
  return first && conflict(first.code, blocking.map(({ message }) => message).join(' '), first.fix);
}
