import type pg from 'pg';
import type { CopyText } from '@/lib/engine/contract/loading';
import type { TableName } from '@/lib/model/tables/table-name';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { closeConnection, cutConnection } from '@/lib/postgres/connection/connection';
import { quoteName, quoteTable } from '@/lib/postgres/identifiers';
import type { CopyFormat } from '@/lib/postgres/replication/copy-out';
import type { DeclaredColumn } from './column-types';
import { isMoneyAsNumber } from './column-values';
import { copyIn } from './copy-in';
import { destinationName } from './definition';
import { allInTransaction } from './errors';
import { stagingPrefix } from './names';
import { copyInto } from './row-statements';
import type { Transaction } from './transaction';
import type { WriterContext } from './writer-context';

export interface Staging extends TableName {
  /** By the columns' names. */
  types: Map<string, string>;
}

interface Rows {
  shape: TableShape;
  columns: DeclaredColumn[];
  parts: CopyText[];
  format: CopyFormat;
  /** Whether they are only to be compared with a table, and so need not go into the destination's WAL. */
  isScratch: boolean;
}

async function copyInParallel(context: WriterContext, sql: string, parts: CopyText[]): Promise<void> {
  const clients: pg.Client[] = [];
  try {
    while (clients.length < parts.length) clients.push(await context.connect());
    await Promise.all(parts.map((rows, index) => copyIn(clients[index] as pg.Client, sql, rows)));
    for (const client of clients) closeConnection(client);
  } catch (error) {
    for (const client of clients) cutConnection(client);
    throw error;
  }
}

/**
 * Copies rows into a new table, and leaves the transaction open. With several parts it must not have begun, as other
 * connections have to see the table. That is in the target's schema, to get that schema's default grants.
 */
export async function stageRows(transaction: Transaction, context: WriterContext, rows: Rows): Promise<Staging> {
  const { client } = transaction;
  const { shape, columns, parts, format, isScratch } = rows;
  const staging = {
    schema: destinationName(context.schemaPrefix, shape).schema,
    name: stagingPrefix(context.assignment.pipelineId) + shape.oid.toString(),
    types: new Map(columns.map((column) => [column.name, isMoneyAsNumber(column, column.sql) ? 'text' : column.sql])),
  };
  const declarations = [...staging.types].map(([name, sql]) => `${quoteName(name)} ${sql}`);
  const create = `drop table if exists ${quoteTable(staging)};
                  create ${isScratch ? 'unlogged' : ''} table ${quoteTable(staging)} (${declarations.join(', ')})`;
  const copy = (...options: string[]): string =>
    `${copyInto(staging, shape)} (${[`format ${format}`, ...options].join(', ')})`;
  if (parts.length > 1) {
    await client.query(create);
    await copyInParallel(context, copy(), parts);
    await transaction.begin();
  } else {
    await transaction.begin();
    await allInTransaction([client.query(create), ...parts.map((part) => copyIn(client, copy('freeze'), part))]);
  }
  return staging;
}
