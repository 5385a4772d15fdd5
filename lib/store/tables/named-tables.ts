import { and, eq, sql } from 'drizzle-orm';
import type { TableName } from '@/lib/model/tables/table-name';
import { pipelineTables } from '../schema/observed';
import type { Queries } from '../store';

/** The pipeline's tables whose `schema.name` occurs in one of the texts, if only as part of a longer name. */
export async function selectTablesIn(db: Queries, pipelineId: string, texts: string[]): Promise<TableName[]> {
  const text = [...new Set(texts)].filter((one) => /\S\.\S/.test(one)).join('\n');
  if (text === '') return [];
  const { schema, name } = pipelineTables;
  return db
    .select({ schema, name })
    .from(pipelineTables)
    .where(and(eq(pipelineTables.pipelineId, pipelineId), sql`strpos(${text}, ${schema} || '.' || ${name}) > 0`));
}
