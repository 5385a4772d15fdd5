import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { requireAccess } from '@/app/page-access';
import { Prefetched, seed } from '@/app/prefetched';
import { AlertsScreen } from '@/components/alerts/alerts-screen';
import { alertStatusQuery, channelsQuery, deliveriesQuery, thresholdsQuery } from '@/lib/client/alerts';
import { currentThresholds } from '@/lib/control/alerts/alert-settings';
import { listChannels } from '@/lib/control/alerts/manage-channels';
import { listDeliveries, readAlertStatus } from '@/lib/control/alerts/read-alerts';

export const metadata: Metadata = { title: 'Alerts' };

export default async function AlertsPage(): Promise<ReactNode> {
  const { store } = await requireAccess();
  const seeds = [
    seed(alertStatusQuery(), await readAlertStatus(store)),
    seed(channelsQuery(), await listChannels(store)),
    seed(deliveriesQuery(), await listDeliveries(store)),
    seed(thresholdsQuery(), await currentThresholds(store)),
  ];
  return (
    <Prefetched seeds={seeds}>
      <AlertsScreen />
    </Prefetched>
  );
}
