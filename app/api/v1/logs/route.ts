import { route } from '@/app/api/handler';
import { listLogs } from '@/lib/control/list-logs';
import { logQuerySchema } from '@/lib/model/api/queries';

export const GET = route('viewer', ({ store, query }) => listLogs(store, query(logQuerySchema)));
