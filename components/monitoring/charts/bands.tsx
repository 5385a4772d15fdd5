import type { ReactNode } from 'react';
import type { Band } from './chart-definitions';
import { PLOT_INSET } from './plot';

/**
 * Shades stretches of time behind a plot. A month can hold hundreds, so the tint is faint, and a strip along the time
 * axis keeps the short ones visible.
 */
export function Bands({
  bands,
  fromMs,
  toMs,
  endMs,
}: {
  bands: Band[];
  fromMs: number;
  toMs: number;
  endMs: number;
}): ReactNode {
  const percentOf = (ms: number): string => `${(100 * ms) / (endMs - fromMs)}%`;
  return (
    <div aria-hidden className="absolute" style={PLOT_INSET}>
      {bands.map(({ color, ...band }, index) => {
        const [left, right] = [Math.max(band.fromMs, fromMs), Math.min(band.toMs ?? toMs, toMs)];
        const place = { left: percentOf(left - fromMs), width: percentOf(right - left) };
        return (
          left <= right && (
            <div
              key={index}
              className="absolute inset-y-0 bg-current/10 after:absolute after:top-full after:h-0.75 after:w-full after:min-w-0.5 after:bg-current"
              style={{ ...place, color }}
            />
          )
        );
      })}
    </div>
  );
}
