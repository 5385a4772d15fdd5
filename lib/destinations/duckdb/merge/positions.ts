// How far each copy has been merged is stored in the file, in the merge's own transaction. So a merge that a kill
// keeps the journal from hearing of is not repeated, and a file put back from a backup is seen to be behind.
import { BOOKKEEPING_SCHEMA } from '@/lib/model/pipelines/destination';
import { tooNew } from '../../kit/errors';
import type { Database } from '../database';
import { CATALOG, foldedKey, quoteTable, quoteText } from '../sql';
import type { Occupants } from './catalog';

const FORMAT = 1;
const TABLE = { schema: BOOKKEEPING_SCHEMA, name: 'merged' };
const MERGED = quoteTable(TABLE);

export async function readPositions(
  database: Database,
  occupants: Occupants,
  pipelineId: string,
): Promise<Map<string, number>> {
  if (!occupants.has(foldedKey(TABLE))) return new Map();
  const rows = await database.all<{ format: number; copy_id: string; sequence: string }>(
    `from ${MERGED} where pipeline_id = ${quoteText(pipelineId)}`,
  );
  if (rows.some(({ format }) => format > FORMAT)) {
    const summary = 'The DuckDB file was written by a newer release of Tailrace.';
    throw tooNew(summary);
  }
  return new Map(rows.map(({ copy_id, sequence }) => [copy_id, Number(sequence)]));
}

/** Replaces all of the pipeline's positions. */
export async function savePositions(
  database: Database,
  pipelineId: string,
  positions: [string, number][],
): Promise<void> {
  const pipeline = quoteText(pipelineId);
  await database.run(
    `create schema if not exists ${CATALOG}.${BOOKKEEPING_SCHEMA};
     create table if not exists ${MERGED} (format integer, pipeline_id varchar, copy_id varchar, sequence bigint);
     delete from ${MERGED} where pipeline_id = ${pipeline};
     insert into ${MERGED} select ${FORMAT}, ${pipeline}, pair ->> 0, (pair ->> 1)::bigint
     from unnest(${quoteText(JSON.stringify(positions))}::json[]) pairs (pair)`,
  );
}
