import { accepted, route } from '@/app/api/handler';
import { deletePipeline } from '@/lib/control/delete-pipeline';
import { readPipeline } from '@/lib/control/read-pipeline';
import { updatePipeline } from '@/lib/control/update-pipeline';
import { updatePipelineSchema } from '@/lib/model/api/requests';

export const GET = route<{ id: string }>('viewer', ({ store, params }) => readPipeline(store, params.id));

export const PATCH = route<{ id: string }>('admin', async ({ store, actor, params, body }) =>
  updatePipeline(store, actor, params.id, await body(updatePipelineSchema)),
);

export const DELETE = route<{ id: string }>('admin', async ({ store, params }) => {
  const outcome = await deletePipeline(store, params.id);
  return outcome.leftover ? accepted(outcome) : undefined;
});
