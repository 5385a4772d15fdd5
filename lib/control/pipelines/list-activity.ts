import { activityEntrySchema, type ActivityEntry, type Page } from '@/lib/model/monitoring/logs-api';
import { selectActivity } from '@/lib/store/pipelines/activity';
import { findPipeline } from '@/lib/store/pipelines/pipelines';
import type { Store } from '@/lib/store/store';
import { found } from '../control-error';
import { toAnswer } from '../to-answer';

export async function listActivity(store: Store, pipelineId: string, cursor?: string): Promise<Page<ActivityEntry>> {
  found(await findPipeline(store.db, pipelineId), 'pipeline');
  const { entries, nextCursor } = await selectActivity(store.db, pipelineId, cursor);
  return { entries: entries.map((row) => toAnswer(activityEntrySchema, { ...row, message: row.summary })), nextCursor };
}
