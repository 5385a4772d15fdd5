import { alertStatusQuery, channelsQuery } from '@/lib/client/alerts';
import { listChannels } from '@/lib/control/alerts/manage-channels';
import { readAlertStatus } from '@/lib/control/alerts/read-alerts';
import type { Store } from '@/lib/control/app-store';
import { currentActor } from './page-access';
import { seed, type Seed } from './prefetched';

/** The two answers from which a page tells whether anyone would hear of an alert. */
export async function alertingSeeds(store: Store): Promise<Seed[]> {
  const reader = await currentActor();
  const [status, channels] = await Promise.all([readAlertStatus(store), listChannels(store, reader ?? undefined)]);
  return [seed(alertStatusQuery(), status), seed(channelsQuery(), channels)];
}
