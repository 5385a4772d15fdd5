import { createParser, type inferParserType } from 'nuqs/server';
import { HISTORY_VIEW } from '@/components/monitoring/range-view';
import { parseAsChoice, parseAsText } from '@/components/shell/url-text';
import type { TableFilter } from '@/lib/client/tables';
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

/** What a pipeline's page keeps in its URL. */
export const PIPELINE_VIEW = {
  tab: parseAsChoice(['overview', 'configuration', 'activity', 'incidents', 'verification']).withDefault('overview'),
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
