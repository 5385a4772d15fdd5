import { gatherReadings } from '@/lib/control/monitoring/metrics/gather-readings';
import type { Environment } from '@/lib/host/environment';
import { isAnyRunnerConnected } from '@/lib/store/runner-session';
import { findStore } from '../find-store';
import type { Lifetime } from '../lifetime';
import { formatStatus, summarizeStatus } from '../status-output';

export async function status({ json }: { json: boolean }, environment: Environment, lifetime: Lifetime): Promise<void> {
  const store = await findStore(environment, lifetime);
  const readings = await lifetime.unlessStopped(gatherReadings(store));
  const report = summarizeStatus(readings, await isAnyRunnerConnected(store.db));
  console.log(json ? JSON.stringify(report, null, 2) : formatStatus(report));
  if (report.status === 'critical') process.exitCode = 1;
}
