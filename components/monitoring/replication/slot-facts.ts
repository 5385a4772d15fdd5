import type { SlotContext } from '@/components/status/slot-readings';
import type { ForeignSlot, SourceReplication } from '@/lib/model/monitoring/api';
import { lacksMonitor } from './entries';

export function slotContext(slot: ForeignSlot, source: SourceReplication): SlotContext {
  return { caughtUp: slot.waitingToSyncBytes === 0, lacksMonitor: lacksMonitor(source) };
}

/** A few words that tell whose slot it is. */
export function slotFacts(slot: ForeignSlot, source: SourceReplication): string[] {
  const replica = source.replicas.find(({ id }) => id === slot.replicaId);
  const reader = slot.consumer?.applicationName;
  return [
    slot.kind === 'physical' ? 'Physical' : slot.plugin,
    /^pg_\d+_sync_\d+_\d+$/.test(slot.name) && 'A subscription’s table copy',
    slot.temporary && 'Temporary',
    slot.database !== null && slot.database !== source.database && `Database ${slot.database}`,
    replica ? `Replica ${replica.name}` : reader !== slot.name && reader,
  ].filter((fact): fact is string => Boolean(fact));
}
