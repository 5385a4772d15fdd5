import { route } from '@/app/api/handler';
import { startPipeline } from '@/lib/control/pipelines/lifecycle';
import { readPipelineSummary } from '@/lib/control/pipelines/read-pipelines';
import { pipelineSummarySchema } from '@/lib/model/pipelines/api';

export const POST = route(
  { role: 'operator', summary: 'Start a pipeline', params: ['id'], status: 202, answer: pipelineSummarySchema },
  async ({ store, actor, params }) => {
    await startPipeline(store, actor, params.id);
    return readPipelineSummary(store, params.id);
  },
);
