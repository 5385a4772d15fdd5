'use client';

import { useQuery } from '@tanstack/react-query';
import { ScrollText, Siren } from 'lucide-react';
import { useQueryStates } from 'nuqs';
import { useState, type ReactNode } from 'react';
import { IncidentTable } from '@/components/incidents/incident-list';
import { HistoryCharts } from '@/components/monitoring/charts/history-charts';
import { LogList } from '@/components/monitoring/logs/log-list';
import { FollowedRange } from '@/components/monitoring/range/followed-range';
import { useTimeRange } from '@/components/monitoring/use-time-range';
import { WhyBehind } from '@/components/monitoring/workload/why-behind';
import { CutoverSteps } from '@/components/moves/cutover-steps';
import { PURPOSE_LABELS } from '@/components/moves/purpose-labels';
import { PipelineNotices } from '@/components/notices/pipeline-notices';
import { ActivityList } from '@/components/pipelines/detail/activity';
import { CascadeMetrics } from '@/components/pipelines/detail/cascade';
import { PipelineId } from '@/components/pipelines/detail/pipeline-id';
import { SUPPORT_VIEW, tableFilter } from '@/components/pipelines/detail/pipeline-view';
import { SettingsList } from '@/components/pipelines/detail/settings-list';
import { SlotMetrics } from '@/components/pipelines/detail/slot-metrics';
import { Page, PageHeader } from '@/components/shell/page-layout';
import { expectsConnection } from '@/components/status/slot-readings';
import { StaleNotice } from '@/components/status/stale-notice';
import { PageState } from '@/components/status/state-badge';
import { RelativeTime } from '@/components/status/time';
import { TablesSection } from '@/components/tables/tables-section';
import { Card, CardHeader } from '@/components/ui/card';
import { Code } from '@/components/ui/code';
import { Detail, DetailList } from '@/components/ui/details';
import { EmptyState } from '@/components/ui/empty-state';
import { Tabs } from '@/components/ui/tabs';
import { supportQuery } from '@/lib/client/support';
import { formatDuration } from '@/lib/model/format';
import { supportIncidentSuffix } from '@/lib/model/incidents/paths';
import { followedRange, rangeOf } from '@/lib/model/monitoring/time-range';
import { DESTINATION_NAMES } from '@/lib/model/pipelines/destinations-api';
import { PIPELINE_STATE_LABELS } from '@/lib/model/state-labels';
import type { SupportView } from '@/lib/model/support/api';
import { DeadLink } from './dead-link';

function Header({ view: { pipeline, expiresAt } }: { view: SupportView }): ReactNode {
  return (
    <PageHeader
      title={pipeline.name}
      status={<PageState label="Pipeline status" state={PIPELINE_STATE_LABELS[pipeline.state]} />}
      description={
        <div className="flex flex-wrap items-center gap-x-4">
          <PipelineId id={pipeline.id} />
          <span>
            Live, with no credentials or row values.{' '}
            {expiresAt && (
              <>
                This link expires <RelativeTime future at={expiresAt} />.
              </>
            )}
          </span>
        </div>
      }
    />
  );
}

function Configuration({ view: { pipeline, tailraceVersion } }: { view: SupportView }): ReactNode {
  return (
    <div className="grid items-start gap-4 lg:grid-cols-2">
      <Card>
        <CardHeader title="Pipeline" />
        <DetailList>
          <Detail label="Purpose">{PURPOSE_LABELS[pipeline.purpose].label}</Detail>
          <Detail label="Source">
            {pipeline.sourceServerVersion ? `Postgres ${pipeline.sourceServerVersion}` : 'Postgres, version unknown'}
          </Detail>
          <Detail label="Publication">
            <Code>{pipeline.publication}</Code>
          </Detail>
          <Detail label="Main slot">
            <Code>{pipeline.slot.name}</Code>
          </Detail>
          <Detail label="Destination">{DESTINATION_NAMES[pipeline.destinationType]}</Detail>
          <Detail label="Tailrace">{tailraceVersion}</Detail>
        </DetailList>
      </Card>
      <Card>
        <CardHeader title="Settings" />
        <SettingsList settings={pipeline.settings} isReportingCopy={pipeline.destinationType === 'postgres'} />
      </Card>
    </div>
  );
}

