import { readRoute, route } from '@/app/api/handler';
import { createPipeline } from '@/lib/control/pipelines/create-pipeline';
import { listPipelines } from '@/lib/control/pipelines/read-pipelines';
import { MAX_PIPELINE_MB, createPipelineSchema } from '@/lib/model/api/requests';
import { pipelineSchema, pipelineSummarySchema } from '@/lib/model/pipelines/api';

export const GET = readRoute(
  { role: 'viewer', summary: 'List pipelines', answer: pipelineSummarySchema.array() },
  ({ store }) => listPipelines(store),
);

export const POST = route(
  {
    role: 'admin',
    summary: 'Create a pipeline',
    audit: 'pipeline.create',
    body: createPipelineSchema,
    maxBodyMb: MAX_PIPELINE_MB,
    status: 201,
    answer: pipelineSchema,
  },
  ({ store, body }) => createPipeline(store, body),
);
