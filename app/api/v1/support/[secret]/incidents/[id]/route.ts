import { openRoute } from '@/app/api/handler';
import { readSharedIncident } from '@/lib/control/incidents/read-incidents';
import { incidentDetailSchema, incidentQuerySchema } from '@/lib/model/incidents/api';

export const GET = openRoute(
  {
    summary: "Read one of a pipeline's incidents through a support link",
    audit: 'changes nothing',
    params: ['secret', 'id'],
    query: incidentQuerySchema,
    answer: incidentDetailSchema,
  },
  ({ store, params, query }) => readSharedIncident(store, params.secret, params.id, query),
);
