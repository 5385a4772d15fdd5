import { PIPELINE_VIEW, TABLES_VIEW } from '@/components/pipelines/detail/pipeline-view';
import { parseAsChoice } from '@/components/shell/url-text';

/** What the support page keeps in its URL. */
export const SUPPORT_VIEW = {
  tab: parseAsChoice(['overview', 'logs', 'configuration', 'activity']).withDefault('overview'),
  range: PIPELINE_VIEW.range,
  ...TABLES_VIEW,
};
