import type { PipelineSummary } from '@/lib/model/pipelines/api';
import { formatDestination, shortNameOf } from '@/lib/model/pipelines/destinations-api';
import type { PipelineState } from '@/lib/model/states';

export const SORT_COLUMNS = ['name', 'source', 'destination', 'status', 'errors', 'lag', 'publication'] as const;
export type SortColumn = (typeof SORT_COLUMNS)[number];

export interface ListView {
  search: string;
  sort: SortColumn;
  direction: 'ascending' | 'descending';
}

const WORST_FIRST: PipelineState[] = [
  'failed',
  'unknown',
  'stopped',
  'stopping',
  'restarting',
  'starting',
  'running',
  'finished',
];
const collator = new Intl.Collator('en-US', { numeric: true });

/** Null has no place in the order, and comes last in either direction. */
const SORT_KEYS: Record<SortColumn, (pipeline: PipelineSummary) => string | number | null> = {
  name: ({ name }) => name,
  source: ({ sourceName }) => sourceName,
  destination: ({ destination }) => `${shortNameOf(destination)} ${formatDestination(destination)}`,
  status: ({ state }) => WORST_FIRST.indexOf(state),
  errors: ({ tableCounts }) => tableCounts.error,
  lag: ({ caughtUp, slot }) => (caughtUp ? 0 : slot.waitingToSyncBytes),
  publication: ({ publication }) => publication,
};

function matches({ id, name, sourceName, publication, destination }: PipelineSummary, search: string): boolean {
  const text = [id, name, sourceName, publication, formatDestination(destination)].join('\n').toLowerCase();
  return search
    .toLowerCase()
    .split(/[\s"']+/)
    .every((word) => text.includes(word));
}

export function arrangePipelines(
  pipelines: PipelineSummary[],
  { search, sort, direction }: ListView,
): PipelineSummary[] {
  const sign = direction === 'ascending' ? 1 : -1;
  function compare(a: string | number | null, b: string | number | null): number {
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return sign * (typeof a === 'number' && typeof b === 'number' ? a - b : collator.compare(String(a), String(b)));
  }
  return pipelines
    .filter((pipeline) => matches(pipeline, search))
    .sort((a, b) => compare(SORT_KEYS[sort](a), SORT_KEYS[sort](b)) || collator.compare(a.name, b.name));
}

/** A click on a column's head turns its order round, or starts with its worst values on top. */
export function sortedBy(column: SortColumn, view: ListView): Omit<ListView, 'search'> {
  const descending = view.sort === column ? view.direction === 'ascending' : column === 'errors' || column === 'lag';
  return { sort: column, direction: descending ? 'descending' : 'ascending' };
}
