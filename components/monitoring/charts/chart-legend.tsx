import type { ReactNode } from 'react';
import { Explained } from '@/components/ui/tooltip';
import { formatTime } from '@/lib/model/format';
import { figureOf, type ChartDefinition, type ChartHistory, type Measure } from './chart-definitions';
import { useCrosshair } from './crosshair';
import { Swatch } from './marks';
import { pointAt } from './scales';

interface ChartLegendProps {
  chart: ChartDefinition;
  history: ChartHistory;
  unlimitedRetention?: boolean;
}

/** A chart's title and figures: those of its range, or those under the crosshair while there is one. */
export function ChartLegend({ chart, history, unlimitedRetention }: ChartLegendProps): ReactNode {
  const crosshair = useCrosshair();
  const point = crosshair?.anchorMs === null ? pointAt(history, crosshair.atMs) : undefined;

  function figure(measure: Measure, swatch?: ReactNode): ReactNode {
    const { key, label, summary, format, explanation } = measure;
    const ofRange =
      typeof summary === 'string'
        ? figureOf(measure, history.points, summary)
        : summary === null
          ? null
          : format(summary);
    const text = point ? figureOf(measure, [point], 'highest') : ofRange;
    const absent = unlimitedRetention && key === 'walRetentionRemainingBytes' ? 'Unlimited' : '–';
    return (
      <p key={key}>
        <span className="text-faint flex items-center gap-1.5 text-xs">
          {swatch}
          {explanation ? (
            <Explained explanation={explanation} underline={false}>
              {label}
            </Explained>
          ) : (
            label
          )}{' '}
        </span>
        {text ?? <span className="text-faint">{absent}</span>}
      </p>
    );
  }

  return (
    <figcaption>
      <div className="flex items-baseline gap-2 whitespace-nowrap">
        <Explained explanation={chart.explanation} underline={false} className="font-medium">
          {chart.title}
        </Explained>
        <span className="text-faint truncate text-xs">
          {point ? `At ${formatTime(point.atMs, 'dayAndSecond')}` : `${chart.caption} in range`}
        </span>
      </div>
      <div className="mt-1.5 grid grid-cols-[repeat(auto-fill,minmax(6.25rem,1fr))] gap-x-3 gap-y-1.5 whitespace-nowrap">
        {chart.series.map((series) => figure(series, <Swatch series={series} />))}
        {chart.extra && figure(chart.extra)}
      </div>
    </figcaption>
  );
}
