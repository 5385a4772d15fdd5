import pg from 'pg';
import { DiagnosedError } from '@/lib/model/failure';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { closeConnection } from '@/lib/postgres/connection/connection';
import { diagnose } from '@/lib/postgres/connection/diagnose';
import { quoteName, quoteTable } from '@/lib/postgres/identifiers';
import { destinationName } from './definition';
import { explainMissingPartitions } from './missing-partitions';
import { readOccupant, tableOf } from './ownership';
import { GRANT_ADVICE } from './user-rules';
import type { WriterContext } from './writer-context';

const [NOT_NULL_VIOLATION, FOREIGN_KEY_VIOLATION] = ['23502', '23503'];

/** Gives the cure for a row that a user's table has refused, where it is known. Returns any other error as it is. */
export async function explainRefusal(error: unknown, context: WriterContext, shape: TableShape): Promise<unknown> {
  // With a context of PL/pgSQL or SQL, the error is about what a user's trigger wrote.
  if (!(error instanceof pg.DatabaseError) || error.where?.includes('SQL ')) return error;
  const { details } = diagnose(error, 'destination');
  const { grantSql } = context.replicaMode;
  if (error.code === FOREIGN_KEY_VIOLATION && grantSql !== undefined) {
    const hint = `Tables are not written in the order of their foreign keys. ${GRANT_ADVICE} Otherwise drop that foreign key.\n\n${grantSql}`;
    return new DiagnosedError({ ...details, hint }, { cause: error });
  }
  const column = error.code === NOT_NULL_VIOLATION ? error.column : undefined;
  if (column === undefined && error.routine !== 'ExecFindPartition') return error;
  // The writer's own transaction has failed, and can read nothing more.
  const client = await context.connect();
  try {
    const name = destinationName(context.schemaPrefix, shape);
    const table = tableOf(await readOccupant(client, name, true), name);
    if (column === undefined) return (await explainMissingPartitions(client, context, shape, table)) ?? error;
    const sql = `alter table ${quoteTable(table.root ?? table)} alter column ${quoteName(column)} drop not null;`;
    const hint = `The column "${column}" is NOT NULL at the destination, and a row of the source has no value for it. If a migration is yet to add or fill it on the source, the table then goes on by itself. Otherwise run this at the destination.\n\n${sql}`;
    return new DiagnosedError({ ...details, hint, column }, { cause: error });
  } finally {
    closeConnection(client);
  }
}
