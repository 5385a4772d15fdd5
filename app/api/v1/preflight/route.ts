import { route } from '@/app/api/handler';
import { runPreflight } from '@/lib/control/run-preflight';
import { preflightSchema } from '@/lib/model/api/requests';

export const POST = route(
  { role: 'admin', summary: 'Check a pipeline before creating or editing it', body: preflightSchema },
  ({ store, body }) => runPreflight(store, body),
);
