import { useMemo, type ReactNode } from 'react';
import { Section } from '@/components/shell/page-layout';
import { cn } from '@/components/ui/class-names';
import { Skeleton } from '@/components/ui/skeleton';
import { isSourceLimitLower } from '@/components/wal-budget/budget-text';
import type { Slot } from '@/lib/model/pipelines/api';
import type { WalBudget } from '@/lib/model/wal-budget/api';
import { RangeControls } from '../range/range-controls';
import { RangeSummary } from '../range/range-summary';
import { bandOf, CHARTS, type Band, type ChartDefinition, type ChartHistory } from './chart-definitions';
import { HistoryChart } from './history-chart';
import { MarkerIcon, MARKERS } from './marks';
import { markerSpacingMs, sinceCreation, thinMarkers } from './scales';

const MARKER_KINDS = ['start', 'stop', 'restart', 'error'] as const;

interface HistoryChartsProps {
  /** Undefined until first read. While another range is on its way, this is still the previous one. */
  history: ChartHistory | undefined;
  /** For its forecasts and its limit. */
  slot?: Slot;
  budget?: WalBudget;
  /** When the pipeline was created. */
  createdAt?: string;
  /** A pipeline's four by default. The first is drawn large. */
  charts?: ChartDefinition[];
  /** Stands beside the first chart, or under it where there is no room. */
  besideLag?: ReactNode;
  /** Shaded on the first chart, in place of the history's incidents. */
  bands?: Band[];
}

function MarkerKey({ history, bands = [] }: { history: ChartHistory; bands?: Band[] }): ReactNode {
  const drawn = thinMarkers(history.markers, markerSpacingMs(history));
  return (
    <ul aria-label="Markers" className="text-faint flex flex-wrap justify-end gap-x-3 text-xs empty:hidden">
      {MARKER_KINDS.filter((kind) => drawn.some((marker) => marker.kind === kind)).map((kind) => (
        <li key={kind} className="flex items-center gap-1">
          <MarkerIcon kind={kind} />
          {MARKERS[kind].label}
        </li>
      ))}
      {bands.length > 0 && (
        <li className="flex items-center gap-1">
          {[...new Set(bands.map(({ color }) => color))].map((color) => (
            <span key={color} className="size-2.5 rounded-xs opacity-40" style={{ background: color }} />
          ))}
          Incident
        </li>
      )}
    </ul>
  );
}

/** It keeps the chosen range in the URL, where the page around it reads which history to fetch. */
export function HistoryCharts(props: HistoryChartsProps): ReactNode {
  const { history: whole, slot, budget, createdAt, charts = CHARTS, besideLag } = props;
  const history = useMemo(
    () => (whole && createdAt ? sinceCreation(whole, Date.parse(createdAt)) : whole),
    [whole, createdAt],
  );
  const bands = useMemo(() => props.bands ?? whole?.incidents?.map(bandOf), [props.bands, whole]);
  const [first, ...others] = charts.map((chart, index) =>
    history ? (
      <HistoryChart
        key={chart.title}
        chart={chart}
        history={history}
        unlimitedRetention={slot?.walRetentionRemainingBytes === 'unlimited'}
        // A forecast goes on from the present, where two picked times need not end.
        zeroInMs={chart.forecast && history.range ? slot?.[chart.forecast.of] : null}
        budgetBytes={chart.budgeted ? budget?.bytes : null}
        isBudgetFirst={budget?.isEnforced === true && !isSourceLimitLower(budget)}
        large={index === 0}
        bands={index === 0 ? bands : undefined}
      />
    ) : (
      <Skeleton key={chart.title} className={cn('rounded-lg', index === 0 ? 'h-88' : 'h-56')} />
    ),
  );
  return (
    <Section title="History" description={<RangeSummary history={history} />} actions={<RangeControls />}>
      <div className="@container flex flex-col gap-3">
        <div className={cn('grid grid-cols-1 gap-3', besideLag && '@4xl:grid-cols-3 @4xl:*:first:col-span-2')}>
          {first}
          {besideLag}
        </div>
        <div className="grid grid-cols-1 gap-3 empty:hidden @3xl:auto-cols-fr @3xl:grid-flow-col @3xl:grid-cols-none">
          {others}
        </div>
        {history && <MarkerKey history={history} bands={bands} />}
      </div>
    </Section>
  );
}
