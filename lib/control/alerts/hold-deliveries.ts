import { silenceOf, type Silence } from '@/lib/model/alerts/silences';
import type { TrackedAlert } from '@/lib/model/alerts/tracking';
import { moveDeliveries, selectUnsent } from '@/lib/store/alerts/deliveries';
import type { Queries } from '@/lib/store/store';
import type { Names } from './compose-alert';

/**
 * Takes the messages that a silence covers out of their queues, and puts back those that are still true once it has
 * ended. The channel still counts as told, since an attempt whose answer was lost may have reached a pager, which is
 * then owed the alert's end.
 */
export async function holdSilenced(
  tx: Queries,
  silences: Silence[],
  alerts: Map<string, TrackedAlert>,
  names: Names,
): Promise<void> {
  const held: number[] = [];
  const freed: number[] = [];
  for (const { id, state, alert: message } of await selectUnsent(tx)) {
    const { key, change, pipelineId } = message;
    const alert = alerts.get(key);
    const sourceId = alert?.identity.sourceId ?? names.pipelines.get(pipelineId)?.sourceId ?? '';
    const isSilenced = silenceOf(silences, { ...message, sourceId }) !== undefined;
    const isStillTrue =
      change === 'event' || (alert?.clearChecks === 0 && alert.firedAt !== null && alert.absence !== 'superseded');
    if (isSilenced && state !== 'silenced') held.push(id);
    if (!isSilenced && state === 'silenced' && isStillTrue) freed.push(id);
  }
  await moveDeliveries(tx, held, 'silenced');
  await moveDeliveries(tx, freed, 'pending');
}
