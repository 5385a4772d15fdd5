import { resultOf } from '@/lib/control/monitoring/shared-reading';
import { groupEtlPipelines } from '@/lib/model/monitoring/consumers';
import { SAMPLE_EVERY_MS } from '@/lib/model/monitoring/history-ranges';
import type { SourceReading } from '@/lib/model/monitoring/slot-metrics';
import { followSubscriptions, nextLinks, type SourceLinks } from '@/lib/model/monitoring/topology';
import { readConsumers, readSubscriptions } from '@/lib/postgres/monitoring/consumers';
import type { SourceProbe } from '@/lib/postgres/monitoring/source-probe';
import { selectLinkedSources } from '@/lib/store/monitoring/links';
import type { Queries } from '@/lib/store/store';

/** Every second sample, so that a publisher's own sample falls between two looks. */
const SUBSCRIPTIONS_AFTER_MS = 1.5 * SAMPLE_EVERY_MS;

/** Unlike a catalog, that engine's table can be large or locked, and a sample waits for the answer. */
const ETL_AFTER_MS = 60_000;

async function withEtl(links: SourceLinks, probe: SourceProbe): Promise<SourceLinks> {
  const asked = { ...links, etlAskedAtMs: links.atMs };
  const { reading } = await resultOf(probe.run(readConsumers));
  if (!reading) return asked;
  const pipelines = groupEtlPipelines([], reading.etlTables ?? []).map(({ id, tableCounts }) => ({ id, tableCounts }));
  return { ...asked, etl: { at: new Date().toISOString(), pipelines } };
}

export async function sampleLinks(
  db: Queries,
  sourceId: string,
  reading: SourceReading,
  probe: SourceProbe,
): Promise<SourceLinks> {
  const sources = await selectLinkedSources(db, reading.hasConsumerState ? undefined : sourceId);
  const links = nextLinks(sources.find(({ id }) => id === sourceId)?.links, reading);
  if (!reading.hasConsumerState || reading.atMs - links.subscriptionsAtMs < SUBSCRIPTIONS_AFTER_MS) return links;
  const { reading: readings } = await resultOf(probe.run(readSubscriptions));
  if (!readings) return links;
  const next = {
    ...links,
    subscriptions: followSubscriptions(links, readings, sources),
    subscriptionsAtMs: Date.now(),
  };
  return reading.atMs - (links.etlAskedAtMs ?? 0) < ETL_AFTER_MS ? next : withEtl(next, probe);
}
