import { randomUUID } from 'node:crypto';
import { getConfig } from '@/lib/host/config';
import { actorLabel, type Actor } from '@/lib/model/access/actor';
import { alertSchema, type Alert, type AlertSubject } from '@/lib/model/alerts/api';
import { ENDING_TEXTS } from '@/lib/model/alerts/endings';
import { describeBurst } from '@/lib/model/alerts/events';
import type { Message, Sighting } from '@/lib/model/alerts/tracking';
import { findingKey, type FindingIdentity } from '@/lib/model/monitoring/finding-identity';
import { findingPath } from '@/lib/model/monitoring/replication-paths';
import type { Finding } from '@/lib/model/pipelines/api';
import type { TableName } from '@/lib/model/tables/table-name';
import { tablePath } from '@/lib/model/tables/table-path';
import type { StoredBurst } from '@/lib/store/alerts/events';
import { selectPipelines, type PipelineRecord } from '@/lib/store/pipelines/pipelines';
import { selectSources } from '@/lib/store/sources/sources';
import type { Queries } from '@/lib/store/store';

export interface Names {
  pipelines: Map<string | null, Pick<PipelineRecord, 'name' | 'sourceId' | 'wanted'>>;
  sources: Map<string, string>;
}

export async function readNames(db: Queries): Promise<Names> {
  return {
    pipelines: new Map((await selectPipelines(db)).map((pipeline) => [pipeline.id, pipeline])),
    sources: new Map((await selectSources(db)).map(({ id, name }) => [id, name])),
  };
}

function locate(
  identity: FindingIdentity,
  names: Names,
): Omit<AlertSubject, 'severity' | 'title' | 'message' | 'nextStep'> {
  const { code, pipelineId, sourceId, slot } = identity;
  return {
    key: findingKey(identity),
    code,
    pipelineId,
    pipeline: names.pipelines.get(pipelineId)?.name ?? null,
    source: names.sources.get(sourceId) ?? null,
    slot,
    url: getConfig().publicUrl + findingPath(identity),
  };
}

function linkTables(pipelineId: string | null, tables: TableName[] = []): Pick<AlertSubject, 'tables'> {
  if (pipelineId === null || tables.length === 0) return {};
  const { publicUrl } = getConfig();
  return { tables: tables.map((table) => ({ ...table, url: publicUrl + tablePath(pipelineId, table) })) };
}

export function sight(finding: Finding & FindingIdentity, names: Names): Sighting {
  const { code, sourceId, pipelineId, slot, replica, severity, title, message, nextStep } = finding;
  const identity = { code, sourceId, pipelineId, slot, replica };
  return {
    identity,
    subject: {
      ...locate(identity, names),
      ...linkTables(pipelineId, finding.tables),
      severity,
      title,
      message,
      nextStep,
    },
  };
}

export function burstSubject(burst: StoredBurst, names: Names): AlertSubject {
  const { code, pipelineId } = burst;
  const sourceId = names.pipelines.get(pipelineId)?.sourceId ?? '';
  const place = locate({ code, pipelineId, sourceId, slot: null }, names);
  return {
    ...place,
    ...describeBurst(burst),
    ...linkTables(pipelineId, burst.tables),
    url: `${place.url}?tab=activity`,
    severity: 'info',
    nextStep: null,
  };
}

export function testSubject(actor: Actor): AlertSubject {
  return {
    key: 'test',
    code: 'test',
    severity: 'info',
    title: 'Test from Tailrace',
    message: `${actorLabel(actor)} sent this test. Alerts will arrive here.`,
    nextStep: null,
    pipelineId: null,
    pipeline: null,
    source: null,
    slot: null,
    url: `${getConfig().publicUrl}/settings/alerts`,
  };
}

/** The schema drops whatever it does not list. */
export function composeAlert(
  { subject, change, ending = 'recovered' }: Omit<Message, 'channelId'>,
  nowMs: number,
): Alert {
  const message = `${ENDING_TEXTS[ending]} It last read: ${subject.message}`;
  return alertSchema.parse({
    ...subject,
    id: randomUUID(),
    state: 'firing',
    change,
    at: new Date(nowMs).toISOString(),
    ...(change === 'resolved' && { state: 'resolved', ending, message, nextStep: null }),
  });
}
