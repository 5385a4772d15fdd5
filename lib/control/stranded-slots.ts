import type { DatabaseIdentity } from '@/lib/engine/contract/destination-admin';
import type { Check } from '@/lib/model/api/source';
import type { ConnectionAddress } from '@/lib/model/connection';
import { formatAddress } from '@/lib/model/format';
import { slotPrefix } from '@/lib/model/slot-names';
import { listNames } from '@/lib/model/table-list';
import type { PipelineRecord } from '@/lib/store/pipelines';
import { unsealConnection } from '@/lib/store/sealed-connection';
import type { SourceRow } from '@/lib/store/sources';
import type { Store } from '@/lib/store/store';
import { dropSlotsSql } from './drop-slots-sql';
import { readLiveNow } from './live-readings';
import { isSameDatabase } from './preflight/overlap-checks';
import { meetServer } from './test-connection';

/** After a failover or a restore the old database is gone, and there is nothing to protect. */
const GONE = ['source_unreachable', 'source_database_missing'];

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
  target: ConnectionAddress & { identity: DatabaseIdentity },
): Promise<Check[]> {
  // At the same address, whatever was there before is either this database or gone.
  if (pipelines.length === 0 || formatAddress(target) === formatAddress(source.address)) return [];
  // The stored identity is for when the stored password no longer lets us ask.
  const present = await meetServer(unsealConnection(store, source), 'source').catch(() => source);
  if (isSameDatabase(present.identity, target.identity)) return [];
  const { reading, error } = await readLiveNow(store, source);
  if (error) {
    const fix = `The present one does not let Tailrace look. ${error.summary} Mend that connection first, or add this database as a new source.`;
    return GONE.includes(error.code) ? [] : [stranding(pipelines, 'may', fix)];
  }
  const stranded = pipelines.filter(({ id }) => reading.slots.some(({ name }) => name.startsWith(slotPrefix(id))));
  const fix =
    'Add it as a new source. To move these pipelines instead, stop them and run this on the present database; each then needs a new copy.';
  const sql = stranded.map(({ id }) => dropSlotsSql(id)).join('\n');
  return stranded.length > 0 ? [{ ...stranding(stranded, 'would', fix), sql }] : [];
}
