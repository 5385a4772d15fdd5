import { route } from '@/app/api/handler';
import { dropForeignSlot } from '@/lib/control/monitoring/remove-consumers';

export const DELETE = route(
  {
    role: 'admin',
    summary: "Drop another consumer's inactive slot",
    audit: 'slot.drop',
    params: ['id', 'name'],
    status: 204,
  },
  ({ store, params }) => dropForeignSlot(store, params.id, params.name),
);
