import { route } from '@/app/api/handler';
import { endSilence } from '@/lib/control/alerts/manage-silences';

export const DELETE = route(
  { role: 'operator', summary: 'End or cancel a silence', audit: 'silence.end', params: ['id'], status: 204 },
  ({ store, params }) => endSilence(store, params.id),
);
