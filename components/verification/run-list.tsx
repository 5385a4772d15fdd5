import type { ReactNode } from 'react';
import { ActorName } from '@/components/access/actor-name';
import { Timestamp } from '@/components/status/time';
import { Badge } from '@/components/ui/badge';
import { Card } from '@/components/ui/card';
import type { VerificationSummary } from '@/lib/model/verification/api';
import { verificationLabel } from '@/lib/model/verification/labels';

interface RunListProps {
  runs: VerificationSummary[];
  shownId: string;
  onShow: (id: string) => void;
}

export function RunList({ runs, shownId, onShow }: RunListProps): ReactNode {
  return (
    <Card>
      <h3 className="bg-sunken text-faint flex h-9 items-center px-4 text-xs font-medium">Recent verifications</h3>
      <ul aria-label="Recent verifications">
        {runs.map((run) => {
          const { label, tone, passing } = verificationLabel(run);
          return (
            <li key={run.id} className="border-t">
              <button
                type="button"
                aria-current={run.id === shownId}
                onClick={() => onShow(run.id)}
                className="hover:bg-sunken aria-[current=true]:bg-hover flex w-full items-center justify-between gap-3 px-4 py-2 text-left -outline-offset-2"
              >
                <span className="min-w-0">
                  <Timestamp at={run.startedAt} />
                  <span className="text-muted block text-xs">
                    {run.by ? <ActorName actor={run.by} /> : 'Scheduled'}
                  </span>
                </span>
                <Badge tone={tone} pulse={passing}>
                  {label}
                </Badge>
              </button>
            </li>
          );
        })}
      </ul>
    </Card>
  );
}
