'use client';

import { useQuery } from '@tanstack/react-query';
import { useQueryStates } from 'nuqs';
import { useMemo, type ReactNode } from 'react';
import { bandOf, CHARTS } from '@/components/monitoring/charts/chart-definitions';
import { HistoryCharts } from '@/components/monitoring/charts/history-charts';
import { REPLICA_CHARTS, SLOT_CHARTS } from '@/components/monitoring/replication/history-view';
import { HomeRangeContext } from '@/components/monitoring/use-time-range';
import { WhyBehind } from '@/components/monitoring/workload/why-behind';
import { NextStep } from '@/components/notices/failure-details';
import { Page, PageHeader, Section } from '@/components/shell/page-layout';
import { logsPath } from '@/components/shell/paths';
import { StaleNotice } from '@/components/status/stale-notice';
import { PageState } from '@/components/status/state-badge';
import { RelativeTime, Timestamp } from '@/components/status/time';
import { DeadLink } from '@/components/support/dead-link';
import { Dot } from '@/components/ui/badge';
import { ButtonLink } from '@/components/ui/button';
import { Code } from '@/components/ui/code';
import { Link } from '@/components/ui/link';
import { Tile, Tiles } from '@/components/ui/tiles';
import { incidentQuery } from '@/lib/client/incidents';
import { withSearch } from '@/lib/client/request';
import { PEAK_FIGURES, type IncidentDetail } from '@/lib/model/incidents/api';
import { durationOf, incidentState, PEAK_LABELS, rangeAround } from '@/lib/model/incidents/describe';
import { INCIDENTS_PATH } from '@/lib/model/incidents/paths';
import { findingPath, sourceReplicationPath } from '@/lib/model/monitoring/replication-paths';
import { rangeParams } from '@/lib/model/monitoring/time-range';
import { SEVERITY_LABELS } from '@/lib/model/state-labels';
import { CopyMarkdownButton, ShareIncidentButton } from './incident-actions';
import { IncidentPagingNotices, SilenceIncidentButton } from './incident-alerting';
import { IncidentNotFound } from './incident-not-found';
import { INCIDENT_VIEW, zoomOf } from './incident-view';
import { IncidentSentence, Timeline } from './timeline';

const CHARTS_OF = { pipeline: CHARTS, slot: SLOT_CHARTS, replica: REPLICA_CHARTS };

interface Shown {
  incident: IncidentDetail;
  /** Of the support link through which it is read, from where no page of the dashboard can be opened. */
  secret?: string;
}

function Subject({ incident, secret }: Shown): ReactNode {
  const { code, pipelineId, pipeline, sourceId, source, slot, replica, ending, isSubjectDeleted } = incident;
  const name = pipeline ?? [replica === null && slot, source].filter(Boolean).join(' of ');
  const kind = pipelineId ? 'Pipeline' : replica ? 'Replica of' : slot ? 'Slot' : 'Source';
  if (isSubjectDeleted) return `${kind} ${name}, since deleted`;
  const own = findingPath({ code, pipelineId, sourceId, slot, replica: replica ?? undefined });
  const isGone = ending === 'dropped' || ending === 'dismissed';
  const path = secret === undefined ? (isGone ? sourceReplicationPath(sourceId) : own) : `/support/${secret}`;
  return (
    <>
      {kind}{' '}
      <Link href={incident.endedAt ? withSearch(path, rangeParams(rangeAround(incident))) : path} className="link">
        {name}
      </Link>
    </>
  );
}

function Header({ incident, secret }: Shown): ReactNode {
  const { title, pipelineId, beganAt, endedAt, isSubjectDeleted } = incident;
  const isSignedIn = secret === undefined;
  return (
    <PageHeader
      title={title}
      breadcrumbs={isSignedIn ? [{ label: 'Incidents', href: INCIDENTS_PATH }] : undefined}
      status={<PageState label="Incident state" state={incidentState(incident)} />}
      description={
        <p className="wrap-anywhere">
          <Subject incident={incident} secret={secret} /> · Began <RelativeTime at={beganAt} />
          {endedAt && (
            <>
              {' · '}Ended <RelativeTime at={endedAt} />
            </>
          )}
        </p>
      }
      actions={
        <>
          {isSignedIn && pipelineId !== null && !isSubjectDeleted && (
            <ButtonLink href={logsPath(pipelineId, undefined, rangeAround(incident))}>View logs</ButtonLink>
          )}
          <SilenceIncidentButton incident={incident} />
          <CopyMarkdownButton incident={incident} />
          {isSignedIn && <ShareIncidentButton incident={incident} />}
        </>
      }
    />
  );
}

