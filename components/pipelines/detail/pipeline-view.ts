import { createParser, type inferParserType } from 'nuqs/server';
import { HISTORY_VIEW } from '@/components/monitoring/range-view';
import { parseAsChoice, parseAsText } from '@/components/shell/url-text';
import type { TableFilter } from '@/lib/client/tables';
import type { PipelineSummary } from '@/lib/model/pipelines/api';
import { whyNotComparable } from '@/lib/model/pipelines/destinations-api';
import { TABLE_STATES } from '@/lib/model/states';

export const TABLES_PER_PAGE = 50;

/** A link that was cut or edited by hand shows the default view, not an error. */

const parseAsPage = createParser({
  parse: (text) => (/^[1-9]\d{0,3}$/.test(text) ? Number(text) : null),
  serialize: String,
});

export const TABLES_VIEW = {
  search: parseAsText,
  state: parseAsChoice(TABLE_STATES),
  page: parseAsPage.withDefault(1),
};
export type TablesView = inferParserType<typeof TABLES_VIEW>;

const TABS = ['overview', 'cutover', 'configuration', 'activity', 'incidents', 'verification'] as const;
type Tab = (typeof TABS)[number];

/** The first stands in for one that the pipeline lacks. A finished move has no slot, lag or Live tables to give an overview of. */
export function tabsOf({ purpose, state, destination }: PipelineSummary): Tab[] {
  const lacks: Partial<Record<Tab, boolean>> = {
    overview: state === 'finished',
    cutover: purpose !== 'move',
    verification: Boolean(whyNotComparable(destination)),
  };
  return TABS.filter((tab) => !lacks[tab]);
}

/** What a pipeline's page keeps in its URL. */
export const PIPELINE_VIEW = {
  tab: parseAsChoice(TABS).withDefault('overview'),
  ...HISTORY_VIEW,
  ...TABLES_VIEW,
};

export function tableFilter({ search, state, page }: TablesView): Required<TableFilter> {
  return { search: search.trim(), state, offset: (page - 1) * TABLES_PER_PAGE, limit: TABLES_PER_PAGE };
}

/** What the support page keeps in its URL. */
export const SUPPORT_VIEW = {
  tab: parseAsChoice(['overview', 'logs', 'configuration', 'activity', 'incidents']).withDefault('overview'),
  ...HISTORY_VIEW,
  ...TABLES_VIEW,
};
