import {
  compareDatabases,
  destinationDatabase,
  storedDestination,
} from '@/lib/control/pipelines/preflight/compare-databases';
import { destinationAdmin } from '@/lib/destinations/registry';
import { slotPrefix } from '@/lib/model/pipelines/slot-names';
import { withBriefConnection } from '@/lib/postgres/connection/with-brief-connection';
import { dropSlotsWithPrefix } from '@/lib/postgres/replication/slots';
import { findHome, isHome } from '@/lib/store/pipelines/file-homes';
import {
  selectLeftoverClaims,
  selectLeftoverSlots,
  settleLeftoverClaim,
  settleLeftoverSlots,
  type LeftoverClaimRow,
} from '@/lib/store/pipelines/leftovers';
import { findPipeline } from '@/lib/store/pipelines/pipelines';
import { unsealConnection, unsealDestination } from '@/lib/store/sources/sealed-connection';
import type { Store } from '@/lib/store/store';
import { describeError } from '@/lib/store/store-error';

const SOURCE_DELETED = 'The source was deleted, so Tailrace no longer connects to it.';

function errorOf(attempt: Promise<void>): Promise<string | null> {
  return attempt.then(() => null, describeError);
}

async function forgetClaim(store: Store, claim: LeftoverClaimRow): Promise<void> {
  const settings = unsealDestination(store, claim);
  const admin = destinationAdmin(settings);
  const moved = await findPipeline(store.db, claim.pipelineId);
  if (moved) {
    // An upgrade gives a server another identity, so the place that a pipeline seems to have left may be its present one.
    const left = destinationDatabase(settings, (await admin.inspect([])).identity);
    const likeness = await compareDatabases(left, storedDestination(store, moved));
    if (likeness === 'same') return;
    if (likeness === 'unknown') throw new Error("It could not be told apart from the pipeline's present destination.");
  }
  await admin.forget(claim.pipelineId);
}

/** One attempt to remove what a pipeline left on its source and destinations. Neither waits for the other. */
export async function cleanUpAfter(store: Store, pipelineId: string): Promise<void> {
  const slots = await selectLeftoverSlots(store.db, pipelineId);
  const claims = await selectLeftoverClaims(store.db, pipelineId);
  await Promise.all([
    ...slots.map(async ({ address, secret }) => {
      if (secret === null) return settleLeftoverSlots(store.db, pipelineId, SOURCE_DELETED);
      const source = unsealConnection(store, { address, secret });
      const attempt = withBriefConnection(source, 'source', (client) =>
        dropSlotsWithPrefix(client, slotPrefix(pipelineId)),
      );
      await settleLeftoverSlots(store.db, pipelineId, await errorOf(attempt));
    }),
    ...claims.map(async (claim) => {
      if (!isHome(store, await findHome(store.db, claim.destination))) return;
      await settleLeftoverClaim(store.db, claim.id, await errorOf(forgetClaim(store, claim)));
    }),
  ]);
}