function LatestCutover({ view: { pipeline } }: { view: SupportView }): ReactNode {
  if (!pipeline.cutover) return null;
  const { state, steps, error, writesPausedMs } = pipeline.cutover;
  const pause = writesPausedMs !== null && `Writes were paused for ${formatDuration(writesPausedMs)}.`;
  return (
    <Card>
      <CardHeader
        title={state === 'failed' ? 'The latest cutover did not finish' : `The cutover is ${state}`}
        description={[error?.summary, pause].filter(Boolean).join(' ')}
      />
      <CutoverSteps label="Cutover steps" steps={steps} />
    </Card>
  );
}

function Logs({ view: { logs } }: { view: SupportView }): ReactNode {
  const [range] = useTimeRange();
  return (
    <Card>
      <FollowedRange />
      {logs.length > 0 ? (
        <LogList entries={logs} namesPipelines={false} />
      ) : (
        <EmptyState
          icon={<ScrollText />}
          title={followedRange(range) ? 'Nothing was logged in this time' : 'Nothing has been logged'}
        >
          Errors, retries and schema changes will be listed here.
        </EmptyState>
      )}
    </Card>
  );
}

function Incidents({ view: { incidents }, secret }: { view: SupportView; secret: string }): ReactNode {
  const [range] = useTimeRange();
  return (
    <Card className="@container">
      <FollowedRange />
      {incidents.length > 0 ? (
        <IncidentTable incidents={incidents} hrefOf={(id) => `/support/${secret}${supportIncidentSuffix(id)}`} />
      ) : (
        <EmptyState icon={<Siren />} title={followedRange(range) ? 'No incidents in this time' : 'No incidents'}>
          A warning or a critical finding about this pipeline is kept here, with its timeline.
        </EmptyState>
      )}
    </Card>
  );
}

export function SupportScreen({ secret }: { secret: string }): ReactNode {
  const [{ tab, ...wanted }, setView] = useQueryStates(SUPPORT_VIEW);
  const [isDead, setIsDead] = useState(false);
  const query = useQuery({ ...supportQuery(secret, rangeOf(wanted), tableFilter(wanted)), enabled: !isDead });
  if (query.error?.status === 404 && !isDead) setIsDead(true);
  if (isDead) return <DeadLink />;

  const view = query.data;
  if (!view) {
    return (
      <Page>
        <StaleNotice query={query} />
      </Page>
    );
  }
  const { slot, state, caughtUp, walBudget } = view.pipeline;
  const overview = (
    <div className="flex flex-col gap-6">
      <LatestCutover view={view} />
      <SlotMetrics slot={slot} budget={walBudget} caughtUp={caughtUp} expectConnected={expectsConnection(state)} />
      {view.pipeline.cascade && <CascadeMetrics pipeline={view.pipeline} />}
      <HistoryCharts
        history={view.history}
        slot={slot}
        budget={walBudget}
        besideLag={<WhyBehind workload={view.workload} />}
      />
      <TablesSection
        page={{ tables: view.tables, total: view.matchingTables }}
        counts={view.pipeline.tableCounts}
        repairingCount={view.pipeline.repairingCount}
        pipelineState={state}
      />
    </div>
  );
  const activity = (
    <Card>
      <FollowedRange />
      <ActivityList entries={view.activity} />
    </Card>
  );
  return (
    <Page readAtMs={query.dataUpdatedAt}>
      <Header view={view} />
      <PipelineNotices pipeline={view.pipeline}>
        <StaleNotice query={query} />
      </PipelineNotices>
      <Tabs
        label="Pipeline"
        className="-mt-2"
        value={tab}
        onValueChange={(chosen) => void setView({ tab: chosen })}
        tabs={[
          {
            value: 'overview',
            label: 'Overview',
            content: state === 'finished' ? <LatestCutover view={view} /> : overview,
          },
          { value: 'logs', label: 'Logs', content: <Logs view={view} /> },
          { value: 'configuration', label: 'Configuration', content: <Configuration view={view} /> },
          { value: 'activity', label: 'Activity', content: activity },
          { value: 'incidents', label: 'Incidents', content: <Incidents view={view} secret={secret} /> },
        ]}
      />
    </Page>
  );
}
