import { route } from '@/app/api/handler';
import { listIngests } from '@/lib/control/list-ingests';
import { ingestQuerySchema } from '@/lib/model/api/queries';

export const GET = route('viewer', ({ store, query }) => listIngests(store, query(ingestQuerySchema)));
