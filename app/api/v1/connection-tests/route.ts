import { route } from '@/app/api/handler';
import { testConnection } from '@/lib/control/test-connection';
import { connectionTestSchema } from '@/lib/model/api/requests';

export const POST = route('admin', async ({ store, body }) => testConnection(store, await body(connectionTestSchema)));
