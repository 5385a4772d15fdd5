import type { CreatePublicationRequest, UpdatePublicationRequest } from '@/lib/model/publications/api';
import { planRules } from '@/lib/model/rules/plan-rules';
import type { Publication } from '@/lib/model/sources/api';
import { readAllTables } from '@/lib/postgres/catalog/all-tables';
import { readPublishedOids } from '@/lib/postgres/catalog/publications';
import { recordActivity } from '@/lib/store/pipelines/activity';
import { lockPipeline, selectPipelines, type PipelineRecord } from '@/lib/store/pipelines/pipelines';
import { readStoredRules, showTablesUnder } from '@/lib/store/rules/rules';
import type { Store } from '@/lib/store/store';
import { listTablesAs, type PublishedTable } from '@/lib/store/tables/tables';
import { currentActor } from '../audit/record-change';
import { stateOf } from '../pipelines/summarize-pipelines';
import { readRuledSource } from '../rules/examine-rules';
import { withSource } from '../sources/with-source';
import { commitPublication } from './attempt-publication';

export async function createPublication(
  store: Store,
  sourceId: string,
  request: CreatePublicationRequest,
): Promise<Publication> {
  return (await commitPublication(store, sourceId, { ...request, action: 'create' })).publication;
}

const isStopped = (pipeline: PipelineRecord): boolean => stateOf(pipeline) === 'stopped';

function readMembers(store: Store, sourceId: string, publication: string): Promise<PublishedTable[]> {
  return withSource(store, sourceId, async (client) => {
    const oids = (await readPublishedOids(client)).get(publication);
    return (await readAllTables(client)).filter(({ oid }) => oids?.has(oid));
  });
}

/** Pipelines need no restart: they see the change in the source's catalog. A stopped one has its list made for it. */
export async function updatePublication(
  store: Store,
  { sourceId, name }: { sourceId: string; name: string },
  request: UpdatePublicationRequest,
): Promise<Publication> {
  const { publication, changed } = await commitPublication(store, sourceId, { ...request, name, action: 'update' });
  if (!changed) return publication;
  const readers = (await selectPipelines(store.db, sourceId)).filter((pipeline) => pipeline.publication === name);
  const members = readers.some(isStopped) && (await readMembers(store, sourceId, name));
  for (const { id } of readers) {
    const hasRules = members && (await readStoredRules(store.db, id)).revision > 0;
    const source = hasRules && (await readRuledSource(store, sourceId, name));
    await store.transaction(async (tx) => {
      const pipeline = await lockPipeline(tx, id);
      if (pipeline?.publication !== name) return;
      if (members && isStopped(pipeline)) await listTablesAs(tx, id, members);
      if (source && isStopped(pipeline)) {
        const saved = await readStoredRules(tx, id);
        await showTablesUnder(tx, id, planRules(saved, saved.rules, source));
      }
      await recordActivity(tx, id, { actor: currentActor(), kind: 'change', summary: 'Changed the publication.' });
    });
  }
  return publication;
}
