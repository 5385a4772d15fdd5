import type { Assignment } from '@/lib/engine/contract/assignment';
import type { Destination } from '@/lib/engine/contract/destination';
import { DestinationDown } from '@/lib/engine/contract/errors';
import { hasStaging, type StoredState } from '@/lib/engine/contract/records';
import { DiagnosedError } from '@/lib/model/failure';
import type { TableName } from '@/lib/model/tables/table-name';
import { discardTables, dropScratchTables, readOccupants, type Occupant } from './catalog';
import { Claims, type Claim } from './claims';
import { Connection } from './connection';
import type { Context } from './context';
import { viewName, type ClickhouseSettings } from './definition';
import { namesOf, STATE_TABLE, versionsName } from './names';
import { CLAIM_KEY, PLAN_KEY, type Plan } from './publish';
import { recordsAfterLoss, recoverPlan } from './recover';
import { RowNumbers } from './row-batch';
import { validateServer, readServerFacts, readYears } from './server-facts';
import { openSnapshot } from './snapshot';
import { quoteName } from './sql';
import { oidsWithoutStaging, StagingTables } from './staging-tables';
import { STATE_DEFINITION, StateTable, type Entry } from './state-table';
import {
  entriesUnder,
  forgottenEntry,
  readStoredState,
  RECORD_KEY,
  recordEntry,
  stateEntries,
  STREAM_KEY,
} from './stored-state';
import { viewDefinition } from './table-sql';
import { honourTextColumns } from './text-columns';
import { VersionFloors } from './version-floors';
import { ClickhouseWriter } from './writer';

/** Returns what the database held before. */
async function prepareDatabase(connection: Connection): Promise<Map<string, Occupant>> {
  const facts = await readServerFacts(connection);
  const objection = validateServer(connection.database, facts);
  if (objection) throw new DiagnosedError({ code: objection.code, summary: objection.message, hint: objection.fix });
  if (facts.databaseEngine === '')
    await connection.run(`create database if not exists ${quoteName(connection.database)}`);
  const occupants = await readOccupants(connection);
  if (!occupants.has(STATE_TABLE))
    await connection.run(`create table if not exists ${connection.table(STATE_TABLE)} ${STATE_DEFINITION}`);
  return occupants;
}

/** Writes to the state, and drops the staging tables of the source's tables in `endedOids`. */
async function store({ connection, state, stagings }: Context, entries: Entry[], endedOids: number[]): Promise<void> {
  const change = stagings.change([], endedOids);
  await state.write([...entries, ...change.entries]);
  await discardTables(connection, change.unneeded);
}

function reset(context: Context, next: StoredState): Promise<void> {
  const removals = context.state.keysUnder(RECORD_KEY).map((key) => ({ key, value: undefined }));
  const kept = next.tables.filter(hasStaging).map(({ shape }) => shape.oid);
  const ended = context.stagings.all.map(({ layout }) => layout.oid).filter((oid) => !kept.includes(oid));
  return store(context, [...removals, ...stateEntries(next)], ended);
}

/** Finishes the commits that a crash or a failure interrupted. */
async function recover(context: Context, entries: Entry[]): Promise<StoredState> {
  const stored = readStoredState(entries);
  for (const { key, value, data = Buffer.alloc(0) } of entriesUnder(entries, PLAN_KEY)) {
    const plan = value as Plan;
    const place = await recoverPlan(context, plan, data);
    if (!place) continue;
    const records = recordsAfterLoss(context, stored.tables, plan, place);
    stored.tables = stored.tables.map(
      (record) => records.find(({ shape }) => shape.oid === record.shape.oid) ?? record,
    );
    const oids = [plan.layout.oid, ...records.map(({ shape }) => shape.oid)];
    await store(context, [{ key, value: undefined }, ...records.map(recordEntry)], oids);
  }
  return stored;
}

/** A view that is merely missing is made again, which spares the table a new copy. */
async function findVanishedTables({ connection, claims, pipelineId }: Context): Promise<TableName[]> {
  const before = claims.all;
  const occupants = await readOccupants(connection);
  const unmarked = before
    .flatMap(({ layout }) => namesOf(layout.table))
    .filter((name) => occupants.get(name)?.madeBy === null);
  if (unmarked.length > 0)
    for (const [name, found] of await claims.readDefinitions(unmarked)) occupants.set(name, found);
  const vanished: TableName[] = [];
  for (const claim of before) {
    const { table } = claim.layout;
    if (claims.of(table) !== claim || claims.changing.has(viewName(table))) continue;
    const view = occupants.get(viewName(table));
    if (occupants.get(versionsName(table))?.uuid !== claim.uuid || (view && view.madeBy !== pipelineId)) {
      vanished.push(table);
    } else if (!view) {
      await connection
        .run(`create view if not exists ${viewDefinition(connection, claim.layout, pipelineId)}`)
        .catch((error: unknown) => {
          if (error instanceof DestinationDown) throw error;
          vanished.push(table);
        });
    }
  }
  return vanished;
}

export async function openClickhouseDestination(
  settings: ClickhouseSettings,
  assignment: Assignment,
  signal: AbortSignal,
): Promise<Destination> {
  const { pipelineId } = assignment;
  const connection = Connection.open(settings, signal);
  // Listed before taking over, so that it cannot hold the scratch tables of a later process.
  const occupants = await prepareDatabase(connection);
  const { state, entries } = await StateTable.takeOver(connection, assignment);
  const claims = new Claims(connection, assignment);
  for (const { value } of entriesUnder(entries, CLAIM_KEY)) claims.set(value as Claim);
  const numbers = new RowNumbers(state.opening.attempt);
  const [stagings, floors] = [new StagingTables(entries), new VersionFloors(state, numbers, entries)];
  const context: Context = {
    pipelineId,
    maskKey: assignment.maskKey,
    connection,
    years: await readYears(connection),
    textColumnsOf: honourTextColumns(connection, readStoredState(entries).tables),
    state,
    claims,
    stagings,
    numbers,
    floors,
    beforeChange: new Set(),
  };
  const stored = await recover(context, entries);
  // A mask begins with an opening, and the commits that it has just finished were made before.
  if (assignment.rules?.rules.tables?.some(({ masks }) => masks) && entries.some(({ data }) => data?.length))
    await state.eraseData();
  await dropScratchTables(
    connection,
    pipelineId,
    occupants,
    stagings.all.map(({ name }) => name),
  );

  return {
    stored,
    openWriter: () => Promise.resolve(new ClickhouseWriter(context)),
    reset: (next) => reset(context, next),
    saveStream: (record) => state.write([{ key: STREAM_KEY, value: record }]),
    saveTables: (records, forgottenOids = []) =>
      store(
        context,
        [...forgottenOids.map(forgottenEntry), ...records.map(recordEntry)],
        [...forgottenOids, ...oidsWithoutStaging(records)],
      ),
    findVanishedTables: () => findVanishedTables(context),
    openSnapshot: (cancelled, oids) => Promise.resolve(openSnapshot(context, cancelled, oids)),
  };
}
