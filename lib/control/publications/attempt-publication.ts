import type pg from 'pg';
import type {
  PreviewPublicationRequest,
  PublicationPreview,
  UpdatePublicationRequest,
} from '@/lib/model/publications/api';
import type { Check, Publication } from '@/lib/model/sources/api';
import { checkRights } from '@/lib/postgres/catalog/rights-checks';
import { readServerFacts } from '@/lib/postgres/connection/server-facts';
import { readDefinition } from '@/lib/postgres/publications/publication-definition';
import { asScript, publicationStatements } from '@/lib/postgres/publications/publication-sql';
import { selectPipelines, type PipelineRecord } from '@/lib/store/pipelines/pipelines';
import { unsealConnection } from '@/lib/store/sources/sealed-connection';
import { findSource } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { changeAtSource } from '../audit/change-at-source';
import { publicationChange } from '../audit/publication-change';
import { conflict, found, nameTaken, refuseIfBlocked } from '../control-error';
import { checkMovedPublication } from '../moves/preflight/left-behind';
import { postgresDatabase, stateStoreDatabase } from '../pipelines/preflight/compare-databases';
import { ownSchemas } from '../pipelines/preflight/overlap-checks';
import { withSource } from '../sources/with-source';
import { planPublication, type Plan } from './plan-publication';
import { listPublications } from './read-publications';
import { checkReader, readArrivals } from './reader-checks';
import { runPlan } from './run-plan';

type AttemptRequest = PreviewPublicationRequest & Pick<UpdatePublicationRequest, 'reviewedSql'>;

function refuseIfUnreviewed({ before, after }: Plan, { reviewedSql }: AttemptRequest): void {
  if (reviewedSql === undefined || reviewedSql === asScript(publicationStatements(before, after))) return;
  const hint = 'Nothing was run. Open it again, and repeat your change.';
  throw conflict('publication_changed', 'The publication or its tables have changed since the review.', hint);
}

/** Whoever sends a change with no preview has not seen the warnings that its tables would stop in Error. */
function refuseIfUnwarned(checks: Check[], { action, reviewedSql }: AttemptRequest): void {
  if (action === 'create' || reviewedSql !== undefined) return;
  const anyway = "To publish it all the same, send a preview's SQL as reviewedSql.";
  refuseIfBlocked(
    checks.map((check) =>
      check.severity === 'blocking' ? check : { ...check, severity: 'blocking', fix: `${check.fix} ${anyway}` },
    ),
  );
}

const wasRun = ({ sql, mayRun }: PublicationPreview): boolean => mayRun && sql !== '';

export async function attemptPublication(
  store: Store,
  sourceId: string,
  request: AttemptRequest,
  ending: 'commit' | 'rollback',
): Promise<{ plan: Plan; outcome: PublicationPreview; readers: PipelineRecord[] }> {
  const stored = found(await findSource(store.db, sourceId), 'source');
  const connection = unsealConnection(store, stored);
  const stateStore = await stateStoreDatabase(store);
  const readers = (await selectPipelines(store.db, sourceId)).filter(({ publication }) => publication === request.name);
  const { plan, role, source, arrivals } = await withSource(store, sourceId, async (client) => {
    const before = await readDefinition(client, request.name);
    if (request.action === 'update') found(before ?? undefined, 'publication');
    else if (before) throw nameTaken('publication', request.name);
    const { identity, role } = await readServerFacts(client);
    const source = postgresDatabase(connection, identity);
    const plan = await planPublication(client, request, before, await ownSchemas(source, stateStore));
    refuseIfUnreviewed(plan, request);
    const isRead = readers.length > 0 && plan.checks.every(({ severity }) => severity !== 'blocking');
    return { plan, role, source, arrivals: isRead ? await readArrivals(client, plan) : undefined };
  });
  const isMoved = readers.some(({ purpose, finishedAt }) => purpose === 'move' && !finishedAt);
  const atDestinations = isMoved && arrivals ? checkMovedPublication(plan.after.operations, arrivals.changed) : [];
  if (arrivals && arrivals.changed.length > 0) {
    const verdicts = readers.map((reader) => checkReader(store, reader, { source, stateStore }, arrivals));
    for (const { checks, holdsUpTables } of await Promise.all(verdicts)) {
      if (holdsUpTables && ending === 'commit') refuseIfUnwarned(checks, request);
      atDestinations.push(...checks);
    }
  }
  const isBlocked = atDestinations.some(({ severity }) => severity === 'blocking');
  // These grants become part of the publication's SQL, so they open no more than it publishes.
  const rights = checkRights(arrivals?.changed ?? [], role, Infinity);
  const run = (client: pg.Client): Promise<PublicationPreview> => runPlan(client, plan, rights, ending);
  const outcome = isBlocked
    ? { sql: '', mayRun: true, checks: plan.checks }
    : await (ending === 'commit'
        ? changeAtSource(store, sourceId, publicationChange(stored, plan.before, plan.after), run, wasRun)
        : withSource(store, sourceId, run));
  return { plan, readers, outcome: { ...outcome, checks: [...outcome.checks, ...atDestinations] } };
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
