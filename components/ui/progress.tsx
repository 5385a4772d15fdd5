import type { ReactNode } from 'react';
import { cn } from './class-names';

interface ProgressProps {
  label: string;
  /** From 0 to 1; null when the total is not known. */
  fraction: number | null;
  className?: string;
}

export function Progress({ label, fraction, className }: ProgressProps): ReactNode {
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
          'bg-chart-1 h-full rounded-full transition-[width] duration-700',
          percent === undefined && 'animate-sweep mx-auto opacity-60',
        )}
        style={{ width: `${String(percent ?? 25)}%` }}
      />
    </div>
  );
}
