import { route } from '@/app/api/handler';
import { listSourceTables } from '@/lib/control/list-source-tables';
import { sourceTableSchema } from '@/lib/model/api/source';

export const GET = route(
  { role: 'viewer', summary: "List a source's tables", params: ['id'], answer: sourceTableSchema.array() },
  ({ store, params }) => listSourceTables(store, params.id),
);
