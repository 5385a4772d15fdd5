import { Circle, CircleCheck, CircleX } from 'lucide-react';
import type { ReactNode } from 'react';
import { Sentence } from '@/components/notices/sentence';
import { useClock } from '@/components/status/clock';
import { cn } from '@/components/ui/class-names';
import { Spinner } from '@/components/ui/spinner';
import { formatDuration } from '@/lib/model/format';
import { CUTOVER_STEP_LABELS, type CutoverStep } from '@/lib/model/moves/cutover';

const MARKS: Record<CutoverStep['state'], { word: string; icon: ReactNode }> = {
  pending: { word: 'Not begun', icon: <Circle className="text-faint/60" /> },
  running: { word: 'Running', icon: <Spinner className="text-accent" /> },
  done: { word: 'Done', icon: <CircleCheck className="text-ok" /> },
  failed: { word: 'Failed', icon: <CircleX className="text-danger" /> },
};

/** In whole seconds, as the clock ticks no faster. */
export function Elapsed({ since }: { since: string }): ReactNode {
  const ms = useClock().nowMs - Date.parse(since);
  return ms < 1000 ? 'under 1 s' : formatDuration(ms - (ms % 1000));
}

function Step({ name, state, startedAt, durationMs, detail }: CutoverStep): ReactNode {
  return (
    <li className="flex gap-2.5 px-4 py-2.5">
      <span aria-hidden className="mt-0.5 [&_svg]:size-4">
        {MARKS[state].icon}
      </span>
      <div className="min-w-0 flex-1 wrap-anywhere">
        <p className={cn(state === 'pending' && 'text-faint', state === 'running' && 'font-medium')}>
          <span className="sr-only">{MARKS[state].word}: </span>
          {CUTOVER_STEP_LABELS[name]}
        </p>
        {detail && (
          <p className="text-faint">
            <Sentence text={detail} />
          </p>
        )}
      </div>
      <span className="text-faint whitespace-nowrap">
        {durationMs !== null
          ? formatDuration(Math.max(durationMs, 1))
          : state === 'running' && startedAt && <Elapsed since={startedAt} />}
      </span>
    </li>
  );
}

/** Goes inside a Card. */
export function CutoverSteps({ label, steps }: { label: string; steps: CutoverStep[] }): ReactNode {
  return (
    <ol aria-label={label} className="relative divide-y">
      {steps.map((step) => (
        <Step key={step.name} {...step} />
      ))}
    </ol>
  );
}
