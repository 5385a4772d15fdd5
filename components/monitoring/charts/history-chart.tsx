import { memo, type ReactNode } from 'react';
import { cn } from '@/components/ui/class-names';
import { Explained } from '@/components/ui/tooltip';
import { useHydrated } from '@/components/ui/use-hydrated';
import { formatRoughDuration } from '@/lib/model/format';
import { Bands } from './bands';
import { ChartCursor } from './chart-cursor';
import { summarize, type Band, type ChartDefinition, type ChartHistory } from './chart-definitions';
import { ChartLegend } from './chart-legend';
import { Plot, PLOT_INSET } from './plot';
import { project } from './scales';
import { Sparkline } from './sparkline';

interface HistoryChartProps {
  chart: ChartDefinition;
  history: ChartHistory;
  unlimitedRetention?: boolean;
  /** The forecast, if there is one. */
  zeroInMs?: number | null;
  /** Null on a chart that shows nothing which the WAL budget limits. */
  budgetBytes?: number | null;
  /** The budget would end the slot before the source's own limit did. */
  isBudgetFirst?: boolean;
  large?: boolean;
  bands?: Band[];
}

/** A budget far above the peak would press the lines flat, and one far below it would lie on the time axis. */
function fitsChart(budgetBytes: number, peak: number): boolean {
  return budgetBytes >= peak / 4 && budgetBytes <= peak * 4;
}

export const HistoryChart = memo(function HistoryChart(props: HistoryChartProps): ReactNode {
  const { chart, history, zeroInMs = null, budgetBytes = null, isBudgetFirst, large, bands = [] } = props;
  const hydrated = useHydrated();
  const lines = chart.series.map((series, index) => {
    const stack = chart.stacked ? chart.series.slice(0, index) : [];
    const values = history.points.map((point) => {
      const value = point[series.key] ?? null;
      return value === null ? null : stack.reduce((sum, { key }) => sum + (point[key] ?? 0), value);
    });
    return { series, values };
  });
  const peak = summarize(
    lines.flatMap(({ values }) => values),
    'highest',
  );
  const goal = isBudgetFirst ? budgetBytes : null;
  const heading = chart.series.find(({ key }) => goal === null || key === chart.budgeted);
  const line = heading && zeroInMs !== null ? project(history, heading.key, zeroInMs, goal ?? 0) : null;
  const projection = heading && line ? { ...line, color: heading.color } : null;
  const endMs = projection?.to.x ?? history.toMs;
  const highest = Math.max(peak ?? 0, line?.to.y ?? 0);
  const budgetMark = budgetBytes !== null && fitsChart(budgetBytes, highest) ? budgetBytes : null;
  const top = chart.ceiling(Math.max(highest, budgetMark ?? 0));
  return (
    <figure
      aria-label={`${chart.title} chart`}
      className="bg-surface flex min-w-0 flex-col rounded-lg border px-4 py-3"
    >
      <ChartLegend chart={chart} history={history} unlimitedRetention={props.unlimitedRetention} />
      <div className={cn('relative mt-2 flex-1', large ? 'min-h-48 sm:min-h-64' : 'min-h-32')}>
        {peak === null ? (
          <p className="text-faint absolute inset-0 grid place-items-center rounded-md border border-dashed px-3 text-center text-xs">
            {chart.whenEmpty ?? 'No samples in this range'}
          </p>
        ) : hydrated ? (
          <>
            <Bands bands={bands} fromMs={history.fromMs} toMs={history.toMs} endMs={endMs} />
            <Plot {...{ chart, history, top, projection }} budgetBytes={budgetMark} />
            <ChartCursor {...{ chart, history, top, bands, endMs }} />
          </>
        ) : (
          // Recharts draws nothing on the server. These put the same lines in the first paint.
          lines.map(({ series, values }) => (
            <div key={series.key} className="absolute" style={PLOT_INSET}>
              <Sparkline values={values} top={top} color={series.color} className="size-full" />
            </div>
          ))
        )}
      </div>
      {chart.note && <p className="text-muted mt-1.5 text-xs">{chart.note}</p>}
      {chart.forecast && zeroInMs !== null && (
        <p className="mt-1.5 flex items-center gap-1.5 text-xs">
          <span aria-hidden className="w-2.5 border-t-2 border-dotted" style={{ borderColor: heading?.color }} />
          <Explained explanation="A forecast from the last few minutes. It moves as the rate of writes does.">
            {chart.forecast.label} {formatRoughDuration(zeroInMs)}
          </Explained>
        </p>
      )}
    </figure>
  );
});
