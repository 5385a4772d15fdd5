import type { ReactNode } from 'react';
import { formatTime } from '@/lib/model/format';
import type { HistoryMarker } from '@/lib/model/monitoring/history-api';
import { figureOf, type Band, type ChartDefinition, type ChartPoint, type Measure } from './chart-definitions';
import { MarkerIcon, Swatch } from './marks';

const MAX_MARKERS = 3;

interface PointDetailsProps {
  chart: ChartDefinition;
  point: ChartPoint;
  /** Those near the point. */
  markers: HistoryMarker[];
  /** Those that it lies in. */
  bands: Band[];
}

function Reading({ measure, point, swatch }: { measure: Measure; point: ChartPoint; swatch?: ReactNode }): ReactNode {
  return (
    <p className="flex items-center gap-1.5">
      {swatch ?? <span className="w-2.5" />}
      <span className="text-muted">{measure.label}</span>
      <span className="ml-auto pl-3 font-medium">{figureOf(measure, [point], 'highest') ?? '–'}</span>
    </p>
  );
}

/** What a chart's tooltip says. */
export function PointDetails({ chart, point, markers, bands }: PointDetailsProps): ReactNode {
  const sampled = chart.series.some(({ key }) => point[key] !== null);
  return (
    <>
      <p className="text-faint">{formatTime(point.atMs, 'dayAndSecond')}</p>
      {sampled ? (
        chart.series.map((series) => (
          <Reading key={series.key} measure={series} point={point} swatch={<Swatch series={series} />} />
        ))
      ) : (
        <p className="text-muted">No sample</p>
      )}
      {sampled && chart.extra && <Reading measure={chart.extra} point={point} />}
      {sampled && chart.details?.(point)}
      {bands.slice(-MAX_MARKERS).map(({ label, color }, index) => (
        <p key={index} className="flex gap-1.5 border-t pt-1">
          <span className="mt-0.75 size-2.5 shrink-0 rounded-xs opacity-50" style={{ background: color }} />
          <span className="line-clamp-2 wrap-anywhere">{label}</span>
        </p>
      ))}
      {markers.slice(-MAX_MARKERS).map((marker, index) => (
        <p key={index} className="flex gap-1.5 border-t pt-1 [&>svg]:mt-0.75">
          <MarkerIcon kind={marker.kind} />
          <span className="line-clamp-2 wrap-anywhere">{marker.label}</span>
        </p>
      ))}
    </>
  );
}
