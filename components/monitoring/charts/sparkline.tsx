import type { ReactNode } from 'react';
import { cn } from '@/components/ui/class-names';
import { sparklinePath } from './sparkline-path';

interface SparklineProps {
  values: (number | null)[];
  /** The value at the upper edge. */
  top: number;
  color?: string;
  className?: string;
}

export function Sparkline({ values, top, color = 'var(--chart-1)', className }: SparklineProps): ReactNode {
  return (
    <svg aria-hidden viewBox="0 0 100 100" preserveAspectRatio="none" className={cn('overflow-visible', className)}>
      <path d="M0 100H100" stroke="var(--line)" vectorEffect="non-scaling-stroke" />
      <path
        d={sparklinePath(values, top)}
        fill="none"
        stroke={color}
        strokeWidth={1.5}
        strokeLinecap="round"
        strokeLinejoin="round"
        vectorEffect="non-scaling-stroke"
      />
    </svg>
  );
}
