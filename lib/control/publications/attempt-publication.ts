import type {
  PreviewPublicationRequest,
  PublicationPreview,
  UpdatePublicationRequest,
} from '@/lib/model/api/publications';
import type { Publication } from '@/lib/model/api/source';
import { readDefinition } from '@/lib/postgres/publication-definition';
import { asScript, publicationStatements } from '@/lib/postgres/publication-sql';
import { readServerFacts } from '@/lib/postgres/server-facts';
import { unsealConnection } from '@/lib/store/sealed-connection';
import { findSource } from '@/lib/store/sources';
import type { Store } from '@/lib/store/store';
import { conflict, found, nameTaken, refuseIfBlocked } from '../control-error';
import { listPublications } from '../list-publications';
import { postgresDatabase, stateStoreDatabase } from '../preflight/compare-databases';
import { ownSchemas } from '../preflight/overlap-checks';
import { withSource } from '../with-source';
import { planPublication, type Plan } from './plan-publication';
import { runPlan } from './run-plan';

type AttemptRequest = PreviewPublicationRequest & Pick<UpdatePublicationRequest, 'reviewedSql'>;

function refuseIfUnreviewed({ before, after }: Plan, { reviewedSql }: AttemptRequest): void {
  if (reviewedSql === undefined || reviewedSql === asScript(publicationStatements(before, after))) return;
  const hint = 'Nothing was run. Open it again, and repeat your change.';
  throw conflict('publication_changed', 'The publication or its tables have changed since the review.', hint);
}

export async function attemptPublication(
  store: Store,
  sourceId: string,
  request: AttemptRequest,
  ending: 'commit' | 'rollback',
): Promise<{ plan: Plan; outcome: PublicationPreview }> {
  const connection = unsealConnection(store, found(await findSource(store.db, sourceId), 'source'));
  const stateStore = await stateStoreDatabase(store);
  return withSource(store, sourceId, async (client) => {
    const before = await readDefinition(client, request.name);
    if (request.action === 'update') found(before ?? undefined, 'publication');
    else if (before) throw nameTaken('publication', request.name);
    const source = postgresDatabase(connection, (await readServerFacts(client)).identity);
    const plan = await planPublication(client, request, before, await ownSchemas(source, stateStore));
    refuseIfUnreviewed(plan, request);
    return { plan, outcome: await runPlan(client, plan, ending) };
  });
}

/** Refuses what would make the application's own updates and deletes fail, and what the role may not do. */
export async function commitPublication(
  store: Store,
  sourceId: string,
  request: AttemptRequest,
): Promise<{ publication: Publication; changed: boolean }> {
  const { checks, mayRun, sql } = (await attemptPublication(store, sourceId, request, 'commit')).outcome;
  refuseIfBlocked(checks);
  if (!mayRun) {
    const message = `Tailrace's role may not ${request.action === 'create' ? 'create' : 'change'} this publication.`;
    const fix = 'Run this on the source as an administrator, or as the owner of the publication and its tables.';
    refuseIfBlocked([{ code: 'source_permission_denied', severity: 'blocking', message, fix, sql }]);
  }
  const publication = (await listPublications(store, sourceId)).find(({ name }) => name === request.name);
  return { publication: found(publication, 'publication'), changed: sql !== '' };
}
