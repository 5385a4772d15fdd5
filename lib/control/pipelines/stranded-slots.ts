import { formatAddress } from '@/lib/model/format';
import { isSlotOfAny } from '@/lib/model/pipelines/slot-names';
import type { Check } from '@/lib/model/sources/api';
import type { ConnectionSettings } from '@/lib/model/sources/connection';
import { listNames } from '@/lib/model/tables/table-list';
import type { ServerFacts } from '@/lib/postgres/connection/server-facts';
import { selectLeftoverSlots } from '@/lib/store/pipelines/leftovers';
import type { PipelineRecord } from '@/lib/store/pipelines/pipelines';
import { unsealConnection } from '@/lib/store/sources/sealed-connection';
import type { SourceRow } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { readLiveNow } from '../monitoring/live-readings';
import { meetServer } from '../sources/test-connection';
import { dropSlotsSql } from './delete-pipeline';
import { compareServers, mayBeSameDatabase, postgresDatabase } from './preflight/compare-databases';
import { checkReplication } from './preflight/replication-check';

/** What a source is about to be pointed at. */
export interface Target extends ServerFacts {
  connection: ConnectionSettings;
}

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
  if (pipelines.length === 0 || formatAddress(target.connection) === formatAddress(source.address)) return [];
  const connection = unsealConnection(store, source);
  // The stored identity is for when the stored password no longer lets us ask.
  const present = await meetServer(connection, 'source').catch(() => source);
  // A clone may have copies of the slots, and the originals would stay behind all the same.
  const isAlike = await mayBeSameDatabase(
    postgresDatabase(connection, present.identity),
    postgresDatabase(target.connection, target.identity),
  );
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

/** On another server, a clone included, a clean-up would end without having dropped the real slots. */
async function mayReplace(kept: ConnectionSettings, target: Target): Promise<boolean> {
  const likeness = await compareServers(postgresDatabase(target.connection, null), postgresDatabase(kept, null));
  if (likeness === 'different') return false;
  // A role that only watches may not drop slots, so it replaces no connection that works.
  const mayDrop = (await checkReplication(target.connection, target)).length === 0;
  return mayDrop || !(await meetServer(kept, 'source').catch(() => undefined));
}

/** The deleted pipelines whose clean-up should go on through `target`. */
export async function findLeftoversAt(store: Store, target: Target): Promise<string[]> {
  const found: string[] = [];
  for (const { pipelineId, address, secret } of await selectLeftoverSlots(store.db)) {
    const isSameAddress = formatAddress(target.connection) === formatAddress(address);
    if (!isSameAddress && (target.isStandby || !hasSlotOf(pipelineId, target.slotNames))) continue;
    if (secret === null || (await mayReplace(unsealConnection(store, { address, secret }), target)))
      found.push(pipelineId);
  }
  return found;
}
