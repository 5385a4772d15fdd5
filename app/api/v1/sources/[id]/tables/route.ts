import { route } from '@/app/api/handler';
import { listSourceTables } from '@/lib/control/list-source-tables';

export const GET = route<{ id: string }>('viewer', ({ store, params }) => listSourceTables(store, params.id));
