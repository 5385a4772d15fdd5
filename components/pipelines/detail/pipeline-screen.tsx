'use client';

import { useQuery } from '@tanstack/react-query';
import { useQueryStates } from 'nuqs';
import type { ReactNode } from 'react';
import { ReadinessSection } from '@/components/failover/readiness-section';
import { IncidentsTab } from '@/components/incidents/incidents-tab';
import { HistoryCharts } from '@/components/monitoring/charts/history-charts';
import { WhyBehind } from '@/components/monitoring/workload/why-behind';
import { NotFound } from '@/components/shell/dead-end';
import { Page } from '@/components/shell/page-layout';
import { expectsConnection } from '@/components/status/slot-readings';
import { StaleNotice } from '@/components/status/stale-notice';
import { PipelineTables } from '@/components/tables/pipeline-tables';
import { Tabs } from '@/components/ui/tabs';
import { VerificationTab } from '@/components/verification/verification-tab';
import { failoverReadinessQuery } from '@/lib/client/failover';
import { historyQuery } from '@/lib/client/monitoring';
import { pipelineSummaryQuery } from '@/lib/client/pipelines';
import { pipelineTablesQuery } from '@/lib/client/tables';
import { workloadQuery } from '@/lib/client/workload';
import { rangeOf } from '@/lib/model/monitoring/time-range';
import { whyNotComparable } from '@/lib/model/pipelines/destinations-api';
import { ActionableNotices } from './actionable-notices';
import { ActivityTab } from './activity';
import { CascadeSection } from './cascade';
import { ConfigurationTab } from './configuration-tab';
import { PipelineHeader } from './pipeline-header';
import { PIPELINE_VIEW, tableFilter } from './pipeline-view';
import { SlotMetrics } from './slot-metrics';

export function PipelineScreen({ pipelineId }: { pipelineId: string }): ReactNode {
  const [view, setView] = useQueryStates(PIPELINE_VIEW);
  const summary = useQuery(pipelineSummaryQuery(pipelineId));
  const isComparable = !summary.data || !whyNotComparable(summary.data.destination);
  const tab = view.tab === 'verification' && !isComparable ? 'overview' : view.tab;
  const enabled = tab === 'overview';
  const history = useQuery({ ...historyQuery(pipelineId, rangeOf(view)), enabled });
  const workload = useQuery({ ...workloadQuery(pipelineId, rangeOf(view)), enabled });
  const tables = useQuery({ ...pipelineTablesQuery(pipelineId, tableFilter(view)), enabled });
  const readiness = useQuery({ ...failoverReadinessQuery(pipelineId), enabled });

  const pipeline = summary.data;
  if (!pipeline || summary.error?.status === 404) return <NotFound what="Pipeline" />;
  const { slot, state, walBudget } = pipeline;
  const failedRead = (enabled ? [summary, tables, history, workload, readiness] : []).find((query) => query.error);

  const overview = (
    <div className="flex flex-col gap-6">
      <SlotMetrics
        slot={slot}
        budget={walBudget}
        caughtUp={pipeline.caughtUp}
        expectConnected={expectsConnection(state)}
      />
      <CascadeSection pipeline={pipeline} />
      <HistoryCharts
        history={history.data}
        createdAt={pipeline.createdAt}
        slot={slot}
        budget={walBudget}
        besideLag={<WhyBehind workload={workload.data} createdAt={pipeline.createdAt} />}
      />
      <PipelineTables pipeline={pipeline} page={tables.data} />
      <ReadinessSection readiness={readiness.data} />
    </div>
  );
  return (
    <Page readAtMs={summary.dataUpdatedAt}>
      <PipelineHeader pipeline={pipeline} />
      <ActionableNotices pipeline={pipeline}>
        <StaleNotice query={failedRead ?? summary} />
      </ActionableNotices>
      <Tabs
        label="Pipeline"
        className="-mt-2"
        value={tab}
        onValueChange={(chosen) => void setView({ tab: chosen })}
        tabs={[
          { value: 'overview', label: 'Overview', content: overview },
          { value: 'configuration', label: 'Configuration', content: <ConfigurationTab pipeline={pipeline} /> },
          { value: 'activity', label: 'Activity', content: <ActivityTab pipelineId={pipelineId} /> },
          { value: 'incidents', label: 'Incidents', content: <IncidentsTab pipelineId={pipelineId} /> },
          ...(isComparable
            ? [
                {
                  value: 'verification' as const,
                  label: 'Verification',
                  content: <VerificationTab pipeline={pipeline} />,
                },
              ]
            : []),
        ]}
      />
    </Page>
  );
}
