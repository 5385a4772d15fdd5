import type { ReactNode } from 'react';
import { cn } from '@/components/ui/class-names';

/** An SVG path in a box of 100 by 100, with `top` at its upper edge. It breaks at each gap. */
export function sparklinePath(values: (number | null)[], top: number): string {
  const lastIndex = Math.max(values.length - 1, 1);
  return values
    .map((value, index) => {
      if (value === null) return '';
      const point = `${((index / lastIndex) * 100).toFixed(1)} ${(100 - (value / top) * 100).toFixed(1)}`;
      // A stroke of no length still draws its round cap, so a lone sample is a dot.
      return typeof values[index - 1] === 'number' ? `L${point}` : `M${point}h0`;
    })
    .join('');
}

const FEWEST_STEPS = 8;

/** Leaves out the time before the first sample, or a new pipeline's line would be a speck at the edge. */
export function sinceFirstSample(values: (number | null)[]): (number | null)[] {
  const first = values.findIndex((value) => value !== null);
  return values.slice(Math.max(0, Math.min(first, values.length - FEWEST_STEPS)));
}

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

/** Keeps a few bytes of ordinary jitter from filling the sparkline like an incident. */
const SMALLEST_TOP_BYTES = 256 * 1024;

/** A figure, with up to the last 15 minutes beside it. */
export function LagTrend({ values, children }: { values: (number | null)[]; children: ReactNode }): ReactNode {
  const top = Math.max(SMALLEST_TOP_BYTES, ...values.map((bytes) => bytes ?? 0));
  return (
    <div className="flex items-center gap-2">
      <div className="min-w-21 shrink-0 whitespace-nowrap">{children}</div>
      {values.some((bytes) => bytes !== null) && (
        <Sparkline values={sinceFirstSample(values)} top={top} className="h-5 w-full max-w-28 min-w-0" />
      )}
    </div>
  );
}
