'use client';

import { memo, type ReactNode } from 'react';
import { Explained } from '@/components/ui/tooltip';
import { useHydrated } from '@/components/ui/use-hydrated';
import type { History } from '@/lib/model/api/history';
import { summarize, type ChartDefinition } from './chart-definitions';
import { Swatch } from './marks';
import { Plot, PLOT_INSET } from './plot';
import { Sparkline } from './sparkline';

interface HistoryChartProps {
  chart: ChartDefinition;
  history: History;
  unlimitedRetention: boolean;
  large: boolean;
}

export const HistoryChart = memo(function HistoryChart(props: HistoryChartProps): ReactNode {
  const { chart, history, unlimitedRetention, large } = props;
  const hydrated = useHydrated();
  const lines = chart.series.map((series) => ({ series, values: history.points.map((point) => point[series.key]) }));
  const peak = summarize(
    lines.flatMap(({ values }) => values),
    'Peak',
  );
  const top = chart.ceiling(peak ?? 0);
  return (
    <figure aria-label={`${chart.title} chart`} className="bg-surface min-w-0 rounded-lg border px-4 py-3">
      <figcaption>
        <div className="flex items-baseline justify-between">
          <Explained explanation={chart.explanation} underline={false} className="font-medium">
            {chart.title}
          </Explained>
          <span className="text-faint text-xs">{chart.summary}</span>
        </div>
        <div className="mt-0.5 flex h-5 items-center gap-3 overflow-hidden text-xs whitespace-nowrap">
          {lines.map(({ series, values }) => {
            const figure = summarize(values, chart.summary);
            const unlimited = unlimitedRetention && series.key === 'walRetentionRemainingBytes';
            return (
              <span key={series.key} className="flex items-center gap-1">
                <Swatch series={series} />
                <span className="text-faint">{series.label} </span>
                {unlimited ? 'unlimited' : figure === null ? '–' : series.format(figure)}
              </span>
            );
          })}
        </div>
      </figcaption>
      <div className={large ? 'relative mt-2 h-56' : 'relative mt-2 h-30'}>
        {peak === null ? (
          <p className="text-faint grid h-full place-items-center rounded-md border border-dashed text-xs">
            No samples in this range
          </p>
        ) : hydrated ? (
          <Plot chart={chart} history={history} top={top} />
        ) : (
          // Recharts draws nothing on the server. These put the same lines in the first paint.
          lines.map(({ series, values }) => (
            <div key={series.key} className="absolute" style={PLOT_INSET}>
              <Sparkline values={values} top={top} color={series.color} className="size-full" />
            </div>
          ))
        )}
      </div>
    </figure>
  );
});
