import type { ReactNode } from 'react';
import { Sparkline } from './sparkline';
import { sinceFirstSample } from './sparkline-path';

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
