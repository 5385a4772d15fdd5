import { memo, useCallback, useState, type ReactNode } from 'react';
import { Area, AreaChart, CartesianGrid, ReferenceArea, ReferenceLine, useChartWidth, XAxis, YAxis } from 'recharts';
import { formatTime } from '@/lib/model/format';
import type { ChartDefinition, ChartHistory } from './chart-definitions';
import { MARKERS } from './marks';
import { isIsolated, markerSpacingMs, thinMarkers, tickStepMs, tickStyle, timeTicks, type Projection } from './scales';

/** The room around the plotted area, in pixels. */
export const PLOT_INSET = { top: 12, right: 4, bottom: 20, left: 48 };

const TICK = { fontSize: 11, fill: 'var(--faint)' };

/** A label is centred on its tick, and any closer to the end would stick out of the card. */
const LAST_TICK_INSET_PX = 14;
/** With more markers than this, their lines would hide the series. */
const MOST_MARKER_LINES = 5;
/** A plot that is out of view is still drawn this often, for a print or a picture of the whole page. */
const UNSEEN_REDRAW_MS = 30_000;

function TimeAxis(span: { fromMs: number; toMs: number }): ReactNode {
  const widthPx = Math.max(1, (useChartWidth() ?? 0) - PLOT_INSET.left - PLOT_INSET.right);
  const stepMs = tickStepMs(span, widthPx);
  const lastTickMs = span.toMs - ((span.toMs - span.fromMs) * LAST_TICK_INSET_PX) / widthPx;
  return (
    <XAxis
      dataKey="atMs"
      type="number"
      domain={[span.fromMs, span.toMs]}
      ticks={timeTicks({ ...span, toMs: lastTickMs }, stepMs, -new Date(span.toMs).getTimezoneOffset() * 60_000)}
      tickFormatter={(atMs: number) => formatTime(atMs, tickStyle(stepMs, atMs))}
      interval={0}
      height={PLOT_INSET.bottom}
      tick={TICK}
      tickLine={false}
      axisLine={false}
    />
  );
}

interface PlotProps {
  chart: ChartDefinition;
  history: ChartHistory;
  top: number;
  projection: (Projection & { color: string }) | null;
  budgetBytes: number | null;
}

function Drawing({ chart, history, top, projection, budgetBytes }: PlotProps): ReactNode {
  const { points, markers, fromMs, toMs } = history;
  const endMs = projection?.to.x ?? toMs;

  const drawn = thinMarkers(markers, markerSpacingMs(history));
  const isCrowded = drawn.length > MOST_MARKER_LINES;
  return (
    <AreaChart
      responsive
      width="100%"
      height="100%"
      data={points}
      margin={{ top: PLOT_INSET.top, right: PLOT_INSET.right, bottom: 0, left: 0 }}
      accessibilityLayer={false}
      className="pointer-events-none [&_svg]:overflow-visible"
    >
      <CartesianGrid vertical={false} stroke="var(--line)" syncWithTicks />
      <TimeAxis fromMs={fromMs} toMs={endMs} />
      <YAxis
        domain={[0, top]}
        ticks={[0, top / 2, top]}
        // A no-break space keeps a figure and its unit on one line.
        tickFormatter={(value: number) => (value === 0 ? '0' : chart.formatTick(value).replace(' ', '\u00a0'))}
        interval={0}
        width={PLOT_INSET.left}
        tick={TICK}
        tickSize={4}
        tickLine={false}
        axisLine={false}
      />
      {projection && (
        <>
          <ReferenceArea x1={projection.from.x} x2={endMs} fill="var(--hover)" fillOpacity={0.7} zIndex={-150} />
          <ReferenceLine
            segment={[projection.from, projection.to]}
            stroke={projection.color}
            strokeWidth={1.75}
            strokeLinecap="round"
            strokeDasharray="0.1 3.5"
          />
        </>
      )}
      {budgetBytes !== null && (
        <ReferenceLine
          y={budgetBytes}
          stroke="var(--faint)"
          label={{
            ...TICK,
            value: 'WAL budget',
            position: budgetBytes > top / 2 ? 'insideTopLeft' : 'insideBottomLeft',
          }}
        />
      )}
      {drawn.map(({ atMs, kind }) => (
        <ReferenceLine
          key={atMs}
          x={atMs}
          shape={({ x1, y1, y2 }: { x1: number; y1: number; y2: number }) => (
            <g transform={`translate(${x1} ${Math.min(y1, y2) - 6})`}>
              {!isCrowded && (
                <path
                  d={`M0 6v${Math.abs(y1 - y2)}`}
                  stroke={MARKERS[kind].color}
                  strokeDasharray="2 3"
                  opacity={0.45}
                />
              )}
              <path
                d={MARKERS[kind].shape}
                fill={MARKERS[kind].color}
                transform={isCrowded ? 'scale(0.6)' : undefined}
              />
            </g>
          )}
        />
      ))}
      {chart.series.map(({ key, color, dashed }) => {
        const values = points.map((point) => point[key] ?? null);
        return (
          <Area
            key={key}
            dataKey={key}
            stackId={chart.stacked ? 'whole' : undefined}
            type={chart.stacked ? 'step' : 'linear'}
            isAnimationActive={false}
            stroke={color}
            strokeWidth={chart.stacked ? 0 : 1.5}
            strokeLinejoin="round"
            strokeDasharray={dashed ? '4 2' : undefined}
            fill={color}
            fillOpacity={chart.stacked ? 0.7 : dashed ? 0 : 0.1}
            activeDot={false}
            dot={({ cx, cy, index }) => isIsolated(values, index) && <circle cx={cx} cy={cy} r={2} fill={color} />}
          />
        );
      })}
    </AreaChart>
  );
}

/** Drawing five plots at every poll is most of what an open page costs, and a window seldom shows more than two. */
const DrawingInView = memo<PlotProps & { isInView: boolean }>(
  Drawing,
  ({ history: drawn }, { history, isInView }) =>
    !isInView &&
    history.range !== null &&
    history.range === drawn.range &&
    history.toMs - drawn.toMs < UNSEEN_REDRAW_MS,
);

/** For the browser only: it measures its box, and writes times in the local zone. It fills its positioned parent. */
export function Plot(props: PlotProps): ReactNode {
  const [isInView, setInView] = useState(false);
  const watch = useCallback((box: HTMLDivElement) => {
    const observer = new IntersectionObserver((entries) => setInView(entries.at(-1)?.isIntersecting ?? true));
    observer.observe(box);
    return () => observer.disconnect();
  }, []);
  return (
    <div ref={watch} aria-hidden className="absolute inset-0">
      <DrawingInView {...props} isInView={isInView} />
    </div>
  );
}
