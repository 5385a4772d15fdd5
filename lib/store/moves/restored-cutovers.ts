import { eq } from 'drizzle-orm';
import { CUTOVER_FAILURES } from '@/lib/model/moves/failures';
import { recordActivity } from '../pipelines/activity';
import { cutovers } from '../schema/moves';
import type { Queries } from '../store';
import { failCutover } from './cutovers';

const MAY_BE_FROZEN =
  'The source may still be read-only. Tailrace leaves it so, since a cutover may have been done after the backup was made. If none was, give it its writes back with the SQL on the Cutover tab.';

/** None goes on, since nobody is waiting to switch the application over any more. */
export async function endRestoredCutovers(tx: Queries, mayBeOutdated: boolean): Promise<void> {
  const { restored } = CUTOVER_FAILURES;
  const running = await tx.select({ id: cutovers.pipelineId }).from(cutovers).where(eq(cutovers.state, 'running'));
  for (const { id } of running) await failCutover(tx, id, restored);
  if (!mayBeOutdated) return;
  const frozen = await tx
    .update(cutovers)
    .set({ needsThaw: false, thawError: null, error: { ...restored, hint: MAY_BE_FROZEN } })
    .where(eq(cutovers.needsThaw, true))
    .returning({ id: cutovers.pipelineId });
  for (const { id } of frozen) await recordActivity(tx, id, { kind: 'error', summary: MAY_BE_FROZEN });
}
