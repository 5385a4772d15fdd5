import { refuseIfBlocked } from '@/lib/control/control-error';
import { deliveredShapes, planRules } from '@/lib/model/rules/plan-rules';
import type { Check } from '@/lib/model/sources/api';
import { selectPipelines, type PipelineRecord } from '@/lib/store/pipelines/pipelines';
import { readStoredRules } from '@/lib/store/rules/rules';
import { unsealConnection, unsealDestination } from '@/lib/store/sources/sealed-connection';
import type { SourceRow } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { checkNoSlotsStranded, type Target } from '../stranded-slots';
import { compareDatabases, postgresDatabase, stateStoreDatabase, storedDestination } from './compare-databases';
import { checkTarget } from './host-checks';
import { inspectSource } from './inspect-source';
import { checkOverlaps, writesToSourceServer } from './overlap-checks';

/** What is wrong with a database whoever connects to it. On the same database, an edit neither causes nor cures these. */
const ABOUT_THE_DATABASE = [
  'wal_level',
  'synchronous_standby_names',
  'no_free_slots',
  'no_free_senders',
  'publication_missing',
  'publication_empty',
];

type Learnt = Pick<PipelineRecord, 'writesToSourceServer'> & { pipelineId: string };

/** Pipelines often fail a check for the same reason, which is then told once. */
function distinct(checks: Check[]): Check[] {
  return [...new Map(checks.map((check) => [`${check.message} ${check.sql ?? ''}`, check])).values()];
}

function naming({ name }: PipelineRecord, check: Check): Check {
  const fix = "Check the source's host, port and database, and that the destination can be reached.";
  return { ...check, message: `For the pipeline "${name}": ${check.message}`, fix };
}

/**
 * Refuses a role or an address with which a source's pipelines could not go on. It needs no destination to answer,
 * unless the source is pointed at what looks like that destination.
 */
export async function admitSourceAccess(store: Store, source: SourceRow, target: Target): Promise<Learnt[]> {
  const pipelines = await selectPipelines(store.db, source.id);
  if (pipelines.length === 0) return [];
  const { connection } = target;
  const database = postgresDatabase(connection, target.identity);
  const likeness = await compareDatabases(database, postgresDatabase(unsealConnection(store, source), source.identity));
  const stateStore = await stateStoreDatabase(store);
  const checks = checkTarget(connection);
  const learnt: Learnt[] = [];
  for (const pipeline of pipelines) {
    const { id: pipelineId, publication, settings } = pipeline;
    const { tableSyncWorkers } = settings;
    const inspection = await inspectSource({ connection, publication, tableSyncWorkers, pipelineId });
    checks.push(
      ...inspection.checks.filter(({ code }) => likeness === 'different' || !ABOUT_THE_DATABASE.includes(code)),
    );
    // The server in use may be the same as before, while another of the hosts is the destination.
    if (likeness === 'same' && !connection.otherHosts) continue;
    const databases = { source: database, destination: storedDestination(store, pipeline), stateStore };
    const saved = await readStoredRules(store.db, pipelineId);
    const shapes = inspection.tables.map(({ shape }) => shape);
    const plan = planRules(saved, saved.rules, { systemIdentifier: target.identity.systemIdentifier, shapes });
    const delivered = deliveredShapes(plan.tables.map(({ after }) => after));
    const overlaps = await checkOverlaps(databases, inspection, unsealDestination(store, pipeline), delivered);
    refuseIfBlocked(overlaps.map((check) => naming(pipeline, check)));
    learnt.push({ pipelineId, writesToSourceServer: await writesToSourceServer(databases) });
  }
  refuseIfBlocked(await checkNoSlotsStranded(store, source, pipelines, target));
  refuseIfBlocked(distinct(checks));
  return learnt;
}
