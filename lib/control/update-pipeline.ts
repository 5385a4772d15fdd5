import { isDeepStrictEqual } from 'node:util';
import { schemaPrefixOf } from '@/lib/model/api/destinations';
import type { Pipeline } from '@/lib/model/api/pipeline';
import type { UpdatePipelineRequest } from '@/lib/model/api/requests';
import type { DestinationSettings } from '@/lib/model/destination';
import type { Settings } from '@/lib/model/settings';
import { recordActivity } from '@/lib/store/activity';
import { leaveDestination, returnToDestination } from '@/lib/store/leftovers';
import { listAsQueued, selectTables } from '@/lib/store/pipeline-tables';
import { changePipeline, findPipeline, wantNewProcess, type PipelineRecord } from '@/lib/store/pipelines';
import { sealDestination, unsealDestination } from '@/lib/store/sealed-connection';
import type { Queries, Store } from '@/lib/store/store';
import { found, malformed } from './control-error';
import { admit, type Candidate, type Examination } from './preflight/examine';
import { checkInitialSync } from './preflight/initial-sync-check';
import { isSameDatabase } from './preflight/overlap-checks';
import { readPipeline } from './read-pipeline';
import { isSameDestination } from './resolve-destination';
import { toCandidate } from './run-preflight';
import { meetServer } from './test-connection';
import { meetDestination } from './test-destination';
import { refusingTakenName } from './unique-name';
import { withPipeline } from './with-pipeline';

const SETTING_NAMES: Record<keyof Settings, string> = {
  initialSync: 'Initial sync',
  batchWaitMs: 'Batch wait time',
  tableSyncWorkers: 'Table sync workers',
  copyConnectionsPerTable: 'Initial sync connections per table',
  invalidatedSlotBehavior: 'Invalidated slot behavior',
  onSchemaChange: 'On schema change',
  maxAutomaticCopyBytes: 'Largest automatic copy',
  maxTableWalBytes: 'WAL kept for a failing or paused table',
  giveUpAfterAttempts: 'Give up after',
  giveUpAfterMs: 'Give up after',
  costPerGbCopied: 'Cost per GB copied',
  costPerGbStreamed: 'Cost per GB streamed',
};

/** Tests the new way in, and says whether it leads to the place that the pipeline already writes to. */
async function isSamePlace(current: PipelineRecord, after: DestinationSettings): Promise<boolean> {
  if (after.type !== current.destination.type) return false;
  // Its name says so, and a reader may have the file.
  if (after.type === 'duckdb') return after.database === current.destination.database;
  const met = after.type === 'postgres' ? meetServer(after.connection, 'destination') : meetDestination(after);
  return isSameDatabase((await met).identity, current.destinationIdentity);
}

/** Judged by the list in the store, which may be old. So it is a reason to ask the source, and not to refuse. */
async function seemsMisspelt(store: Store, { settings }: Candidate, current: PipelineRecord): Promise<boolean> {
  if (!('tables' in settings.initialSync)) return false;
  const listed = await selectTables(store.db, current.id);
  const [check] = checkInitialSync(settings.initialSync, listed, current.settings.initialSync);
  return check?.severity === 'blocking';
}

/** Preflight runs only when what is read or written changes. So settings and passwords can be mended with the source down. */
async function examineIfMoved(
  store: Store,
  candidate: Candidate,
  current: PipelineRecord,
): Promise<Examination | undefined> {
  const [before, after] = [unsealDestination(store, current), candidate.destination];
  const isSameTables =
    candidate.publication === current.publication && schemaPrefixOf(after) === schemaPrefixOf(before);
  if (isSameTables && !candidate.replaceExistingTables && !(await seemsMisspelt(store, candidate, current))) {
    if (isSameDestination(before, after) || (await isSamePlace(current, after))) return undefined;
  }
  return admit(store, candidate);
}

async function move(
  tx: Queries,
  pipeline: PipelineRecord,
  candidate: Candidate,
  { learnt, tables }: Examination,
): Promise<void> {
  const hasLeft = !isSameDatabase(learnt.destinationIdentity, pipeline.destinationIdentity);
  if (hasLeft && learnt.destinationIdentity) await returnToDestination(tx, pipeline.id, learnt.destinationIdentity);
  if (hasLeft) await leaveDestination(tx, pipeline);
  if (
    hasLeft ||
    candidate.publication !== pipeline.publication ||
    schemaPrefixOf(candidate.destination) !== schemaPrefixOf(pipeline.destination)
  ) {
    await listAsQueued(tx, pipeline.id, tables);
  }
  await changePipeline(tx, pipeline.id, learnt);
}

function describeEdit(store: Store, before: PipelineRecord, name: string, after: Candidate): string {
  const keys = Object.keys(SETTING_NAMES) as (keyof Settings)[];
  const changed = [
    name !== before.name && 'Name',
    after.publication !== before.publication && 'Publication',
    !isSameDestination(unsealDestination(store, before), after.destination) && 'Destination',
    ...keys.map((key) => !isDeepStrictEqual(before.settings[key], after.settings[key]) && SETTING_NAMES[key]),
  ].filter((label) => label !== false);
  return changed.length > 0
    ? `Edited the pipeline: ${[...new Set(changed)].join(', ')}.`
    : 'Applied the same settings again.';
}

/** Merges the request in, and restarts a pipeline that is not stopped. */
export async function updatePipeline(
  store: Store,
  actor: string,
  id: string,
  request: UpdatePipelineRequest,
): Promise<Pipeline> {
  const current = found(await findPipeline(store.db, id), 'pipeline');
  const { name = current.name, sourceId = current.sourceId, publication = current.publication } = request;
  if (sourceId !== current.sourceId)
    throw malformed('sourceId', "A pipeline's source cannot be changed. Create a new pipeline instead.");
  const destination = request.destination ?? { type: current.destination.type };
  const candidate = await toCandidate(store, { ...request, sourceId, publication, destination }, current);
  const examination = await examineIfMoved(store, candidate, current);
  const write = withPipeline(store, id, async (tx, pipeline) => {
    if (examination) await move(tx, pipeline, candidate, examination);
    // Only what the request names, so that an edit made meanwhile is not undone.
    await changePipeline(tx, id, {
      name: request.name,
      publication: request.publication,
      settings: { ...pipeline.settings, ...request.settings },
      ...(request.destination && sealDestination(store, candidate.destination)),
    });
    const intent = pipeline.wanted === 'running' ? 'restart' : request.start ? 'start' : undefined;
    if (intent) await wantNewProcess(tx, pipeline, intent);
    await recordActivity(tx, id, {
      actor,
      kind: intent ?? 'change',
      summary: describeEdit(store, current, name, candidate),
    });
  });
  await refusingTakenName('pipeline', name, write);
  return readPipeline(store, id);
}
