import { useQuery } from '@tanstack/react-query';
import { useActor } from '@/lib/client/actor';
import { alertStatusQuery } from '@/lib/client/alerts';
import type { AlertStatus, OpenAlert } from '@/lib/model/alerts/api';
import { CHECK_EVERY_MS } from '@/lib/model/alerts/tracking';
import { findingKey } from '@/lib/model/monitoring/finding-identity';
import type { Finding } from '@/lib/model/pipelines/api';

/** Read as often as checks are made. A support link has no access to it. */
export function useAlertStatus(): AlertStatus | undefined {
  const enabled = useActor() !== null;
  const { data } = useQuery({ ...alertStatusQuery(), refetchInterval: CHECK_EVERY_MS, enabled });
  return enabled ? data : undefined;
}

/** The finding's alert, once it has fired. */
export function useAlertOf(finding: Finding): OpenAlert | undefined {
  // A pipeline's page also shows findings of its source, whose alert is the source's.
  const keys = [finding, { ...finding, pipelineId: null, slot: null }].map(findingKey);
  return useAlertStatus()?.open.find(({ key }) => finding.severity !== 'info' && keys.includes(key));
}
