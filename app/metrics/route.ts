import { readRoute } from '@/app/api/handler';
import { gatherReadings } from '@/lib/control/monitoring/metrics/gather-readings';
import { METRICS_TYPE, writeMetrics } from '@/lib/control/monitoring/metrics/write-metrics';

export const GET = readRoute(
  { role: 'viewer', summary: 'Read metrics for Prometheus', produces: 'text/plain' },
  async ({ store }) =>
    new Response(await writeMetrics(await gatherReadings(store)), { headers: { 'content-type': METRICS_TYPE } }),
);
