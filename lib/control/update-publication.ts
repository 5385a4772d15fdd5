import type { UpdatePublicationRequest } from '@/lib/model/api/publications';
import type { Publication } from '@/lib/model/api/source';
import { readAllTables } from '@/lib/postgres/all-tables';
import { readPublishedOids } from '@/lib/postgres/publications';
import { recordActivity } from '@/lib/store/activity';
import { listTablesAs, type PublishedTable } from '@/lib/store/pipeline-tables';
import { lockPipeline, selectPipelines } from '@/lib/store/pipelines';
import type { Store } from '@/lib/store/store';
import { conflict } from './control-error';
import { attemptPublication, commitPublication } from './publications/attempt-publication';
import { stateOf } from './summarize-pipelines';
import { withSource } from './with-source';

function readMembers(store: Store, sourceId: string, publication: string): Promise<PublishedTable[]> {
  return withSource(store, sourceId, async (client) => {
    const oids = (await readPublishedOids(client)).get(publication);
    return (await readAllTables(client)).filter(({ oid }) => oids?.has(oid));
  });
}

/** Pipelines need no restart: they see the change in the source's catalog. A stopped one has its list made for it. */
export async function updatePublication(
  store: Store,
  actor: string,
  { sourceId, name }: { sourceId: string; name: string },
  { reviewedSql, ...change }: UpdatePublicationRequest,
): Promise<Publication> {
  const request = { ...change, name, action: 'update' } as const;
  if (reviewedSql !== undefined) {
    const { outcome } = await attemptPublication(store, sourceId, request, 'rollback');
    const hint = 'Nothing was run. Open it again, and repeat your change.';
    if (outcome.sql !== reviewedSql)
      throw conflict('publication_changed', 'The publication or its tables have changed since the review.', hint);
  }
  const { publication, changed } = await commitPublication(store, sourceId, request);
  const readers = (await selectPipelines(store.db, sourceId)).filter((pipeline) => pipeline.publication === name);
  if (!changed || readers.length === 0) return publication;
  const members = await readMembers(store, sourceId, name);
  for (const { id } of readers) {
    await store.transaction(async (tx) => {
      const pipeline = await lockPipeline(tx, id);
      if (pipeline?.publication !== name) return;
      if (stateOf(pipeline) === 'stopped') await listTablesAs(tx, id, members);
      await recordActivity(tx, id, { actor, kind: 'change', summary: 'Changed the publication.' });
    });
  }
  return publication;
}
