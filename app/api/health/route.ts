import { openRoute, STORE_UNAVAILABLE } from '@/app/api/handler';
import { checkHealth } from '@/lib/control/check-health';

export const GET = openRoute({ summary: 'Check that Tailrace is ready' }, async ({ store }) =>
  (await checkHealth(store)) ? { status: 'ok' } : STORE_UNAVAILABLE,
);
