'use client';

import { useQuery } from '@tanstack/react-query';
import { useQueryStates } from 'nuqs';
import type { ReactNode } from 'react';
import { ReadinessSection } from '@/components/failover/readiness-section';
import { IncidentsTab } from '@/components/incidents/incidents-tab';
import { HistoryCharts } from '@/components/monitoring/charts/history-charts';
import { WhyBehind } from '@/components/monitoring/workload/why-behind';
import { CutoverTab } from '@/components/moves/cutover-tab';
import { NotFound } from '@/components/shell/dead-end';
import { Page } from '@/components/shell/page-layout';
import { expectsConnection } from '@/components/status/slot-readings';
import { StaleNotice } from '@/components/status/stale-notice';
import { PipelineTables } from '@/components/tables/pipeline-tables';
import { Button } from '@/components/ui/button';
import { Notice } from '@/components/ui/notice';
import { Tabs } from '@/components/ui/tabs';
import { VerificationTab } from '@/components/verification/verification-tab';
import { cutoverChecklistQuery } from '@/lib/client/cutover';
import { failoverReadinessQuery } from '@/lib/client/failover';
import { historyQuery } from '@/lib/client/monitoring';
import { pipelineSummaryQuery } from '@/lib/client/pipelines';
import { pipelineTablesQuery } from '@/lib/client/tables';
import { workloadQuery } from '@/lib/client/workload';
import { rangeOf } from '@/lib/model/monitoring/time-range';
import { ActionableNotices } from './actionable-notices';
import { ActivityTab } from './activity';
import { CascadeSection } from './cascade';
import { ConfigurationTab } from './configuration-tab';
import { PipelineHeader } from './pipeline-header';
import { PIPELINE_VIEW, tableFilter, tabsOf } from './pipeline-view';
import { SlotMetrics } from './slot-metrics';

export function PipelineScreen({ pipelineId }: { pipelineId: string }): ReactNode {
  const [view, setView] = useQueryStates(PIPELINE_VIEW);
  const summary = useQuery(pipelineSummaryQuery(pipelineId));
  const tabs = summary.data ? tabsOf(summary.data) : [];
  const tab = tabs.includes(view.tab) ? view.tab : (tabs[0] ?? 'overview');
  const enabled = tab === 'overview';
  const history = useQuery({ ...historyQuery(pipelineId, rangeOf(view)), enabled });
  const workload = useQuery({ ...workloadQuery(pipelineId, rangeOf(view)), enabled });
  const tables = useQuery({ ...pipelineTablesQuery(pipelineId, tableFilter(view)), enabled });
  const readiness = useQuery({ ...failoverReadinessQuery(pipelineId), enabled });
  const checklist = useQuery({ ...cutoverChecklistQuery(pipelineId), enabled: tabs.includes('cutover') });

  const pipeline = summary.data;
  if (!pipeline || summary.error?.status === 404) return <NotFound what="Pipeline" />;
  const { slot, state, walBudget } = pipeline;
  const failedRead = (enabled ? [summary, tables, history, workload, readiness] : [summary, checklist]).find(
    (query) => query.error,
  );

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
  const contents = {
    overview: { label: 'Overview', content: overview },
    cutover: { label: 'Cutover', content: <CutoverTab pipeline={pipeline} checklist={checklist.data} /> },
    configuration: { label: 'Configuration', content: <ConfigurationTab pipeline={pipeline} /> },
    activity: { label: 'Activity', content: <ActivityTab pipelineId={pipelineId} /> },
    incidents: { label: 'Incidents', content: <IncidentsTab pipelineId={pipelineId} /> },
    verification: { label: 'Verification', content: <VerificationTab pipeline={pipeline} /> },
  };
  return (
    <Page readAtMs={summary.dataUpdatedAt}>
      <PipelineHeader pipeline={pipeline} />
      <ActionableNotices pipeline={pipeline}>
        <StaleNotice query={failedRead ?? summary} />
        {tab !== 'cutover' && checklist.data?.cutover?.state === 'running' && (
          <Notice
            tone="info"
            title="A cutover is running"
            action={
              <Button size="sm" onClick={() => void setView({ tab: 'cutover' })}>
                Show cutover
              </Button>
            }
          />
        )}
      </ActionableNotices>
      <Tabs
        label="Pipeline"
        className="-mt-2"
        value={tab}
        onValueChange={(chosen) => void setView({ tab: chosen })}
        tabs={tabs.map((value) => ({ value, ...contents[value] }))}
      />
    </Page>
  );
}
