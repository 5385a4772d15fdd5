import { createHash } from 'node:crypto';
import type { Database } from '../database';
import { quoteName, quoteTable } from '../sql';
import type { Definition } from './definition';
import type { FedTable } from './fed-tables';

/** Enough to tell tables apart, and few enough that preflight stays quick where values are large. */
const SAMPLE_ROWS = 100;

/**
 * DuckDB numbers its tables anew each time that a file is opened, so a table is known by what can be seen of it: its
 * definition, how many rows it has, its first rows, and which copy last had its name. That last part changes as soon as
 * a consent is used, so the consent covers no later table, however alike. Comments are left out, because clearing up
 * after a deleted pipeline changes them between preflight and the first copy.
 */
export async function readOccupantId(
  database: Database,
  definition: Definition,
  lastOfItsName: FedTable | undefined,
): Promise<string> {
  const table = quoteTable(definition);
  const columns = definition.columns.filter(({ isGenerated }) => !isGenerated).map(({ name }) => quoteName(name));
  const contents = await database.all(
    `select (select count(*) from ${table}) as rows, sum(hash(${columns.join(', ')})) as sample
     from (select ${columns.join(', ')} from ${table} limit ${SAMPLE_ROWS})`,
  );
  const seen = JSON.stringify([definition.sql, contents, lastOfItsName?.copyId]);
  return createHash('sha256').update(seen).digest('hex').slice(0, 32);
}
