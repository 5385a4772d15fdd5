import type pg from 'pg';
import type { RestartEstimate, RestartScope } from '@/lib/model/pipelines/api';
import { isInInitialSync } from '@/lib/model/pipelines/settings';
import type { LoadMethod } from '@/lib/model/tables/load';
import { startsOver } from '@/lib/model/tables/load-pace';
import { estimateLoads } from '@/lib/model/tables/restart-estimate';
import type { TableName } from '@/lib/model/tables/table-name';
import { readAllTables } from '@/lib/postgres/catalog/all-tables';
import { readPublicationRules } from '@/lib/postgres/catalog/publications';
import type { Store } from '@/lib/store/store';
import { selectTables } from '@/lib/store/tables/tables';
import { observePipeline } from '../pipelines/observe-pipeline';
import { mainSlot } from '../pipelines/summarize-pipelines';
import { withSource } from '../sources/with-source';
import { chooseTables, staysPaused } from './choose-tables';
import { canBeRepaired } from './describe-tables';

interface SourceFacts {
  /** By OID. */
  sizes: Map<number, number>;
  publishesDeletes: boolean | null;
}

async function readSourceFacts(client: pg.Client, publication: string): Promise<SourceFacts> {
  const tables = await readAllTables(client);
  const rules = (await readPublicationRules(client)).find(({ name }) => name === publication);
  return {
    sizes: new Map(tables.map(({ oid, sizeBytes }) => [oid, sizeBytes])),
    publishesDeletes: rules?.operations.includes('delete') ?? null,
  };
}

function nameOf({ schema, name }: TableName): TableName {
  return { schema, name };
}

/** What a request would do. A restart asks for the method `copy`; Repair and Recreate slot ask for `repair`. */
export async function estimateRestart(
  store: Store,
  id: string,
  request: RestartScope,
  method: LoadMethod = 'copy',
): Promise<RestartEstimate> {
  const { pipeline, observation } = await observePipeline(store, id);
  const { settings } = pipeline;
  // Tables grow, so they are measured now. With the source down, the sizes last reported have to do.
  const source = observation.reading
    ? await withSource(store, pipeline.sourceId, (client) => readSourceFacts(client, pipeline.publication))
    : undefined;
  const records = await selectTables(store.db, id);
  const chosen = chooseTables(records, request);
  // Recreating the slot gives up the table-sync slots too, which only the copy of a table with a key outlasts.
  const isSlotLost =
    pipeline.observed.failure?.code === 'slot_lost' || mainSlot(pipeline, observation).status === 'lost';
  return {
    ...estimateLoads({
      ...settings,
      tables: chosen.map((table) => ({
        ...table,
        sizeBytes: source?.sizes.get(table.oid) ?? table.sizeBytes,
        method: canBeRepaired(table) ? method : 'copy',
        inInitialSync: isInInitialSync(settings.initialSync, table),
        staysPaused: staysPaused(table, request),
        keep: table.rules?.keep,
      })),
      past: {
        copy: records.flatMap(({ lastCopy }) => lastCopy ?? []),
        repair: records.flatMap(({ lastRepair, sizeBytes }) =>
          lastRepair ? { sizeBytes: sizeBytes ?? 0, durationMs: lastRepair.durationMs } : [],
        ),
      },
    }),
    publishesDeletes: source?.publishesDeletes ?? null,
    interruptedCopies: chosen
      .filter(({ copy }) => copy && (startsOver(copy, method) || (isSlotLost && copy.resumes !== 'anywhere')))
      .map(nameOf),
    resumedTables: chosen.filter((table) => table.pauseWanted && !staysPaused(table, request)).map(nameOf),
    startsPipeline: pipeline.wanted === 'stopped',
  };
}
