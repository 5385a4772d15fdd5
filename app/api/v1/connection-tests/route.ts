import { route } from '@/app/api/handler';
import { testConnection } from '@/lib/control/sources/test-connection';
import { connectionTestSchema } from '@/lib/model/api/requests';
import { connectionTestResultSchema } from '@/lib/model/sources/api';

export const POST = route(
  {
    role: 'admin',
    summary: 'Test a connection',
    audit: 'changes nothing',
    body: connectionTestSchema,
    answer: connectionTestResultSchema,
  },
  ({ store, body }) => testConnection(store, body),
);
