import type { ActivityEntry, Page } from '@/lib/model/monitoring/logs-api';
import { selectActivity } from '@/lib/store/pipelines/activity';
import { findPipeline } from '@/lib/store/pipelines/pipelines';
import type { Store } from '@/lib/store/store';
import { found } from '../control-error';

export async function listActivity(store: Store, pipelineId: string, cursor?: string): Promise<Page<ActivityEntry>> {
  found(await findPipeline(store.db, pipelineId), 'pipeline');
  const { entries, nextCursor } = await selectActivity(store.db, pipelineId, cursor);
  return {
    entries: entries.map(({ id, at, actor, kind, summary }) => ({
      id,
      at: at.toISOString(),
      actor,
      kind,
      message: summary,
    })),
    nextCursor,
  };
}
