import { readRoute } from '@/app/api/handler';
import { listSourceTables } from '@/lib/control/sources/read-sources';
import { sourceTableSchema } from '@/lib/model/sources/api';

export const GET = readRoute(
  { role: 'viewer', summary: "List a source's tables", params: ['id'], answer: sourceTableSchema.array() },
  ({ store, params }) => listSourceTables(store, params.id),
);
