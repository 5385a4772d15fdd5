import { readRoute } from '@/app/api/handler';
import { readIncident } from '@/lib/control/incidents/read-incidents';
import { incidentDetailSchema, incidentQuerySchema } from '@/lib/model/incidents/api';

export const GET = readRoute(
  {
    role: 'viewer',
    summary: 'Read an incident, with its timeline',
    params: ['id'],
    query: incidentQuerySchema,
    answer: incidentDetailSchema,
  },
  ({ store, params, query }) => readIncident(store, params.id, query),
);
