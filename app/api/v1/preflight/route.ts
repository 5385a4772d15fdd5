import { route } from '@/app/api/handler';
import { runPreflight } from '@/lib/control/run-preflight';
import { preflightSchema } from '@/lib/model/api/requests';

export const POST = route('admin', async ({ store, body }) => runPreflight(store, await body(preflightSchema)));
