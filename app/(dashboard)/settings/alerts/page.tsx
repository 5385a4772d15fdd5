import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { alertingSeeds } from '@/app/alerting-seeds';
import { requireAccess } from '@/app/page-access';
import { Prefetched, seed } from '@/app/prefetched';
import { AlertsScreen } from '@/components/alerts/alerts-screen';
import { deliveriesQuery, thresholdsQuery } from '@/lib/client/alerts';
import { currentThresholds } from '@/lib/control/alerts/alert-settings';
import { listDeliveries } from '@/lib/control/alerts/read-alerts';

export const metadata: Metadata = { title: 'Alerts' };

export default async function AlertsPage(): Promise<ReactNode> {
  const { store } = await requireAccess();
  const seeds = [
    ...(await alertingSeeds(store)),
    seed(deliveriesQuery(), await listDeliveries(store)),
    seed(thresholdsQuery(), await currentThresholds(store)),
  ];
  return (
    <Prefetched seeds={seeds}>
      <AlertsScreen />
    </Prefetched>
  );
}
