import type { ReactNode } from 'react';
import { ActorName } from '@/components/access/actor-name';
import { Section } from '@/components/shell/page-layout';
import { RelativeTime, Timestamp } from '@/components/status/time';
import { Badge } from '@/components/ui/badge';
import { Card } from '@/components/ui/card';
import { describeCode, describeScope, type Silence } from '@/lib/model/alerts/silences';
import { EndSilenceButton } from './silence-buttons';

function SilenceRow({ silence }: { silence: Silence }): ReactNode {
  const { by, reason, isActive, startsAt, endsAt } = silence;
  return (
    <li className="flex flex-wrap items-center gap-x-3 gap-y-2 px-4 py-2.5">
      <div className="min-w-0 flex-1 basis-64 wrap-anywhere">
        <p className="font-medium">
          {describeScope(silence)} <span className="text-muted font-normal">· {describeCode(silence)}</span>
        </p>
        <p className="text-muted">{reason}</p>
        <p className="text-faint text-xs leading-5">
          By <ActorName actor={by} /> ·{' '}
          {isActive ? (
            <>
              Ends <RelativeTime future at={endsAt} />
            </>
          ) : (
            <>
              From <Timestamp at={startsAt} /> to <Timestamp at={endsAt} />
            </>
          )}
        </p>
      </div>
      <Badge tone={isActive ? 'warning' : 'neutral'}>{isActive ? 'Active' : 'Scheduled'}</Badge>
      <EndSilenceButton silence={silence} />
    </li>
  );
}

export function SilencesSection({ silences }: { silences: Silence[] }): ReactNode {
  return (
    <Section title="Silences">
      <Card>
        <ul aria-label="Silences" className="divide-y">
          {silences.map((silence) => (
            <SilenceRow key={silence.id} silence={silence} />
          ))}
        </ul>
      </Card>
    </Section>
  );
}
