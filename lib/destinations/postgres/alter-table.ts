import type pg from 'pg';
import { SchemaChanged } from '@/lib/engine/contract/destination';
import { isSameTable, tableLabel, type TableName } from '@/lib/model/table-name';
import type { TableShape } from '@/lib/model/table-shape';
import { quoteLiteral, quoteName, quoteTable } from '@/lib/postgres/identifiers';
import { ensureSchema } from './bookkeeping-schema';
import { declareColumns, readStoredColumns } from './column-types';
import type { WriterContext } from './load-table';
import { destinationName, stagingPrefix } from './names';
import { claimTable, confirmClaim, readOccupant, releaseClaim } from './ownership';

async function renameTable(client: pg.Client, from: TableName, to: TableName, spareName: string): Promise<void> {
  if ((await readOccupant(client, to)).kind !== null) {
    throw new SchemaChanged(`It was renamed to ${tableLabel(to)}, a name that is in use at the destination.`);
  }
  await ensureSchema(client, to.schema);
  // By way of a spare name, since either schema may have another table with the name in between.
  await client.query(
    `alter table ${quoteTable(from)} rename to ${quoteName(spareName)};
     alter table ${quoteTable({ schema: from.schema, name: spareName })} set schema ${quoteName(to.schema)};
     alter table ${quoteTable({ schema: to.schema, name: spareName })} rename to ${quoteName(to.name)}`,
  );
  await releaseClaim(client, from);
}

export async function alterTable(
  client: pg.Client,
  context: WriterContext,
  from: TableShape,
  to: TableShape,
): Promise<void> {
  const { pipelineId } = context.assignment;
  const [oldTarget, target] = [destinationName(context.schemaPrefix, from), destinationName(context.schemaPrefix, to)];
  await confirmClaim(client, oldTarget);
  if (!isSameTable(from, to)) {
    await renameTable(client, oldTarget, target, `${stagingPrefix(pipelineId)}r${to.oid.toString()}`);
  }

  const stored = await readStoredColumns(client, target);
  const actions = from.columns
    .filter(({ attnum }) => !to.columns.some((column) => column.attnum === attnum))
    .map(({ name }) => `drop column if exists ${quoteName(name)}`);
  for (const column of await declareColumns(client, to.columns)) {
    const old = from.columns.find(({ attnum }) => attnum === column.attnum);
    const name = quoteName(column.name);
    if (!old) {
      const filled = column.missingValue === null ? '' : `default ${quoteLiteral(column.missingValue)}`;
      actions.push(`add column ${name} ${column.sql} ${filled}`, `alter column ${name} drop default`);
      continue;
    }
    if (old.name !== column.name) actions.push(`rename column ${quoteName(old.name)} to ${name}`);
    const retyped = old.typeOid !== column.typeOid || old.typeModifier !== column.typeModifier;
    // Text holds the wider values already, and leaving it alone spares the views that depend on it.
    if (retyped && stored.get(old.name)?.sql !== 'text') actions.push(`alter column ${name} type ${column.sql}`);
  }
  for (const action of actions) await client.query(`alter table ${quoteTable(target)} ${action}`);
  await claimTable(client, pipelineId, target, to);
}
