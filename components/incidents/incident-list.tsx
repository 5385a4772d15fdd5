import { useInfiniteQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { StaleNotice } from '@/components/status/stale-notice';
import { StateBadge } from '@/components/status/state-badge';
import { RelativeTime } from '@/components/status/time';
import { Dot } from '@/components/ui/badge';
import { Button } from '@/components/ui/button';
import { Card, CardFooter } from '@/components/ui/card';
import { Link } from '@/components/ui/link';
import { Skeleton } from '@/components/ui/skeleton';
import { Cell, HeadCell, Row, Table, TableHead } from '@/components/ui/table';
import { incidentsQuery } from '@/lib/client/incidents';
import { formatCount } from '@/lib/model/format';
import { INCIDENT_LIMITS, type Incident, type IncidentsQuery } from '@/lib/model/incidents/api';
import { durationOf, incidentState, PEAK_LABELS } from '@/lib/model/incidents/describe';
import { incidentPath } from '@/lib/model/incidents/paths';
import { SEVERITY_LABELS } from '@/lib/model/state-labels';
import { tableLabel } from '@/lib/model/tables/table-name';

const WIDE = '@max-3xl:hidden';
const FIGURE = `${WIDE} text-right whitespace-nowrap`;

function IncidentRow({ incident, href }: { incident: Incident; href: string }): ReactNode {
  const { title, pipeline, source, slot, tables, beganAt, peaks } = incident;
  const severity = SEVERITY_LABELS[incident.severity];
  const { text, isAtLeast } = durationOf(incident);
  const duration = isAtLeast ? `At least ${text}` : text;
  return (
    <Row>
      <Cell className="w-full max-w-0">
        <Link href={href} className="rounded-xs font-medium wrap-anywhere hover:underline">
          {title}
        </Link>
        <p className="text-faint truncate text-xs leading-5">
          <Dot tone={severity.tone} className="mr-1.5 mb-px" />
          {severity.label} · {pipeline ?? [source, slot].filter(Boolean).join(' · ')}
          {tables.length > 0 && ` · ${tables.map(tableLabel).join(', ')}`}
        </p>
        <p className="text-faint text-xs @3xl:hidden">
          Began <RelativeTime at={beganAt} /> · {duration}
        </p>
      </Cell>
      <Cell className="@max-3xl:text-right">
        <StateBadge state={incidentState(incident)} />
      </Cell>
      <Cell className={FIGURE}>
        <RelativeTime at={beganAt} />
      </Cell>
      <Cell className={FIGURE}>{duration}</Cell>
      {(['lagMs', 'retainedBytes'] as const).map((figure) => (
        <Cell key={figure} className={FIGURE}>
          {peaks[figure] ? (
            PEAK_LABELS[figure].format(peaks[figure].value)
          ) : (
            <span className="text-faint">Unknown</span>
          )}
        </Cell>
      ))}
    </Row>
  );
}

/** Goes inside a Card that is a container. */
export function IncidentTable({
  incidents,
  hrefOf,
}: {
  incidents: Incident[];
  hrefOf: (id: string) => string;
}): ReactNode {
  return (
    <Table label="Incidents">
      <TableHead>
        <HeadCell>Incident</HeadCell>
        <HeadCell className="@max-3xl:text-right">State</HeadCell>
        {['Began', 'Duration', 'Peak lag', 'Peak retained WAL'].map((label) => (
          <HeadCell key={label} className={FIGURE}>
            {label}
          </HeadCell>
        ))}
      </TableHead>
      <tbody>
        {incidents.map((incident) => (
          <IncidentRow key={incident.id} incident={incident} href={hrefOf(incident.id)} />
        ))}
      </tbody>
    </Table>
  );
}

interface IncidentListProps {
  filter: IncidentsQuery;
  /** Tops the card. */
  bar?: ReactNode;
  /** Stands in for an empty list. */
  empty: ReactNode;
}

/** The open ones come first, however long ago they began. */
export function IncidentList({ filter, bar, empty }: IncidentListProps): ReactNode {
  const open = useInfiniteQuery(incidentsQuery({ ...filter, state: 'open' }));
  const ended = useInfiniteQuery(incidentsQuery({ ...filter, state: 'ended' }));
  // One that has just ended can be in both answers, as they are read at different times.
  const byId = new Map(
    [open, ended]
      .flatMap(({ data }) => data?.pages ?? [])
      .flatMap(({ entries }) => entries.map((one) => [one.id, one] as const)),
  );
  const unfinished = [open, ended].find(({ hasNextPage }) => hasNextPage);
  return (
    <div className="grid grid-cols-1 gap-3">
      <StaleNotice query={ended.error ? ended : open} />
      <Card className="@container empty:hidden">
        {bar}
        {byId.size === 0 && (open.isPending || ended.isPending) && <Skeleton className="m-4 h-40" />}
        {byId.size === 0 && open.data && ended.data && empty}
        {byId.size > 0 && (
          <>
            <IncidentTable incidents={[...byId.values()]} hrefOf={incidentPath} />
            <CardFooter className="min-h-11 py-2">
              <p className="text-faint mr-auto text-xs">
                The latest {formatCount(INCIDENT_LIMITS.rows)} incidents are kept, for {INCIDENT_LIMITS.days} days after
                they end.
              </p>
              {unfinished && (
                <Button
                  size="sm"
                  loading={unfinished.isFetchingNextPage}
                  onClick={() => void unfinished.fetchNextPage()}
                >
                  {unfinished === open ? 'Show more open incidents' : 'Show older incidents'}
                </Button>
              )}
            </CardFooter>
          </>
        )}
      </Card>
    </div>
  );
}
