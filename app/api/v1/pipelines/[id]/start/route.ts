import { route } from '@/app/api/handler';
import { readPipelineSummary } from '@/lib/control/read-pipeline-summary';
import { startPipeline } from '@/lib/control/start-pipeline';
import { pipelineSummarySchema } from '@/lib/model/api/pipeline';

export const POST = route(
  { role: 'operator', summary: 'Start a pipeline', params: ['id'], status: 202, answer: pipelineSummarySchema },
  async ({ store, actor, params }) => {
    await startPipeline(store, actor, params.id);
    return readPipelineSummary(store, params.id);
  },
);
