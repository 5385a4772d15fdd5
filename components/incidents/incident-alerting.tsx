import type { ReactNode } from 'react';
import { PagingNotices } from '@/components/alerts/paging-notices';
import { SilenceButton } from '@/components/alerts/silence-buttons';
import { useAlertStatus } from '@/components/alerts/use-alert-status';
import { NoticeArea } from '@/components/shell/page-layout';
import type { OpenAlert } from '@/lib/model/alerts/api';
import type { Incident } from '@/lib/model/incidents/api';

/** There is none once it has ended, or through a support link. */
function useIncidentAlert({ id }: Incident): OpenAlert | undefined {
  return useAlertStatus()?.open.find(({ incidentId }) => incidentId === id);
}

export function SilenceIncidentButton({ incident }: { incident: Incident }): ReactNode {
  const alert = useIncidentAlert(incident);
  return alert && <SilenceButton alert={alert} size="md" />;
}

export function IncidentPagingNotices({ incident }: { incident: Incident }): ReactNode {
  const alert = useIncidentAlert(incident);
  return <NoticeArea>{alert && <PagingNotices of={alert} />}</NoticeArea>;
}
