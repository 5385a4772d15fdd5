import { isDeepStrictEqual } from 'node:util';
import { driverOf } from '@/lib/destinations/registry';
import type { Consent } from '@/lib/engine/contract/assignment';
import type { DestinationInspection, ExistingTable } from '@/lib/engine/contract/destination-admin';
import { definitionOf, nameAtDestination, type DestinationType } from '@/lib/model/pipelines/destinations-api';
import { deliveredNames } from '@/lib/model/rules/delivered-shape';
import type { Check } from '@/lib/model/sources/api';
import { listTables } from '@/lib/model/tables/table-list';
import { tableKey, type TableName } from '@/lib/model/tables/table-name';
import { selectLeftoverClaims } from '@/lib/store/pipelines/leftovers';
import { selectPipelines, type PipelineRecord } from '@/lib/store/pipelines/pipelines';
import type { Store } from '@/lib/store/store';
import { selectTables } from '@/lib/store/tables/tables';
import { mayBeSameDatabase, storedDestination, type Database } from './compare-databases';

interface Question {
  destination: DestinationInspection;
  database: Database;
  /** The names that the published tables would have there. */
  targets: TableName[];
  type: DestinationType;
  pipelineId: string | undefined;
  /** Whether the user has agreed to replace a table's rows. */
  mayReplace: (table: ExistingTable) => boolean;
}

interface Feeder {
  id: string;
  /** Absent for a pipeline that this installation does not know. */
  name: string | undefined;
  tables: TableName[];
}

export interface ExistingTables {
  checks: Check[];
  /** The tables that the pipeline may write into. */
  replaceable: Consent[];
  /** Pipelines that claim some of these tables and do not write here: they were deleted or moved, or this is a copy. */
  formerOwners: string[];
  /** Tables that another pipeline still claims and no longer has, by their names at the destination. */
  abandoned: TableName[];
}

function fedByAnother({ id, name, tables }: Feeder, type: DestinationType): Check {
  const feeder = name === undefined ? 'a pipeline of another Tailrace installation' : `the pipeline "${name}"`;
  const check = {
    code: 'destination_tables_taken',
    severity: 'blocking',
    message: `At the destination, ${feeder} feeds ${listTables(tables)}.`,
    tables,
  } as const;
  const { advice } = definitionOf({ type });
  if (name !== undefined) return { ...check, fix: advice.fedByKnownPipeline };
  const sql = driverOf({ type }).forgetPipelineSql?.(id);
  return { ...check, fix: advice.fedByUnknownPipeline, ...(sql && { sql }) };
}

/** The destination knows only of pipelines that have begun to copy, so the store is asked as well. */
async function findFeeders(
  store: Store,
  { destination, database, targets, pipelineId }: Question,
  pipelines: PipelineRecord[],
  formerOwners: string[],
): Promise<Feeder[]> {
  // Only the store can say that an idle table is not just awaiting a new copy.
  const known = new Set<string | null>(pipelines.map(({ id }) => id));
  const claimed = destination.existing.filter(({ isIdle, ownerPipelineId }) => !isIdle || !known.has(ownerPipelineId));
  const ownerOf = new Map(claimed.map((one) => [tableKey(one.destinationName), one.ownerPipelineId]));
  for (const other of pipelines) {
    if (other.id === pipelineId || formerOwners.includes(other.id)) continue;
    if (!database.identity || !other.destinationIdentity) continue;
    if (!(await mayBeSameDatabase(database, storedDestination(store, other)))) continue;
    for (const table of (await selectTables(store.db, other.id)).flatMap(deliveredNames)) {
      ownerOf.set(tableKey(nameAtDestination(other.destination, table)), other.id);
    }
  }
  const feeders = new Map<string, Feeder>();
  for (const target of targets) {
    const id = ownerOf.get(tableKey(target));
    if (!id || id === pipelineId || formerOwners.includes(id)) continue;
    const feeder = feeders.get(id) ?? { id, name: pipelines.find((other) => other.id === id)?.name, tables: [] };
    feeder.tables.push(target);
    feeders.set(id, feeder);
  }
  return [...feeders.values()];
}

/** A copy of a destination has the claims of the pipelines that feed the original. */
async function findFormerOwners(store: Store, question: Question, pipelines: PipelineRecord[]): Promise<string[]> {
  const { destination, database, pipelineId } = question;
  const owners = new Set(destination.existing.flatMap(({ ownerPipelineId }) => ownerPipelineId ?? []));
  const former: string[] = [];
  for (const id of [...owners].filter((owner) => owner !== pipelineId)) {
    const claims = await selectLeftoverClaims(store.db, id);
    const hasLeft = claims.some(({ destinationIdentity }) => isDeepStrictEqual(destinationIdentity, database.identity));
    const pipeline = pipelines.find((one) => one.id === id);
    const present = pipeline && storedDestination(store, pipeline);
    // An upgrade gives a server another system identifier, so the stored one cannot show that a pipeline is elsewhere.
    const isDoubtful = !hasLeft && present?.identity?.database === database.identity?.database;
    const writesHere = present
      ? await mayBeSameDatabase(database, isDoubtful ? { ...present, identity: null } : present)
      : !hasLeft;
    if (!writesHere) former.push(id);
  }
  return former;
}

function tablesExist(tables: TableName[], isAgreed: boolean, type: DestinationType): Check {
  const { room } = definitionOf({ type }).advice;
  const message = `The destination already has ${listTables(tables)}, which this pipeline did not create.`;
  return {
    code: 'destination_tables_exist',
    severity: isAgreed ? 'warning' : 'blocking',
    message: isAgreed ? `${message} The rows there will be replaced.` : message,
    fix: isAgreed
      ? `To keep those rows, give the pipeline ${room} instead.`
      : `Give the pipeline ${room}, or confirm replacing the rows there. The tables are then written as they are.`,
    tables,
  };
}

export async function checkExistingTables(store: Store, question: Question): Promise<ExistingTables> {
  if (definitionOf(question).keepsNoRows) return { checks: [], replaceable: [], formerOwners: [], abandoned: [] };
  const pipelines = await selectPipelines(store.db);
  const formerOwners = await findFormerOwners(store, question, pipelines);
  const feeders = await findFeeders(store, question, pipelines, formerOwners);
  const checks = feeders.map((feeder) => fedByAnother(feeder, question.type));
  const taken = new Set(feeders.flatMap(({ tables }) => tables).map(tableKey));
  const unfed = question.destination.existing.filter(
    (one) => one.ownerPipelineId !== question.pipelineId && !taken.has(tableKey(one.destinationName)),
  );
  const abandoned = unfed.filter(({ isIdle }) => isIdle).map((one) => one.destinationName);
  const foreign = unfed.filter(({ isDropped }) => !isDropped);
  const replaceable = foreign.filter(question.mayReplace).map(({ table, occupantId }) => ({ ...table, occupantId }));
  // A missing grant leaves the tables as they are. Any other problem is cured by changing or avoiding them, and no
  // confirmation helps before that.
  const mayHelp = question.destination.problems.every(({ code }) => code === 'destination_not_writable');
  if (foreign.length > 0 && mayHelp) {
    const names = foreign.map((one) => one.destinationName);
    checks.push(tablesExist(names, replaceable.length === foreign.length, question.type));
  }
  return { checks, replaceable, formerOwners, abandoned };
}
