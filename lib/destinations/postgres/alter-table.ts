import { isDeepStrictEqual } from 'node:util';
import type pg from 'pg';
import type { TargetShape } from '@/lib/engine/contract/changes';
import { CopyNeeded, SchemaChanged } from '@/lib/engine/contract/errors';
import { isSameTable, tableLabel, type TableName } from '@/lib/model/tables/table-name';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { quoteName, quoteTable } from '@/lib/postgres/identifiers';
import { alterColumns, levelColumn, readColumnPlan } from './alter-columns';
import { ensureSchema } from './bookkeeping-schema';
import { declareColumns } from './column-types';
import { destinationName } from './definition';
import { columnIsGone } from './errors';
import { findTable } from './find-table';
import { keepingViews } from './keep-views';
import { workPrefix } from './names';
import { claimTable, readOccupant, releaseClaim, type ClaimedTable } from './ownership';
import { retypedColumns, type ColumnPlan } from './plan-columns';
import { asStaged } from './staging-table';
import { readTargetTable } from './target-table';
import type { Transaction } from './transaction';
import { assertMayAlter, asStored, claimAfter, definerOf, DROPPED } from './users-migrations';
import type { WriterContext } from './writer-context';

/** The caller has to claim the table under its new name. */
export async function renameTable(
  client: pg.Client,
  context: WriterContext,
  from: TableName,
  to: TableShape,
): Promise<void> {
  const target = destinationName(context.schemaPrefix, to);
  const spareName = `${workPrefix(context.assignment.pipelineId)}r${to.oid.toString()}`;
  await ensureSchema(client, target.schema);
  // By way of a spare name, since either schema may have another table with the name in between.
  await client.query(
    `alter table ${quoteTable(from)} rename to ${quoteName(spareName)};
     alter table ${quoteTable({ schema: from.schema, name: spareName })} set schema ${quoteName(target.schema)};
     alter table ${quoteTable({ schema: target.schema, name: spareName })} rename to ${quoteName(target.name)}`,
  );
  await releaseClaim(client, from);
}

/** Gives the table the shape's name, unless a user's migration has renamed it already. The caller has to claim what it returns. */
export async function followName(
  client: pg.Client,
  context: WriterContext,
  table: ClaimedTable,
  to: TableShape,
): Promise<ClaimedTable> {
  const target = destinationName(context.schemaPrefix, to);
  const from = table.claimedAs ?? table;
  if (isSameTable(from, target)) return table;
  if (table.claimedAs) {
    await releaseClaim(client, from);
    return { ...table, claimedAs: target };
  }
  const moved = quoteTable({ ...table, schema: target.schema });
  await assertMayAlter(client, table, [
    ...(table.schema === target.schema
      ? []
      : [`alter table ${quoteTable(table)} set schema ${quoteName(target.schema)};`]),
    ...(table.name === target.name ? [] : [`alter table ${moved} rename to ${quoteName(target.name)};`]),
  ]);
  await renameTable(client, context, table, to);
  return { ...table, ...target };
}

/** Returns the table as it is afterwards. */
export async function alterTable(
  transaction: Transaction,
  context: WriterContext,
  from: TargetShape,
  to: TargetShape,
): Promise<ClaimedTable> {
  const { client } = transaction;
  const { table, plan } = await transaction.define(() => redefine(client, context, from, to));
  for (const pair of plan.pairs.filter(({ isTakenOver }) => isTakenOver)) {
    await transaction.beforeWriting(await readTargetTable(client, context, table, asStored(table, to, true)), to.oid);
    const account = transaction.ledger.accountOf(table.oid);
    const written = await levelColumn(client, table, pair);
    account.stored += written ?? 0;
    if (written !== undefined) continue;
    context.note({
      table: to,
      code: 'destination_ahead',
      text: `The new column "${pair.column.name}" is NOT NULL at the destination already, so each row keeps its value there until the source sends one.`,
      hint: 'Nothing needs doing if the migration fills it on the source too. Verify data shows any row that it leaves out.',
    });
  }
  return table;
}

async function redefine(
  client: pg.Client,
  context: WriterContext,
  from: TargetShape,
  to: TargetShape,
): Promise<{ table: ClaimedTable; plan: ColumnPlan }> {
  let table = await findTable(client, context, from);
  const declared = await declareColumns(client, to.columns, context);
  const wanted = from.isStaging ? declared.map(asStaged) : declared;
  const plan = await readColumnPlan(client, table, { shape: to, wanted, previous: from.columns, isCopy: false });
  for (const was of asStored(table, from, true).columns) {
    const is = to.columns.find(({ attnum }) => attnum === was.attnum);
    const pair = plan.pairs.find(({ stored }) => stored.name === was.name);
    if (is && !pair && was.name !== DROPPED) throw columnIsGone(was.name);
    if (pair?.isRetyped && isDeepStrictEqual(was.type, is?.type))
      throw new CopyNeeded(`Its column "${was.name}" was given a narrower type at the destination.`);
  }
  if (!from.isStaging && !isSameTable(from, to)) {
    const target = destinationName(context.schemaPrefix, to);
    if (((await readOccupant(client, target, true)).oid ?? table.oid) !== table.oid)
      throw new SchemaChanged(`It was renamed to ${tableLabel(target)}, a name that is in use at the destination.`);
    table = await followName(client, context, table, to);
  }
  const definer = definerOf(table);
  await alterColumns(client, definer, plan);
  const retyped = retypedColumns(plan);
  await keepingViews(client, definer, retyped, async () => {
    for (const { name, sql } of retyped)
      await client.query(`alter table ${quoteTable(definer)} alter column ${quoteName(name)} type ${sql}`);
  });
  const claimed = claimAfter(table, to, plan);
  if (!from.isStaging) await claimTable(client, context.assignment.pipelineId, table, claimed);
  return { table: { ...table, claimed }, plan };
}
