import { hasConsent, type Consent } from '@/lib/engine/contract/assignment';
import type { UpdatePipelineRequest } from '@/lib/model/api/requests';
import type { Pipeline } from '@/lib/model/pipelines/api';
import { fileOf, hasPostgresConnection, schemaPrefixOf } from '@/lib/model/pipelines/destinations-api';
import { listChanges, listLabels, type Change } from '@/lib/model/pipelines/edit';
import { changedSettings } from '@/lib/model/pipelines/settings';
import { isSameRules, ruleFields } from '@/lib/model/rules/compare-rules';
import { deliveredNames, isSamePlace as isSameName } from '@/lib/model/rules/delivered-shape';
import type { Check } from '@/lib/model/sources/api';
import { tableKey } from '@/lib/model/tables/table-name';
import { leaveDestination, selectLeftoverClaims, settleLeftoverClaim } from '@/lib/store/pipelines/leftovers';
import {
  changePipeline,
  findPipeline,
  isAtWork,
  readReplaceableTables,
  wantNewProcess,
  type PipelineRecord,
} from '@/lib/store/pipelines/pipelines';
import type { StoredRules } from '@/lib/store/rules/rules';
import { sealDestination, unsealDestination } from '@/lib/store/sources/sealed-connection';
import type { Queries, Store } from '@/lib/store/store';
import { listAsQueued, selectTables, wishForTables } from '@/lib/store/tables/tables';
import { pipelineFields } from '../audit/audited-fields';
import { nothingChanged, recordPipelineChange } from '../audit/record-change';
import { found, malformed, refuseIfBlocked, refusingTakenName } from '../control-error';
import { checkMoveChoices } from '../moves/preflight/choices';
import {
  examineRules,
  firstOfEachKind,
  onLatestRules,
  readRuledSource,
  saveRules,
  type ExaminedRules,
} from '../rules/examine-rules';
import { meetServer } from '../sources/test-connection';
import { newRequest } from '../tables/restart-tables';
import {
  compareDatabases,
  destinationDatabase,
  mayBeSameDatabase,
  storedDestination,
} from './preflight/compare-databases';
import { checkDestinationAccess, hasTablesOf } from './preflight/destination-access';
import { admit, requirePreflight, type Candidate, type Examination } from './preflight/examine';
import { checkInitialSync } from './preflight/initial-sync-check';
import { emptyPublication } from './preflight/publication-checks';
import { checkReaderRole } from './preflight/reader-checks';
import { toCandidate } from './preflight/run-preflight';
import { readPipeline } from './read-pipelines';
import { isSameDestination, meetDestination } from './resolve-destination';
import { refuseIfFinished, withAnyPipeline } from './with-pipeline';

/** What preflight found, and what it means for the place that the pipeline has written to so far. */
interface Move extends Examination {
  hasLeft: boolean;
  /** The clean-ups that were pending where it now writes again, and that would remove its new checkpoints. */
  returnsTo: number[];
}

/**
 * Tests the new way in, and says whether it leads to the place that the pipeline already writes to. A copy of a
 * destination that no longer answers counts as that place if it has the pipeline's tables, as after a failover. The
 * system identifier is not enough, since the source has it too where the destination is its clone.
 */
async function isSamePlace(store: Store, current: PipelineRecord, { destination: after }: Candidate): Promise<boolean> {
  if (after.type !== current.destination.type) return false;
  // A file is known by its name. It is not opened, since a reader may have it locked.
  if (fileOf(after)) return fileOf(after)?.name === fileOf(current.destination)?.name;
  const met = hasPostgresConnection(after) ? meetServer(after.connection, 'destination') : meetDestination(after);
  const place = destinationDatabase(after, (await met).identity);
  const likeness = await compareDatabases(place, storedDestination(store, current));
  if (likeness === 'unknown' && hasPostgresConnection(after)) return hasTablesOf(store, current, after);
  return likeness !== 'different';
}

/** Judged by the list in the store, which may be old. So it is a reason to ask the source, and not to refuse. */
async function seemsMisspelt(store: Store, { settings }: Candidate, current: PipelineRecord): Promise<boolean> {
  if (!('tables' in settings.initialSync)) return false;
  const listed = await selectTables(store.db, current.id);
  const [check] = checkInitialSync(settings.initialSync, listed, current.settings.initialSync);
  return check?.severity === 'blocking';
}

async function planMove(
  store: Store,
  candidate: Candidate,
  current: PipelineRecord,
  examination: Examination,
): Promise<Move> {
  const place = destinationDatabase(candidate.destination, examination.learnt.destinationIdentity);
  const hasLeft = !(await mayBeSameDatabase(place, storedDestination(store, current)));
  const returnsTo: number[] = [];
  for (const claim of hasLeft ? await selectLeftoverClaims(store.db, current.id) : []) {
    if ((await compareDatabases(place, storedDestination(store, claim))) === 'same') returnsTo.push(claim.id);
  }
  return { ...examination, hasLeft, returnsTo };
}

const changesRules = ({ rules, savedRules }: Candidate): boolean => !isSameRules(rules, savedRules.rules);

