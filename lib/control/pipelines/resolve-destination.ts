import { isDeepStrictEqual } from 'node:util';
import { destinationAdmin } from '@/lib/destinations/registry';
import type { DestinationInspection } from '@/lib/engine/contract/destination-admin';
import type { DestinationTestRequest } from '@/lib/model/api/requests';
import type { DestinationSettings } from '@/lib/model/pipelines/destination';
import {
  definitionOf,
  hasPostgresConnection,
  type DestinationRequest,
  type DestinationTest,
} from '@/lib/model/pipelines/destinations-api';
import type { ConnectionRequest } from '@/lib/model/sources/connection-request';
import { findPipeline } from '@/lib/store/pipelines/pipelines';
import { unsealDestination } from '@/lib/store/sources/sealed-connection';
import type { Store } from '@/lib/store/store';
import { found, malformed, refuseIfBlocked, refusingFailure } from '../control-error';
import { isSameConnection, resolveWritable } from '../sources/resolve-connection';

/** What the request leaves out is kept from a stored destination of the same type. */
export function resolveDestination(
  { dataDir }: Store,
  request: DestinationRequest,
  stored?: DestinationSettings,
): DestinationSettings {
  const definition = definitionOf(request);
  const kept = stored?.type === request.type ? stored : undefined;
  const given: Record<string, unknown> = request;
  const before: Record<string, unknown> = { ...kept };
  const isUnchanged = (name: string): boolean => given[name] === undefined || given[name] === before[name];
  const settings: Record<string, unknown> = { type: request.type, ...(definition.file && { dataDir }) };
  for (const name of Object.keys(definition.requestSchema.shape)) {
    const field = definition.fields[name];
    if (!field) continue;
    const isWithheld = field.secret && !(kept && field.secret.keptFor.every(isUnchanged));
    const unkept = field.secret?.isRequired ? undefined : (field.secret?.generate?.() ?? '');
    settings[name] = given[name] ?? (isWithheld ? unkept : before[name]) ?? field.default;
    if (settings[name] === undefined) throw malformed(`destination.${name}`, `Give the destination's ${name}.`);
  }
  if (definition.hasPostgresConnection) {
    const connection = kept && hasPostgresConnection(kept) ? kept.connection : undefined;
    settings.connection = resolveWritable(request as ConnectionRequest, connection, 'destination.connectionString');
  }
  return settings as DestinationSettings;
}

export function isSameDestination(a: DestinationSettings, b: DestinationSettings): boolean {
  return hasPostgresConnection(a) && hasPostgresConnection(b)
    ? isSameConnection(a.connection, b.connection) && isDeepStrictEqual(a, { ...b, connection: a.connection })
    : isDeepStrictEqual(a, b);
}

/** Refuses a destination that cannot be reached or written to. */
export async function meetDestination(settings: DestinationSettings): Promise<DestinationInspection> {
  const inspection = await refusingFailure(destinationAdmin(settings).inspect([]));
  refuseIfBlocked(inspection.problems.map((problem) => ({ ...problem, severity: 'blocking' })));
  return inspection;
}

export async function testDestination(
  store: Store,
  { destination, pipelineId }: DestinationTestRequest,
): Promise<DestinationTest> {
  const current = pipelineId ? found(await findPipeline(store.db, pipelineId), 'pipeline') : undefined;
  const settings = resolveDestination(store, destination, current && unsealDestination(store, current));
  const { version = null } = await meetDestination(settings);
  await refusingFailure(destinationAdmin(settings).test?.() ?? Promise.resolve());
  return { version };
}
