// The last step of every copy: the table that holds its rows becomes the one that people read, or is merged into it.
import type pg from 'pg';
import { hasConsent } from '@/lib/engine/contract/assignment';
import { isSameTable, type TableName } from '@/lib/model/tables/table-name';
import { isKeyPerPartition, type TableShape } from '@/lib/model/tables/table-shape';
import { quoteName, quoteTable } from '@/lib/postgres/identifiers';
import { keysAreShared } from '../kit/errors';
import { readColumnPlan } from './alter-columns';
import { followName } from './alter-table';
import { LOCK_FOR_DDL } from './bookkeeping-schema';
import type { DeclaredColumn } from './column-types';
import { fromText } from './column-values';
import { allInTransaction } from './errors';
import { MAX_NAME_BYTES } from './names';
import { destinationName } from './definition';
import { assertNoPartitionIsMissing } from './missing-partitions';
import { isAwaitingRows } from './new-tables';
import {
  assertMayWrite,
  claimedOnLoad,
  claimTable,
  readOccupant,
  tableOf,
  type ClaimedTable,
  type Occupant,
} from './ownership';
import type { ColumnPlan } from './plan-columns';
import { refillTable } from './refill-table';
import type { Staging } from './staging-table';
import { addKeySql, breaksOwnKey } from './table-key';
import { readAllowedRules } from './target-table';
import type { Transaction } from './transaction';
import type { WriterContext } from './writer-context';

export interface Load {
  shape: TableShape;
  /** The name that the table is to have. */
  target: TableName;
  columns: DeclaredColumn[];
  previous: TableShape | undefined;
  isRestart?: boolean;
}

/** The table that is to get the rows, under the name that it has now. Throws where one is in the way. */
export async function findExisting(
  client: pg.Client,
  context: WriterContext,
  load: Omit<Load, 'columns'>,
): Promise<ClaimedTable | undefined> {
  const { assignment, schemaPrefix } = context;
  const { shape, target, previous } = load;
  const isOurs = ({ isClaimedTable, claimedBy }: Occupant): boolean =>
    isClaimedTable && claimedBy === assignment.pipelineId;
  const former = previous && destinationName(schemaPrefix, previous);
  const keepsName = former !== undefined && isSameTable(former, target);
  const earlier = former && !keepsName ? await readOccupant(client, former, true) : undefined;
  const renamed = former && earlier && isOurs(earlier) ? tableOf(earlier, former) : undefined;
  if (renamed?.claimedAs) return renamed;
  // A table that a user has renamed is followed only for the source table that it has been holding.
  const occupant = await readOccupant(client, target, keepsName);
  const isSettled = isOurs(occupant) || hasConsent(assignment.replaceableTables, shape, String(occupant.oid));
  if (isSettled || renamed || !(await isAwaitingRows(client, assignment, occupant, shape)))
    assertMayWrite(target, occupant, assignment, shape);
  if (occupant.oid !== null) return { ...tableOf(occupant, target), claimed: claimedOnLoad(occupant, shape) };
  if (!renamed) await assertNoPartitionIsMissing(client, context, shape);
  return renamed;
}

/** Throws where the table's columns cannot take the rows. */
function planRefill(client: pg.Client, table: ClaimedTable, load: Load): Promise<ColumnPlan> {
  const previous = table.claimed.isNew ? [] : (load.previous?.columns ?? []);
  return readColumnPlan(client, table, {
    shape: load.shape,
    wanted: load.columns,
    previous,
    isCopy: true,
    isRestart: load.isRestart,
  });
}

/**
 * Throws what publishing would, so that a table which cannot be written does not cost a copy at each retry. Returns
 * whether the rows would be merged into a table that exists.
 */
export async function rehearsePublishing(client: pg.Client, context: WriterContext, load: Load): Promise<boolean> {
  const table = await findExisting(client, context, load);
  if (!table) return false;
  await readAllowedRules(client, context, table, load.shape);
  await planRefill(client, table, load);
  return true;
}

function becomeTargetSql(staging: Staging, { shape, target, columns }: Load, isSealed: boolean): string {
  const alter = `alter table ${quoteTable(staging)}`;
  const steps = columns
    .filter(({ name, sql }) => staging.types.get(name) !== sql)
    .map((column) => {
      const name = quoteName(column.name);
      return `${alter} alter column ${name} type ${column.sql} using ${fromText(column, column.sql, name)}`;
    });
  // It is unlogged only if the table that it was to be compared with has been dropped meanwhile.
  steps.push(`${alter} set logged`, `${alter} reset (autovacuum_enabled)`);
  if (shape.key.length > 0 && !isSealed) steps.push(addKeySql(staging, shape, 'primary key'));
  // The name of its array type is cut to length as well, and only a committed one is seen and avoided.
  if (Buffer.byteLength(target.name) >= MAX_NAME_BYTES - 1) steps.push(LOCK_FOR_DDL);
  if (staging.schema !== target.schema) steps.push(`${alter} set schema ${quoteName(target.schema)}`);
  const moved = quoteTable({ schema: target.schema, name: staging.name });
  return [...steps, `alter table ${moved} rename to ${quoteName(target.name)}`].join('; ');
}

/** Looks at the destination afresh, since a long copy leaves time for the name to be taken or the table to be altered. */
export async function publishTable(
  transaction: Transaction,
  context: WriterContext,
  load: Load,
  { staging, isSealed }: { staging: Staging; isSealed: boolean },
): Promise<void> {
  const { client } = transaction;
  const { shape, target, previous } = load;
  const table = await findExisting(client, context, load);
  if (table) {
    const plan = await planRefill(client, table, load);
    const named = await followName(client, context, table, shape);
    return refillTable(transaction, context, { table: named, plan, staging, shape, previous });
  }
  const claimed = { made: shape.columns.map(({ name }) => name), adopted: [] };
  await allInTransaction([
    client.query(becomeTargetSql(staging, load, isSealed)),
    claimTable(client, context.assignment.pipelineId, target, claimed),
  ]).catch((error: unknown) => {
    throw isKeyPerPartition(shape) && breaksOwnKey(error) ? keysAreShared(shape) : error;
  });
}
