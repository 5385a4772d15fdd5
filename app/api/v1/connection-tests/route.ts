import { route } from '@/app/api/handler';
import { testConnection } from '@/lib/control/test-connection';
import { connectionTestSchema } from '@/lib/model/api/requests';

export const POST = route(
  { role: 'admin', summary: 'Test a connection', body: connectionTestSchema },
  ({ store, body }) => testConnection(store, body),
);
