import { route } from '@/app/api/handler';
import { readPipelineSummary } from '@/lib/control/read-pipeline-summary';
import { restartPipeline } from '@/lib/control/restart-pipeline';

export const POST = route(
  { role: 'operator', summary: 'Restart a pipeline', params: ['id'], status: 202 },
  async ({ store, actor, params }) => {
    await restartPipeline(store, actor, params.id);
    return readPipelineSummary(store, params.id);
  },
);
