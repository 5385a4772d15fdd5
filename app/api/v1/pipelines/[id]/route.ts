import { z } from 'zod';
import { readRoute, route } from '@/app/api/handler';
import { deletePipeline } from '@/lib/control/pipelines/delete-pipeline';
import { readPipeline } from '@/lib/control/pipelines/read-pipelines';
import { updatePipeline } from '@/lib/control/pipelines/update-pipeline';
import { readSample, refuseIfSampleInUse } from '@/lib/control/sample/manage-sample';
import { MAX_PIPELINE_MB, updatePipelineSchema } from '@/lib/model/api/requests';
import { pipelineSchema } from '@/lib/model/pipelines/api';

export const GET = readRoute(
  { role: 'viewer', summary: 'Read a pipeline with all its tables', params: ['id'], answer: pipelineSchema },
  ({ store, params }) => readPipeline(store, params.id),
);

export const PATCH = route(
  {
    role: 'admin',
    summary: 'Edit a pipeline',
    audit: 'pipeline.update',
    params: ['id'],
    body: updatePipelineSchema,
    maxBodyMb: MAX_PIPELINE_MB,
    answer: pipelineSchema,
  },
  ({ store, params, body }) => updatePipeline(store, params.id, body),
);

export const DELETE = route(
  {
    role: 'admin',
    summary: 'Delete a pipeline',
    audit: 'pipeline.delete',
    params: ['id'],
    status: 202,
    answer: z.object({ leftover: z.boolean() }),
  },
  async ({ store, params }) => {
    // The sample goes with its pipeline.
    if (params.id === (await readSample(store)).pipelineId) await refuseIfSampleInUse(store);
    const outcome = await deletePipeline(store, params.id);
    return outcome.leftover ? outcome : undefined;
  },
);
