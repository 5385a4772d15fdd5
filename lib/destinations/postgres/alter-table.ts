import { isDeepStrictEqual } from 'node:util';
import type pg from 'pg';
import { CopyNeeded, SchemaChanged } from '@/lib/engine/contract/errors';
import { isSameTable, tableLabel, type TableName } from '@/lib/model/tables/table-name';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { quoteName, quoteTable } from '@/lib/postgres/identifiers';
import { alterColumns, readColumnPlan } from './alter-columns';
import { ensureSchema } from './bookkeeping-schema';
import { declareColumns } from './column-types';
import { destinationName } from './definition';
import { columnIsGone } from './errors';
import { stagingPrefix } from './names';
import { claimTable, confirmClaim, readOccupant, releaseClaim } from './ownership';
import { claimedAfter } from './plan-columns';
import type { WriterContext } from './writer-context';

/** The caller has to claim the table under its new name. */
export async function renameTable(
  client: pg.Client,
  context: WriterContext,
  from: TableName,
  to: TableShape,
): Promise<void> {
  const target = destinationName(context.schemaPrefix, to);
  const spareName = `${stagingPrefix(context.assignment.pipelineId)}r${to.oid.toString()}`;
  await ensureSchema(client, target.schema);
  // By way of a spare name, since either schema may have another table with the name in between.
  await client.query(
    `alter table ${quoteTable(from)} rename to ${quoteName(spareName)};
     alter table ${quoteTable({ schema: from.schema, name: spareName })} set schema ${quoteName(target.schema)};
     alter table ${quoteTable({ schema: target.schema, name: spareName })} rename to ${quoteName(target.name)}`,
  );
  await releaseClaim(client, from);
}

export async function alterTable(
  client: pg.Client,
  context: WriterContext,
  from: TableShape,
  to: TableShape,
): Promise<void> {
  const [oldTarget, target] = [destinationName(context.schemaPrefix, from), destinationName(context.schemaPrefix, to)];
  const { oid, claimed } = await confirmClaim(client, oldTarget);
  const wanted = await declareColumns(client, to.columns);
  const plan = await readColumnPlan(
    client,
    { ...oldTarget, oid },
    { wanted, previous: from.columns, claimed, isCopy: false },
  );
  for (const was of from.columns) {
    const is = to.columns.find(({ attnum }) => attnum === was.attnum);
    const pair = plan.pairs.find(({ stored }) => stored.name === was.name);
    if (is && !pair) throw columnIsGone(was.name);
    if (pair?.isRetyped && isDeepStrictEqual(was.type, is?.type))
      throw new CopyNeeded(`Its column "${was.name}" was given a narrower type at the destination.`);
  }
  if (!isSameTable(from, to)) {
    if ((await readOccupant(client, target)).kind !== null)
      throw new SchemaChanged(`It was renamed to ${tableLabel(target)}, a name that is in use at the destination.`);
    await renameTable(client, context, oldTarget, to);
  }
  await alterColumns(client, target, plan);
  for (const { column, isRetyped, isTakenOver } of plan.pairs) {
    if (isRetyped)
      await client.query(`alter table ${quoteTable(target)} alter column ${quoteName(column.name)} type ${column.sql}`);
    if (isTakenOver && column.missingValue !== null)
      throw new SchemaChanged(
        `Its new column "${column.name}" has a default, which the destination's column of that name lacks.`,
      );
  }
  await claimTable(client, context.assignment.pipelineId, target, claimedAfter(plan));
}
