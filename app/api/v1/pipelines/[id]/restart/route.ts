import { route } from '@/app/api/handler';
import { readPipelineSummary } from '@/lib/control/read-pipeline-summary';
import { restartPipeline } from '@/lib/control/restart-pipeline';
import { pipelineSummarySchema } from '@/lib/model/api/pipeline';

export const POST = route(
  { role: 'operator', summary: 'Restart a pipeline', params: ['id'], status: 202, answer: pipelineSummarySchema },
  async ({ store, actor, params }) => {
    await restartPipeline(store, actor, params.id);
    return readPipelineSummary(store, params.id);
  },
);
