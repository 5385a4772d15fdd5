import { route } from '@/app/api/handler';
import { createPipeline } from '@/lib/control/pipelines/create-pipeline';
import { listPipelines } from '@/lib/control/pipelines/read-pipelines';
import { createPipelineSchema } from '@/lib/model/api/requests';
import { pipelineSchema, pipelineSummarySchema } from '@/lib/model/pipelines/api';

export const GET = route(
  { role: 'viewer', summary: 'List pipelines', answer: pipelineSummarySchema.array() },
  ({ store }) => listPipelines(store),
);

export const POST = route(
  { role: 'admin', summary: 'Create a pipeline', body: createPipelineSchema, status: 201, answer: pipelineSchema },
  ({ store, actor, body }) => createPipeline(store, actor, body),
);