async function checkRulesAlone(store: Store, candidate: Candidate): Promise<ExaminedRules> {
  const source = await readRuledSource(store, candidate.source.id, candidate.publication);
  // With no table to check them against, a mask with a slip in its name would be saved.
  if (source.shapes.length === 0) refuseIfBlocked([emptyPublication(candidate.publication)]);
  const ruled = examineRules(candidate.savedRules, candidate.rules, source, candidate);
  refuseIfBlocked(firstOfEachKind(ruled.checks));
  return ruled;
}

async function checkReaderAlone(store: Store, candidate: Candidate, { id }: PipelineRecord): Promise<Check[]> {
  if (candidate.settings.readerRole === null) return [];
  const checks = await checkReaderRole(candidate, (await selectTables(store.db, id)).flatMap(deliveredNames));
  refuseIfBlocked(checks);
  return checks;
}

function needsNewNames({ tables }: ExaminedRules): boolean {
  return tables.some(
    ({ before, after }) => !isSameName(before, after) || (after.keep === 'history' && before.keep !== 'history'),
  );
}

interface CheckedEdit {
  /** Only if all of preflight has run. */
  move?: Move;
  /** Only if the source has been read. */
  ruled?: ExaminedRules;
  /** Warnings about the reader role, where it was checked alone. */
  reader?: Check[];
}

const warningsOf = ({ move, ruled, reader = [] }: CheckedEdit): Check[] =>
  move?.checks ?? [...firstOfEachKind(ruled?.checks ?? []), ...reader];

/**
 * All of preflight runs when what is read or written changes. A new way into the same destination is checked there
 * alone, as is Reader role, and any other setting nowhere, so that these can be mended while the source is down. Rules that need no new name are
 * checked on the source alone, so that no trouble at the destination stands in the way of a mask.
 */
async function checkEdit(
  store: Store,
  candidate: Candidate,
  current: PipelineRecord,
  preflight = admit,
): Promise<CheckedEdit> {
  refuseIfBlocked(checkMoveChoices(candidate));
  const [before, after] = [unsealDestination(store, current), candidate.destination];
  if (current.finishedAt) {
    const isOnlyRenamed =
      candidate.publication === current.publication &&
      isSameDestination(before, after) &&
      !changesRules(candidate) &&
      changedSettings(current.settings, candidate.settings).length === 0;
    if (!isOnlyRenamed) refuseIfFinished(current);
    return {};
  }
  const isSameTables =
    candidate.publication === current.publication && schemaPrefixOf(after) === schemaPrefixOf(before);
  const givesConsent = Boolean(candidate.replaceExistingTables) || Boolean(candidate.createExtensions);
  if (isSameTables && !givesConsent && !(await seemsMisspelt(store, candidate, current))) {
    const ruled = changesRules(candidate) ? await checkRulesAlone(store, candidate) : undefined;
    const keepsNames = !ruled || !needsNewNames(ruled);
    const isSame = isSameDestination(before, after);
    const isReaderNew = candidate.settings.readerRole !== current.settings.readerRole;
    const reader = keepsNames && (isReaderNew || !isSame) ? await checkReaderAlone(store, candidate, current) : [];
    if (keepsNames && isSame) return { ruled, reader };
    if (keepsNames && (await isSamePlace(store, current, candidate))) {
      refuseIfBlocked(await checkDestinationAccess(store, current, after));
      return { ruled, reader };
    }
  }
  const move = await planMove(store, candidate, current, await preflight(store, candidate));
  return { move, ruled: move.ruled };
}

async function newConsents(tx: Queries, pipelineId: string, { learnt }: Move): Promise<Consent[]> {
  const earlier = await readReplaceableTables(tx, pipelineId);
  return learnt.replaceableTables.filter((consent) => !hasConsent(earlier, consent, consent.occupantId));
}

/** A table that has given up on what was in its way would stay in Error, were it not restarted. */
async function restartOnConsent(tx: Queries, pipeline: PipelineRecord, move: Move): Promise<void> {
  const agreed = new Set((await newConsents(tx, pipeline.id, move)).map(tableKey));
  const tables = await selectTables(tx, pipeline.id);
  const oids = tables
    .filter((table) => deliveredNames(table).some((name) => agreed.has(tableKey(name))))
    .map(({ oid }) => oid);
  if (oids.length > 0) await wishForTables(tx, pipeline.id, oids, newRequest('restart', tables, pipeline.nowMs));
}

function startsOver(pipeline: PipelineRecord, candidate: Candidate, move: Move): boolean {
  return (
    move.hasLeft ||
    candidate.publication !== pipeline.publication ||
    schemaPrefixOf(candidate.destination) !== schemaPrefixOf(pipeline.destination)
  );
}

async function applyMove(tx: Queries, pipeline: PipelineRecord, candidate: Candidate, move: Move): Promise<void> {
  for (const claimId of move.returnsTo) await settleLeftoverClaim(tx, claimId, null);
  if (move.hasLeft) await leaveDestination(tx, pipeline);
  if (startsOver(pipeline, candidate, move)) await listAsQueued(tx, pipeline.id, move.tables);
  else await restartOnConsent(tx, pipeline, move);
  await changePipeline(tx, pipeline.id, move.learnt);
}

