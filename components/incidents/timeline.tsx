import {
  Activity,
  Bell,
  BellOff,
  CircleAlert,
  CircleCheck,
  CircleStop,
  EyeOff,
  TrendingUp,
  TriangleAlert,
  UserRound,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { Timestamp } from '@/components/status/time';
import { SentenceWithTables } from '@/components/tables/table-link';
import { Card, CardFooter } from '@/components/ui/card';
import { cn } from '@/components/ui/class-names';
import { actorLabel } from '@/lib/model/access/actor';
import { formatDuration } from '@/lib/model/format';
import type { IncidentDetail, Moment } from '@/lib/model/incidents/api';
import { SEVERITY_LABELS } from '@/lib/model/state-labels';

const ICONS = {
  began: Activity,
  changed: Activity,
  activity: Activity,
  peak: TrendingUp,
  alert: Bell,
  silence: Bell,
  gap: EyeOff,
  ended: CircleStop,
};
const HEADINGS: Partial<Record<Moment['kind'], string>> = { began: 'Began', ended: 'Ended' };

/** Its tables are links for as long as their pipeline is there. */
export function IncidentSentence({ text, incident }: { text: string; incident: IncidentDetail }): ReactNode {
  const { tables, pipelineId, isSubjectDeleted } = incident;
  return (
    <SentenceWithTables text={text} tables={isSubjectDeleted ? [] : tables} pipelineId={pipelineId ?? undefined} />
  );
}

function MomentIcon({ moment: { kind, severity, by }, isCured }: { moment: Moment; isCured: boolean }): ReactNode {
  if (severity === 'critical') return <CircleAlert className="text-danger" />;
  if (severity === 'warning') return <TriangleAlert className="text-warning" />;
  if (kind === 'ended' && isCured) return <CircleCheck className="text-ok" />;
  if (kind === 'silence' && by !== null) return <BellOff className="text-accent" />;
  if (by !== null) return <UserRound className="text-accent" />;
  const Icon = ICONS[kind];
  return <Icon className="text-faint" />;
}

function sinceStart(at: string, beganAt: string): string {
  const seconds = Math.round((Date.parse(at) - Date.parse(beganAt)) / 1000);
  return seconds === 0 ? '' : `${formatDuration(Math.abs(seconds) * 1000)} ${seconds < 0 ? 'earlier' : 'later'}`;
}

function Entry({ moment, incident }: { moment: Moment; incident: IncidentDetail }): ReactNode {
  const { at, kind, severity, by, about, message, detail } = moment;
  const heading = HEADINGS[kind];
  const context = [
    severity && SEVERITY_LABELS[severity].label,
    by && actorLabel(by),
    about,
    sinceStart(at, incident.beganAt),
  ];
  return (
    <li className="group grid grid-cols-[auto_1fr] gap-x-3 sm:grid-cols-[7.5rem_auto_1fr]">
      <Timestamp at={at} className="text-faint h-fit pt-1 text-xs max-sm:hidden" />
      <div aria-hidden className="flex flex-col items-center">
        <span className="bg-sunken flex size-6 items-center justify-center rounded-full border [&_svg]:size-3.5">
          <MomentIcon moment={moment} isCured={incident.ending === 'recovered'} />
        </span>
        <span className="bg-line w-px flex-1 group-last:hidden" />
      </div>
      <div className="min-w-0 pt-0.5 pb-3.5 wrap-anywhere group-last:pb-0">
        <div className="flex flex-col justify-between gap-x-6 sm:flex-row">
          <p className={cn((heading ?? severity) && 'font-medium')}>
            {heading && `${heading}: `}
            <IncidentSentence text={message} incident={incident} />
          </p>
          <p className="text-faint text-xs leading-5 sm:max-w-1/2 sm:shrink-0 sm:text-right">
            <Timestamp at={at} className="mr-2 sm:hidden" />
            {context.filter(Boolean).join(' · ')}
          </p>
        </div>
        {detail && (
          <p className="text-muted max-w-3xl">
            <IncidentSentence text={detail} incident={incident} />
          </p>
        )}
      </div>
    </li>
  );
}

export function Timeline({ incident }: { incident: IncidentDetail }): ReactNode {
  return (
    <Card>
      <ol aria-label="Timeline" className="p-4">
        {incident.timeline.map((moment, index) => (
          <Entry key={index} moment={moment} incident={incident} />
        ))}
      </ol>
      {incident.isAbridged && (
        <CardFooter className="text-faint justify-start text-xs">
          So much happened that only the earliest and the latest entries of each sort were kept.
        </CardFooter>
      )}
    </Card>
  );
}
