import { readRoute, route } from '@/app/api/handler';
import { readCutover, startCutover } from '@/lib/control/moves/manage-cutover';
import { cutoverSchema, startCutoverSchema } from '@/lib/model/moves/api';

export const GET = readRoute(
  { role: 'viewer', summary: "Read a move's latest cutover", params: ['id'], answer: cutoverSchema },
  ({ store, params }) => readCutover(store.db, params.id),
);

export const POST = route(
  {
    role: 'admin',
    summary: 'Cut over to the new database',
    audit: 'pipeline.cut_over',
    params: ['id'],
    body: startCutoverSchema,
    status: 202,
    answer: cutoverSchema,
  },
  ({ store, params, body }) => startCutover(store, params.id, body.freezeSource),
);
