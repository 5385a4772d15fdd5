import { destinationAdmin } from '@/lib/destinations/registry';
import { slotPrefix } from '@/lib/model/slot-names';
import { dropSlotsWithPrefix } from '@/lib/postgres/slots';
import { withBriefConnection } from '@/lib/postgres/with-brief-connection';
import { findHome, isHome } from '@/lib/store/duckdb-homes';
import {
  selectLeftoverClaims,
  selectLeftoverSlots,
  settleLeftoverClaim,
  settleLeftoverSlots,
} from '@/lib/store/leftovers';
import { unsealConnection, unsealDestination } from '@/lib/store/sealed-connection';
import type { Store } from '@/lib/store/store';
import { describeError } from '@/lib/store/store-error';

function errorOf(attempt: Promise<void>): Promise<string | null> {
  return attempt.then(() => null, describeError);
}

/** One attempt to remove what a pipeline left on its source and destinations. Neither waits for the other. */
export async function cleanUpAfter(store: Store, pipelineId: string): Promise<void> {
  const slots = await selectLeftoverSlots(store.db, pipelineId);
  const claims = await selectLeftoverClaims(store.db, pipelineId);
  await Promise.all([
    ...slots.map(async (leftover) => {
      const source = unsealConnection(store, leftover);
      const attempt = withBriefConnection(source, 'source', (client) =>
        dropSlotsWithPrefix(client, slotPrefix(pipelineId)),
      );
      await settleLeftoverSlots(store.db, pipelineId, await errorOf(attempt));
    }),
    ...claims.map(async (claim) => {
      if (!isHome(store, await findHome(store.db, claim.destination))) return;
      const attempt = destinationAdmin(unsealDestination(store, claim)).forget(pipelineId);
      await settleLeftoverClaim(store.db, claim.id, await errorOf(attempt));
    }),
  ]);
}
