import { eq } from 'drizzle-orm';
import type { SchemaStatus } from '@/lib/model/moves/schema-status';
import { schemaStatuses } from '../schema/moves';
import type { Queries } from '../store';

export async function saveSchemaStatus(tx: Queries, pipelineId: string, status: SchemaStatus): Promise<void> {
  await tx
    .insert(schemaStatuses)
    .values({ pipelineId, status })
    .onConflictDoUpdate({ target: schemaStatuses.pipelineId, set: { status } });
}

export async function findSchemaStatus(db: Queries, pipelineId: string): Promise<SchemaStatus | null> {
  const [row] = await db.select().from(schemaStatuses).where(eq(schemaStatuses.pipelineId, pipelineId));
  return row?.status ?? null;
}
