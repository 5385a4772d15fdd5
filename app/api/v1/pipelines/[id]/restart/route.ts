import { accepted, route } from '@/app/api/handler';
import { readPipelineSummary } from '@/lib/control/read-pipeline-summary';
import { restartPipeline } from '@/lib/control/restart-pipeline';

export const POST = route<{ id: string }>('operator', async ({ store, actor, params }) => {
  await restartPipeline(store, actor, params.id);
  return accepted(await readPipelineSummary(store, params.id));
});
