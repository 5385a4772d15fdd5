import type { RestartEstimate, RestartScope } from '@/lib/model/pipelines/api';
import { isInInitialSync } from '@/lib/model/pipelines/settings';
import { estimateCopy } from '@/lib/model/tables/restart-estimate';
import { readAllTables } from '@/lib/postgres/catalog/all-tables';
import type { Store } from '@/lib/store/store';
import { selectTables } from '@/lib/store/tables/tables';
import { observePipeline } from '../pipelines/observe-pipeline';
import { withSource } from '../sources/with-source';
import { chooseTables, staysPaused } from './choose-tables';

export async function estimateRestart(store: Store, id: string, request: RestartScope): Promise<RestartEstimate> {
  const { pipeline, observation } = await observePipeline(store, id);
  // Tables grow, so they are measured now. With the source down, the sizes last reported have to do.
  const measured = observation.reading ? await withSource(store, pipeline.sourceId, readAllTables) : [];
  const sizes = new Map(measured.map(({ oid, sizeBytes }) => [oid, sizeBytes]));
  const records = await selectTables(store.db, id);
  const chosen = new Set(chooseTables(records, request));
  return {
    ...estimateCopy({
      tables: [...chosen].map((table) => ({
        ...table,
        sizeBytes: sizes.get(table.oid) ?? table.sizeBytes,
        inInitialSync: isInInitialSync(pipeline.settings.initialSync, table),
        staysPaused: staysPaused(table, request),
      })),
      pastCopies: records.flatMap(({ lastCopy }) => lastCopy ?? []),
      costPerGbCopied: pipeline.settings.costPerGbCopied,
    }),
    interruptedCopies: records
      .filter((table) => pipeline.observed.hasProcess && table.reported === 'copying' && !chosen.has(table))
      .map(({ schema, name }) => ({ schema, name })),
    resumedTables: [...chosen]
      .filter((table) => table.pauseWanted && !staysPaused(table, request))
      .map(({ schema, name }) => ({ schema, name })),
    startsPipeline: pipeline.wanted === 'stopped',
  };
}
