import { slotPrefix } from '@/lib/model/pipelines/slot-names';
import { quoteLiteral } from '@/lib/postgres/identifiers';

/** For an operator to run on the source. */
export function dropSlotsSql(pipelineId: string): string {
  return `select pg_drop_replication_slot(slot_name) from pg_replication_slots
where starts_with(slot_name, ${quoteLiteral(slotPrefix(pipelineId))});`;
}
