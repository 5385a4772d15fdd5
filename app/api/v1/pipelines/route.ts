import { created, route } from '@/app/api/handler';
import { createPipeline } from '@/lib/control/create-pipeline';
import { listPipelines } from '@/lib/control/list-pipelines';
import { createPipelineSchema } from '@/lib/model/api/requests';

export const GET = route('viewer', ({ store }) => listPipelines(store));

export const POST = route('admin', async ({ store, actor, body }) =>
  created(await createPipeline(store, actor, await body(createPipelineSchema))),
);
