import { route } from '@/app/api/handler';
import { dismissLeftover } from '@/lib/control/dismiss-leftover';

export const DELETE = route<{ id: string }>('admin', ({ store, params }) => dismissLeftover(store, params.id));
