import type { Check } from '@/lib/model/api/source';
import type { ConnectionAddress } from '@/lib/model/connection';
import { formatAddress } from '@/lib/model/format';
import { isSlotOfAny } from '@/lib/model/slot-names';
import { listNames } from '@/lib/model/table-list';
import type { ServerFacts } from '@/lib/postgres/server-facts';
import type { LeftoverSlotsRow } from '@/lib/store/leftovers';
import type { PipelineRecord } from '@/lib/store/pipelines';
import { unsealConnection } from '@/lib/store/sealed-connection';
import type { SourceRow } from '@/lib/store/sources';
import type { Store } from '@/lib/store/store';
import { dropSlotsSql } from './drop-slots-sql';
import { readLiveNow } from './live-readings';
import { isSameDatabase } from './preflight/overlap-checks';
import { meetServer } from './test-connection';

/** What a source is about to be pointed at. */
export type Target = ConnectionAddress & Pick<ServerFacts, 'identity' | 'slotNames'>;

/** After a failover or a restore the old database is gone, and there is nothing to protect. */
const GONE = ['source_unreachable', 'source_database_missing'];

const hasSlotOf = (pipelineId: string, slotNames: string[]): boolean =>
  slotNames.some((name) => isSlotOfAny([pipelineId], name));

function stranding(pipelines: PipelineRecord[], verb: string, fix: string): Check {
  const names = listNames(pipelines.map(({ name }) => `"${name}"`));
  return {
    code: 'slots_stranded',
    severity: 'blocking',
    message: `This is another database. The slots of ${names} ${verb} stay on the present one, retaining its WAL unwatched.`,
    fix,
  };
}

/** Whether pointing a source at `target` would leave its pipelines' slots behind. */
export async function checkNoSlotsStranded(
  store: Store,
  source: SourceRow,
  pipelines: PipelineRecord[],
  target: Target,
): Promise<Check[]> {
  // At the same address, whatever was there before is either this database or gone.
  if (pipelines.length === 0 || formatAddress(target) === formatAddress(source.address)) return [];
  // The stored identity is for when the stored password no longer lets us ask.
  const present = await meetServer(unsealConnection(store, source), 'source').catch(() => source);
  // A promoted standby or a restored clone has the same identity, and mostly not the slots.
  const isAlike = isSameDatabase(present.identity, target.identity);
  const absent = pipelines.filter(({ id }) => !isAlike || !hasSlotOf(id, target.slotNames));
  if (absent.length === 0) return [];
  const { reading, error } = await readLiveNow(store, source);
  if (error) {
    const fix = `The present one does not let Tailrace look. ${error.summary} Mend that connection first, or add this database as a new source.`;
    return isAlike || GONE.includes(error.code) ? [] : [stranding(pipelines, 'may', fix)];
  }
  const slotNames = reading.slots.map(({ name }) => name);
  const stranded = absent.filter(({ id }) => hasSlotOf(id, slotNames));
  const fix =
    'Add it as a new source. To move these pipelines instead, stop them and run this on the present database; each then needs a new copy.';
  const sql = stranded.map(({ id }) => dropSlotsSql(id)).join('\n');
  return stranded.length > 0 ? [{ ...stranding(stranded, 'would', fix), sql }] : [];
}

/** Whether a deleted pipeline's clean-up should use `target` too. On another server it would find nothing, and end. */
export function leadsToLeftover(target: Target, { address, pipelineId }: LeftoverSlotsRow): boolean {
  return formatAddress(target) === formatAddress(address) || hasSlotOf(pipelineId, target.slotNames);
}
