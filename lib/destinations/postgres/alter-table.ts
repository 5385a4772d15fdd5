import { isDeepStrictEqual } from 'node:util';
import type pg from 'pg';
import type { TargetShape } from '@/lib/engine/contract/changes';
import { CopyNeeded, SchemaChanged } from '@/lib/engine/contract/errors';
import { isSameTable, tableLabel, type TableName } from '@/lib/model/tables/table-name';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { quoteName, quoteTable } from '@/lib/postgres/identifiers';
import { alterColumns, readColumnPlan } from './alter-columns';
import { ensureSchema } from './bookkeeping-schema';
import { declareColumns } from './column-types';
import { destinationName } from './definition';
import { columnIsGone } from './errors';
import { findTable } from './find-table';
import { keepingViews } from './keep-views';
import { workPrefix } from './names';
import { claimTable, readOccupant, releaseClaim } from './ownership';
import { claimedAfter, retypedColumns } from './plan-columns';
import { asStaged } from './staging-table';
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

export async function alterTable(
  client: pg.Client,
  context: WriterContext,
  from: TargetShape,
  to: TargetShape,
): Promise<void> {
  const table = await findTable(client, context, from);
  const target = from.isStaging ? table : destinationName(context.schemaPrefix, to);
  const declared = await declareColumns(client, to.columns);
  const wanted = from.isStaging ? declared.map(asStaged) : declared;
  const plan = await readColumnPlan(client, table, {
    wanted,
    previous: from.columns,
    claimed: table.claimed,
    isCopy: false,
  });
  for (const was of from.columns) {
    const is = to.columns.find(({ attnum }) => attnum === was.attnum);
    const pair = plan.pairs.find(({ stored }) => stored.name === was.name);
    if (is && !pair) throw columnIsGone(was.name);
    if (pair?.isRetyped && isDeepStrictEqual(was.type, is?.type))
      throw new CopyNeeded(`Its column "${was.name}" was given a narrower type at the destination.`);
  }
  if (!isSameTable(table, target)) {
    if ((await readOccupant(client, target)).kind !== null)
      throw new SchemaChanged(`It was renamed to ${tableLabel(target)}, a name that is in use at the destination.`);
    await renameTable(client, context, table, to);
  }
  await alterColumns(client, target, plan);
  const retyped = retypedColumns(plan);
  await keepingViews(client, { ...target, oid: table.oid }, retyped, async () => {
    for (const { name, sql } of retyped)
      await client.query(`alter table ${quoteTable(target)} alter column ${quoteName(name)} type ${sql}`);
  });
  for (const { column, isTakenOver } of plan.pairs) {
    if (isTakenOver && column.missingValue !== null)
      throw new SchemaChanged(
        `Its new column "${column.name}" has a default, which the destination's column of that name lacks.`,
      );
  }
  if (!from.isStaging) await claimTable(client, context.assignment.pipelineId, target, claimedAfter(plan));
}
