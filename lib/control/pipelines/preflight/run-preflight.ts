import { found, malformed } from '@/lib/control/control-error';
import type { PreflightRequest } from '@/lib/model/api/requests';
import { defaultSettings } from '@/lib/model/pipelines/destinations-api';
import type { Preflight } from '@/lib/model/sources/api';
import { findPipeline, type PipelineRecord } from '@/lib/store/pipelines/pipelines';
import { NO_RULES, readStoredRules, type StoredRules } from '@/lib/store/rules/rules';
import { unsealDestination } from '@/lib/store/sources/sealed-connection';
import { findSource, type SourceRow } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { resolveDestination } from '../resolve-destination';
import { examine, type Candidate } from './examine';

/** What a request leaves out comes from the pipeline being edited, or else from the defaults. */
export async function candidateOn(
  store: Store,
  source: SourceRow,
  request: Omit<PreflightRequest, 'sourceId'>,
  current?: PipelineRecord,
  rulesAsRead?: StoredRules,
): Promise<Candidate> {
  const purpose = request.purpose ?? current?.purpose ?? 'report';
  if (current && purpose !== current.purpose) {
    throw malformed('purpose', "A pipeline's purpose cannot be changed. Create a new pipeline instead.");
  }
  if (purpose === 'move' && request.destination.type !== 'postgres') {
    throw malformed('purpose', 'A database can only be moved to a Postgres destination.');
  }
  const savedRules = rulesAsRead ?? (current ? await readStoredRules(store.db, current.id) : NO_RULES);
  return {
    source,
    purpose,
    publication: request.publication,
    destination: resolveDestination(store, request.destination, current && unsealDestination(store, current)),
    settings: { ...defaultSettings(request.destination.type), ...current?.settings, ...request.settings },
    rules: request.rules ?? savedRules.rules,
    savedRules,
    replaceExistingTables: request.replaceExistingTables,
    createExtensions: request.createExtensions,
    current,
  };
}

export async function toCandidate(
  store: Store,
  request: PreflightRequest,
  current?: PipelineRecord,
  rulesAsRead?: StoredRules,
): Promise<Candidate> {
  const source = found(await findSource(store.db, request.sourceId), 'source');
  return candidateOn(store, source, request, current, rulesAsRead);
}

export async function runPreflight(store: Store, request: PreflightRequest): Promise<Preflight> {
  const current = request.pipelineId ? found(await findPipeline(store.db, request.pipelineId), 'pipeline') : undefined;
  const candidate = await toCandidate(store, request, current);
  const { checks, tables, copyBytes, retention, walBudget } = await examine(store, candidate);
  return { checks, tableCount: tables.length, copyBytes, retention, walBudget };
}
