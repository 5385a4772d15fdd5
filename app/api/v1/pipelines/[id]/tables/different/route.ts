import { route } from '@/app/api/handler';
import { listDifferentTables } from '@/lib/control/read-verifications';

export const GET = route(
  { role: 'viewer', summary: 'List the tables that were found to differ', params: ['id'] },
  ({ store, params }) => listDifferentTables(store, params.id),
);
