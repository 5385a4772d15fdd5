import { accepted, route } from '@/app/api/handler';
import { readPipelineSummary } from '@/lib/control/read-pipeline-summary';
import { startPipeline } from '@/lib/control/start-pipeline';

export const POST = route<{ id: string }>('operator', async ({ store, actor, params }) => {
  await startPipeline(store, actor, params.id);
  return accepted(await readPipelineSummary(store, params.id));
});
