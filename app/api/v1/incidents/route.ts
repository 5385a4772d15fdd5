import { readRoute } from '@/app/api/handler';
import { listIncidents } from '@/lib/control/incidents/read-incidents';
import { incidentSchema, incidentsQuerySchema } from '@/lib/model/incidents/api';
import { pageSchema } from '@/lib/model/monitoring/logs-api';

export const GET = readRoute(
  { role: 'viewer', summary: 'List incidents', query: incidentsQuerySchema, answer: pageSchema(incidentSchema) },
  ({ store, query }) => listIncidents(store, query),
);
