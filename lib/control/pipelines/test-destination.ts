import { destinationAdmin } from '@/lib/destinations/registry';
import type { DestinationInspection } from '@/lib/engine/contract/destination-admin';
import type { DestinationTestRequest } from '@/lib/model/api/requests';
import type { DestinationSettings } from '@/lib/model/pipelines/destination';
import type { DestinationTest } from '@/lib/model/pipelines/destinations-api';
import { findPipeline } from '@/lib/store/pipelines/pipelines';
import { unsealDestination } from '@/lib/store/sources/sealed-connection';
import type { Store } from '@/lib/store/store';
import { found, refuseIfBlocked, refusingFailure } from '../control-error';
import { resolveDestination } from './resolve-destination';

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
  const { version = null } = await meetDestination(
    resolveDestination(store, destination, current && unsealDestination(store, current)),
  );
  return { version };
}
