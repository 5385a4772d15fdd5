import { z } from 'zod';
import { openRoute, STORE_UNAVAILABLE } from '@/app/api/handler';
import { checkHealth } from '@/lib/control/check-health';

export const GET = openRoute(
  { summary: 'Check that Tailrace is ready', answer: z.object({ status: z.string() }) },
  async ({ store }) => ((await checkHealth(store)) ? { status: 'ok' } : STORE_UNAVAILABLE),
);
