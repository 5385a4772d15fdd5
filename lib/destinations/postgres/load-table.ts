import type pg from 'pg';
import type { CopyText } from '@/lib/engine/contract/loading';
import { isSameTable, type TableName } from '@/lib/model/tables/table-name';
import { isKeyPerPartition, type TableShape } from '@/lib/model/tables/table-shape';
import { quoteName, quoteTable } from '@/lib/postgres/identifiers';
import { keysAreShared } from '../kit/errors';
import { readColumnPlan } from './alter-columns';
import { renameTable } from './alter-table';
import { ensureSchema, LOCK_FOR_DDL } from './bookkeeping-schema';
import { declareColumns, type DeclaredColumn } from './column-types';
import { fromText } from './column-values';
import { copyFormatOf } from './copy-format';
import { destinationName } from './definition';
import { allInTransaction } from './errors';
import { assertNamesFit, MAX_NAME_BYTES } from './names';
import { assertMayWrite, claimedOnLoad, claimTable, readOccupant, type ClaimedTable } from './ownership';
import type { ColumnPlan } from './plan-columns';
import { refillTable } from './refill-table';
import { stageRows, type Staging } from './staging-table';
import { addKeySql, breaksOwnKey } from './table-key';
import { readAllowedRules } from './target-table';
import type { Transaction } from './transaction';
import type { WriterContext } from './writer-context';

interface Load {
  shape: TableShape;
  columns: DeclaredColumn[];
  previous: TableShape | undefined;
}

/** The table that is to get the rows, under the name that it has now. Throws where one is in the way. */
async function findTable(client: pg.Client, context: WriterContext, load: Load): Promise<ClaimedTable | undefined> {
  const { assignment, schemaPrefix } = context;
  const { shape, previous } = load;
  const target = destinationName(schemaPrefix, shape);
  const occupant = await readOccupant(client, target);
  assertMayWrite(target, occupant, assignment, shape);
  if (occupant.oid !== null) return { ...target, oid: occupant.oid, claimed: claimedOnLoad(occupant, shape) };
  if (!previous || isSameTable(previous, shape)) return undefined;
  const former = destinationName(schemaPrefix, previous);
  const { oid, claimedBy, isClaimedTable, claimed } = await readOccupant(client, former);
  return oid !== null && isClaimedTable && claimedBy === assignment.pipelineId
    ? { ...former, oid, claimed }
    : undefined;
}

/** Throws where the table cannot take the rows as it is. */
async function planRefill(
  client: pg.Client,
  context: WriterContext,
  table: ClaimedTable,
  load: Load,
): Promise<ColumnPlan> {
  await readAllowedRules(client, context, table, load.shape);
  const previous = table.claimed.isNew ? [] : (load.previous?.columns ?? []);
  return readColumnPlan(client, table, { wanted: load.columns, previous, claimed: table.claimed, isCopy: true });
}

function becomeTarget(
  client: pg.Client,
  staging: Staging,
  target: TableName,
  { shape, columns }: Load,
): Promise<unknown> {
  const alter = `alter table ${quoteTable(staging)}`;
  const steps = columns
    .filter(({ name, sql }) => staging.types.get(name) !== sql)
    .map((column) => {
      const name = quoteName(column.name);
      return `${alter} alter column ${name} type ${column.sql} using ${fromText(column, column.sql, name)}`;
    });
  // It is unlogged only if the table that it was to be compared with has been dropped meanwhile.
  steps.push(`${alter} set logged`);
  if (shape.key.length > 0) steps.push(addKeySql(staging, shape, 'primary key'));
  // The name of its array type is cut to length as well, and only a committed one is seen and avoided.
  if (Buffer.byteLength(target.name) >= MAX_NAME_BYTES - 1) steps.push(LOCK_FOR_DDL);
  return client.query([...steps, `${alter} rename to ${quoteName(target.name)}`].join('; '));
}

/**
 * Copies into a staging table, which then becomes the target or is compared with it. Starts outside a transaction, and
 * leaves one open.
 */
export async function loadTable(
  transaction: Transaction,
  context: WriterContext,
  shape: TableShape,
  parts: CopyText[],
  previous: TableShape | undefined,
): Promise<void> {
  const { client } = transaction;
  const { pipelineId } = context.assignment;
  const target = destinationName(context.schemaPrefix, shape);
  await assertNamesFit(client, target, shape);
  const load = { shape, previous, columns: await declareColumns(client, shape.columns) };
  const staging = await transaction.define(async () => {
    const [found] = await Promise.all([findTable(client, context, load), ensureSchema(client, target.schema)]);
    // Planned once before the copy too, so that a table which cannot be written does not cost one at each retry.
    if (found) await planRefill(client, context, found, load);
    return stageRows(transaction, context, { ...load, parts, format: copyFormatOf(shape), isScratch: Boolean(found) });
  });

  // Asked again, since a long copy leaves time for the name to be taken.
  const table = await findTable(client, context, load);
  if (table) {
    const plan = await planRefill(client, context, table, load);
    if (!isSameTable(table, target)) await renameTable(client, context, table, shape);
    return refillTable(transaction, context, { table: { ...target, oid: table.oid }, plan, staging, shape, previous });
  }
  const claimed = { made: shape.columns.map(({ name }) => name), adopted: [] };
  await allInTransaction([
    becomeTarget(client, staging, target, load),
    claimTable(client, pipelineId, target, claimed),
  ]).catch((error: unknown) => {
    throw isKeyPerPartition(shape) && breaksOwnKey(error) ? keysAreShared(shape) : error;
  });
}
