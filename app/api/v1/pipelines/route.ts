import { route } from '@/app/api/handler';
import { createPipeline } from '@/lib/control/create-pipeline';
import { listPipelines } from '@/lib/control/list-pipelines';
import { pipelineSchema, pipelineSummarySchema } from '@/lib/model/api/pipeline';
import { createPipelineSchema } from '@/lib/model/api/requests';

export const GET = route(
  { role: 'viewer', summary: 'List pipelines', answer: pipelineSummarySchema.array() },
  ({ store }) => listPipelines(store),
);

export const POST = route(
  { role: 'admin', summary: 'Create a pipeline', body: createPipelineSchema, status: 201, answer: pipelineSchema },
  ({ store, actor, body }) => createPipeline(store, actor, body),
);
