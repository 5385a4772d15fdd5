import type { ReactNode } from 'react';
import { PageState } from '@/components/status/state-badge';
import { RelativeTime } from '@/components/status/time';
import { actorLabel } from '@/lib/model/access/actor';
import type { Cutover } from '@/lib/model/moves/api';
import type { StateLabel } from '@/lib/model/state-labels';

export const wasCancelled = ({ error }: Cutover): boolean => error?.code === 'cutover_cancelled';

const LABELS: Record<Cutover['state'] | 'cancelled', StateLabel> = {
  running: {
    label: 'Running',
    tone: 'info',
    passing: true,
    explanation: 'It goes on if you leave this page, and after a crash.',
  },
  done: { label: 'Done', tone: 'ok', explanation: 'The new database is ready for the application.' },
  failed: {
    label: 'Failed',
    tone: 'danger',
    explanation: 'The source is still the database to use. You can start another cutover.',
  },
  cancelled: {
    label: 'Cancelled',
    tone: 'neutral',
    explanation: 'The source is still the database to use. You can start another cutover.',
  },
};

interface CutoverHeadingProps {
  cutover: Cutover;
  title: ReactNode;
  text?: string;
  actions?: ReactNode;
  children?: ReactNode;
}

/** The top of a cutover's Card. */
export function CutoverHeading({ cutover, title, text, actions, children }: CutoverHeadingProps): ReactNode {
  const { state, startedAt, by } = cutover;
  return (
    <div className="flex flex-col gap-3 border-b p-4">
      <div className="flex flex-wrap items-start justify-between gap-x-4 gap-y-3">
        <div className="min-w-0 flex-1 basis-72">
          <div className="flex flex-wrap items-center gap-x-2.5 gap-y-1">
            <PageState
              label="Cutover status"
              state={LABELS[state === 'failed' && wasCancelled(cutover) ? 'cancelled' : state]}
            />
            <h3 className="text-base font-medium">{title}</h3>
          </div>
          {text && (
            <p role="status" className="text-muted mt-1.5">
              {text}
            </p>
          )}
          <p className="text-faint mt-1.5 text-xs wrap-anywhere">
            Started <RelativeTime at={startedAt} />
            {by && ` by ${actorLabel(by)}`}
          </p>
        </div>
        {actions && <div className="flex flex-wrap gap-2">{actions}</div>}
      </div>
      {children}
    </div>
  );
}