function AtItsWorst({ incident }: Shown): ReactNode {
  const { message, nextStep, state } = incident;
  return (
    <div className="text-muted space-y-1 border-t px-4 py-3 wrap-anywhere">
      <p>
        <span className="text-foreground font-medium">At its worst: </span>
        <IncidentSentence text={message} incident={incident} />
      </p>
      {nextStep && state === 'ongoing' && <NextStep>{nextStep}</NextStep>}
    </div>
  );
}

function Figures({ incident }: Shown): ReactNode {
  const { beganAt, lastSeenAt, peaks } = incident;
  const severity = SEVERITY_LABELS[incident.severity];
  const { text, isAtLeast } = durationOf(incident);
  return (
    <Tiles
      label="Incident"
      className="@3xl:grid-cols-5 @max-3xl:*:first:col-span-2"
      footer={<AtItsWorst incident={incident} />}
    >
      <Tile
        label="Duration"
        meaning="From the first check that found it to the first that found it gone. Checks are 5 seconds apart."
        note={
          <>
            {isAtLeast ? 'Last seen' : 'From'} <Timestamp at={isAtLeast ? lastSeenAt : beganAt} />
          </>
        }
      >
        {isAtLeast && <span className="text-muted mr-1.5 text-sm font-normal">At least</span>}
        {text}
      </Tile>
      <Tile label="Worst severity" meaning={severity.explanation}>
        <Dot tone={severity.tone} className="mr-2 size-2" />
        {severity.label}
      </Tile>
      {PEAK_FIGURES.map((figure) => {
        const [peak, { tile, meaning, format }] = [peaks[figure], PEAK_LABELS[figure]];
        const note = peak?.value ? <Timestamp at={Math.max(peak.atMs, Date.parse(beganAt))} /> : null;
        return (
          <Tile key={figure} label={tile} meaning={meaning} note={note}>
            {peak ? format(peak.value) : <span className="text-faint font-normal">Unknown</span>}
          </Tile>
        );
      })}
    </Tiles>
  );
}

function Charts({ incident }: Shown): ReactNode {
  const { history, title, severity, beganAt, endedAt, slot, pipelineId, isSubjectDeleted } = incident;
  const home = useMemo(() => rangeAround(incident), [incident]);
  const bands = useMemo(
    () => [bandOf({ fromMs: Date.parse(beganAt), toMs: endedAt ? Date.parse(endedAt) : null, severity, title })],
    [title, severity, beganAt, endedAt],
  );
  if (!history)
    return isSubjectDeleted && <p className="text-faint">Its charts were deleted with its pipeline or source.</p>;
  return (
    <HomeRangeContext value={home}>
      <HistoryCharts
        history={history.figures}
        charts={CHARTS_OF[history.of]}
        bands={bands}
        besideLag={
          history.of === 'pipeline' && (
            <WhyBehind workload={history.workload} pipelineId={incident.pipelineId ?? undefined} />
          )
        }
      />
      {history.of === 'slot' && slot === null && (
        <p className="text-faint -mt-3 text-xs">
          The charts are of <Code>{history.slot}</Code>, which retained the most WAL{' '}
          {pipelineId === null ? 'among the source’s pipelines' : 'for a failed table'}.
        </p>
      )}
    </HomeRangeContext>
  );
}

export function IncidentScreen({ id, secret }: { id: string; secret?: string }): ReactNode {
  const [view] = useQueryStates(INCIDENT_VIEW);
  const query = useQuery(incidentQuery(id, zoomOf(view), secret));
  if (query.error?.status === 404) return secret === undefined ? <IncidentNotFound /> : <DeadLink />;
  const incident = query.data;
  return (
    <Page readAtMs={query.dataUpdatedAt}>
      {incident && <Header incident={incident} secret={secret} />}
      <StaleNotice query={query} />
      {incident && (
        <>
          <IncidentPagingNotices incident={incident} />
          <Figures incident={incident} />
          <Section title="Timeline">
            <Timeline incident={incident} />
          </Section>
          <Charts incident={incident} />
        </>
      )}
    </Page>
  );
}
