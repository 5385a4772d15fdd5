import { accepted, route } from '@/app/api/handler';
import { readPipelineSummary } from '@/lib/control/read-pipeline-summary';
import { stopPipeline } from '@/lib/control/stop-pipeline';

export const POST = route<{ id: string }>('operator', async ({ store, actor, params }) => {
  await stopPipeline(store, actor, params.id);
  return accepted(await readPipelineSummary(store, params.id));
});
