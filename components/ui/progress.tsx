import type { ReactNode } from 'react';
import { cn } from './class-names';

interface ProgressProps {
  label: string;
  /** From 0 to 1; null when the total is not known. */
  fraction: number | null;
  /** The work has begun, but is not going on now. */
  isWaiting?: boolean;
  className?: string;
}

export function Progress({ label, fraction, isWaiting, className }: ProgressProps): ReactNode {
  const percent = fraction === null ? undefined : Math.floor(fraction * 100);
  return (
    <div
      role="progressbar"
      aria-label={label}
      aria-valuenow={percent}
      className={cn('bg-line h-1 overflow-hidden rounded-full', className)}
    >
      <div
        className={cn(
          'h-full rounded-full transition-[width] duration-700',
          isWaiting ? 'bg-faint' : 'bg-chart-1',
          percent === undefined && (isWaiting ? 'hidden' : 'animate-sweep mx-auto opacity-60'),
        )}
        style={{ width: `${String(percent ?? 25)}%` }}
      />
    </div>
  );
}
