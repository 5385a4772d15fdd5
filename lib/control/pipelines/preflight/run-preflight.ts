import { found } from '@/lib/control/control-error';
import type { PreflightRequest } from '@/lib/model/api/requests';
import { defaultSettings } from '@/lib/model/pipelines/destinations-api';
import type { Preflight } from '@/lib/model/sources/api';
import { findPipeline, type PipelineRecord } from '@/lib/store/pipelines/pipelines';
import { unsealDestination } from '@/lib/store/sources/sealed-connection';
import { findSource, type SourceRow } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { resolveDestination } from '../resolve-destination';
import { examine, type Candidate } from './examine';

/** What a request leaves out comes from the pipeline being edited, or else from the defaults. */
export function candidateOn(
  store: Store,
  source: SourceRow,
  request: Omit<PreflightRequest, 'sourceId'>,
  current?: PipelineRecord,
): Candidate {
  return {
    source,
    publication: request.publication,
    destination: resolveDestination(store, request.destination, current && unsealDestination(store, current)),
    settings: { ...defaultSettings(request.destination.type), ...current?.settings, ...request.settings },
    replaceExistingTables: request.replaceExistingTables,
    current,
  };
}

export async function toCandidate(
  store: Store,
  request: PreflightRequest,
  current?: PipelineRecord,
): Promise<Candidate> {
  return candidateOn(store, found(await findSource(store.db, request.sourceId), 'source'), request, current);
}

export async function runPreflight(store: Store, request: PreflightRequest): Promise<Preflight> {
  const current = request.pipelineId ? found(await findPipeline(store.db, request.pipelineId), 'pipeline') : undefined;
  const candidate = await toCandidate(store, request, current);
  const { checks, tables, copyBytes, retention, walBudget } = await examine(store, candidate);
  return { checks, tableCount: tables.length, copyBytes, retention, walBudget };
}
