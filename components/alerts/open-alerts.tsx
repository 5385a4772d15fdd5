import type { ReactNode } from 'react';
import { Section } from '@/components/shell/page-layout';
import { StateBadge } from '@/components/status/state-badge';
import { RelativeTime } from '@/components/status/time';
import { SentenceWithTables } from '@/components/tables/table-link';
import { ButtonLink } from '@/components/ui/button';
import { Card } from '@/components/ui/card';
import { Link } from '@/components/ui/link';
import type { OpenAlert } from '@/lib/model/alerts/api';
import { SEVERITY_LABELS, type StateLabel } from '@/lib/model/state-labels';
import { tableLabel } from '@/lib/model/tables/table-name';
import { SilenceButton } from './silence-buttons';

const CLEARING: StateLabel = {
  label: 'Clearing',
  tone: 'neutral',
  passing: true,
  explanation: 'The finding has gone. The alert ends if it stays away.',
};

const UNCONFIRMED: StateLabel = {
  label: 'Unconfirmed',
  tone: 'neutral',
  explanation:
    'The last check did not find this, but could not tell that it is over, as when the source cannot be read.',
};

function AlertRow({ alert }: { alert: OpenAlert }): ReactNode {
  const { title, severity, isClearing, isUnconfirmed, url, incidentUrl, firedAt } = alert;
  const { pipeline, pipelineId, source, slot, tables } = alert;
  return (
    <li className="flex flex-wrap items-center gap-x-3 gap-y-2 px-4 py-2.5">
      <div className="min-w-0 flex-1 basis-64">
        {/* By path, as this browser may have come by another address than the public one. */}
        <Link href={new URL(url).pathname} className="rounded-xs font-medium wrap-anywhere hover:underline">
          {title}
        </Link>
        <p className="text-faint truncate text-xs leading-5">
          Fired <RelativeTime at={firedAt} /> · {pipeline ?? [source, slot].filter(Boolean).join(' · ')}
        </p>
        {pipelineId && tables && (
          <p className="text-muted text-xs leading-5">
            <SentenceWithTables text={tables.map(tableLabel).join(', ')} {...{ tables, pipelineId }} />
          </p>
        )}
      </div>
      {incidentUrl && (
        <ButtonLink size="sm" variant="ghost" href={new URL(incidentUrl).pathname}>
          Open incident
        </ButtonLink>
      )}
      <SilenceButton alert={alert} />
      <StateBadge state={isUnconfirmed ? UNCONFIRMED : isClearing ? CLEARING : SEVERITY_LABELS[severity]} />
    </li>
  );
}

export function OpenAlerts({ alerts }: { alerts: OpenAlert[] }): ReactNode {
  return (
    <Section title="Firing now">
      <Card>
        <ul aria-label="Firing now" className="divide-y">
          {alerts.map((alert) => (
            <AlertRow key={alert.key} alert={alert} />
          ))}
        </ul>
      </Card>
    </Section>
  );
}
