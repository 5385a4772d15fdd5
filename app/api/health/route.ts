import { z } from 'zod';
import { openRoute } from '@/app/api/handler';
import { STORE_UNAVAILABLE } from '@/lib/control/store-outage';

export const GET = openRoute(
  { summary: 'Check that Tailrace is ready', audit: 'changes nothing', answer: z.object({ status: z.string() }) },
  async ({ store }) => ((await store.isAnswering()) ? { status: 'ok' } : STORE_UNAVAILABLE),
);
