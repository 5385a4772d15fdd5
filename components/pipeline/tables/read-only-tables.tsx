'use client';

import { useQueryStates } from 'nuqs';
import type { ReactNode } from 'react';
import type { PipelineTable } from '@/lib/model/api/pipeline';
import { TABLE_STATES, type PipelineState, type TableState } from '@/lib/model/states';
import { tableLabel } from '@/lib/model/table-name';
import { tableFilter, TABLES_VIEW } from '../pipeline-view';
import { TablesSection } from './tables-section';

/** For a page that holds every table already, and filters them itself. */
export function ReadOnlyTables(props: { tables: PipelineTable[]; pipelineState: PipelineState }): ReactNode {
  const { tables, pipelineState } = props;
  const [view] = useQueryStates(TABLES_VIEW);
  const { search, state, offset, limit } = tableFilter(view);
  const matches = tables.filter(
    (table) => (!state || table.state === state) && tableLabel(table).toLowerCase().includes(search.toLowerCase()),
  );
  const counts = Object.fromEntries(
    TABLE_STATES.map((counted) => [counted, tables.filter((table) => table.state === counted).length]),
  ) as Record<TableState, number>;
  const page = { tables: matches.slice(offset, offset + limit), total: matches.length };
  return <TablesSection page={page} counts={counts} pipelineState={pipelineState} />;
}
