import { route } from '@/app/api/handler';
import { dropForeignSlot } from '@/lib/control/monitoring/remove-consumers';

export const DELETE = route(
  { role: 'admin', summary: "Drop another consumer's inactive slot", params: ['id', 'name'], status: 204 },
  ({ store, actor, params }) => dropForeignSlot(store, actor, params.id, params.name),
);