/** A failed process is replaced by any edit, even one that changes nothing, because the cause may have been cured elsewhere. */
function intentOf(pipeline: PipelineRecord, changes: Change[], start = false): PipelineRecord['intent'] | undefined {
  if (pipeline.wanted === 'stopped') return start ? 'start' : undefined;
  return !isAtWork(pipeline) || changes.some(({ needsRestart }) => needsRestart) ? 'restart' : undefined;
}

export interface EditPreview {
  changes: Change[];
  restarts: boolean;
  /** What preflight found, if the edit has the pipeline start over. */
  freshStart: Examination | undefined;
  /** What preflight found, if the edit has it run. */
  examination: Examination | undefined;
  /** What the rules do to the tables, if the edit changes them. */
  ruled: ExaminedRules | undefined;
  warnings: Check[];
}

/** What `updatePipeline` would do with an edit that gives no consent. It refuses the same edits, and changes nothing. */
export async function previewEdit(
  store: Store,
  request: UpdatePipelineRequest,
  candidate: Candidate,
  current: PipelineRecord,
): Promise<EditPreview> {
  const checked = await checkEdit(store, candidate, current, requirePreflight);
  const { move, ruled } = checked;
  const changesDestination = !isSameDestination(unsealDestination(store, current), candidate.destination);
  const changes = listChanges(current, {
    ...request,
    changesDestination,
    changesRules: changesRules(candidate),
    addsConsent: false,
  });
  return {
    changes,
    restarts: intentOf(current, changes) === 'restart',
    freshStart: move && startsOver(current, candidate, move) ? move : undefined,
    examination: move,
    ruled: changesRules(candidate) ? ruled : undefined,
    warnings: warningsOf(checked),
  };
}

/**
 * Merges the request in, and returns the warnings. A process that is at work goes on, unless something that it was
 * started with has changed. `rulesAsRead` are those from which the request's rules were made.
 */
export async function editPipeline(
  store: Store,
  id: string,
  request: UpdatePipelineRequest,
  rulesAsRead?: StoredRules,
): Promise<Check[]> {
  const current = found(await findPipeline(store.db, id), 'pipeline');
  const { name = current.name, sourceId = current.sourceId, publication = current.publication } = request;
  if (sourceId !== current.sourceId)
    throw malformed('sourceId', "A pipeline's source cannot be changed. Create a new pipeline instead.");
  const destination = request.destination ?? { type: current.destination.type };
  const candidate = await toCandidate(store, { ...request, sourceId, publication, destination }, current, rulesAsRead);
  const checked = await checkEdit(store, candidate, current);
  const { move, ruled } = checked;
  const write = withAnyPipeline(store, id, async (tx, pipeline) => {
    // Of a finished move, only an edit that was checked as such may pass.
    if (request.start || !current.finishedAt) refuseIfFinished(pipeline);
    const isRedirected =
      request.destination && !isSameDestination(unsealDestination(store, pipeline), candidate.destination);
    const changes = listChanges(pipeline, {
      ...request,
      changesDestination: isRedirected === true || move?.hasLeft === true,
      changesRules: changesRules(candidate),
      addsConsent: move !== undefined && (await newConsents(tx, id, move)).length > 0,
      createsExtensions: Boolean(move?.extensions.length),
    });
    if (move) await applyMove(tx, pipeline, candidate, move);
    if (ruled) await saveRules(store, tx, id, ruled);
    // Only what the request names, so that an edit made meanwhile is not undone.
    await changePipeline(tx, id, {
      name: request.name,
      publication: request.publication,
      settings: { ...pipeline.settings, ...request.settings },
      ...(request.destination && sealDestination(store, candidate.destination)),
    });
    const intent = intentOf(pipeline, changes, request.start);
    if (intent) await wantNewProcess(tx, pipeline, intent);
    else if (changes.length === 0) {
      nothingChanged();
      return;
    }
    const edited = found(await findPipeline(tx, id), 'pipeline');
    await recordPipelineChange(tx, edited, {
      kind: intent ?? 'change',
      summary: changes.length > 0 ? `Edited the pipeline: ${listLabels(changes)}.` : 'Applied the same settings again.',
      before: {
        ...pipelineFields(store, pipeline),
        rules: ruleFields(candidate.savedRules.rules),
        wanted: pipeline.wanted,
      },
      after: {
        ...pipelineFields(store, edited),
        rules: ruleFields(candidate.rules),
        wanted: edited.wanted,
        replaceExistingTables: request.replaceExistingTables,
        createExtensions: move?.extensions.length ? move.extensions : undefined,
      },
    });
  });
  await refusingTakenName('pipeline', name, write);
  return warningsOf(checked);
}

export async function updatePipeline(store: Store, id: string, request: UpdatePipelineRequest): Promise<Pipeline> {
  await onLatestRules(() => editPipeline(store, id, request));
  return readPipeline(store, id);
}
