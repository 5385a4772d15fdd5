import { route } from '@/app/api/handler';
import { listSourceTables } from '@/lib/control/list-source-tables';

export const GET = route({ role: 'viewer', summary: "List a source's tables", params: ['id'] }, ({ store, params }) =>
  listSourceTables(store, params.id),
);
