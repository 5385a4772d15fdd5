import { parseAsStringLiteral } from 'nuqs/server';
import { PIPELINE_VIEW, TABLES_VIEW } from '@/components/pipeline/pipeline-view';

/** What the support page keeps in its URL. */
export const SUPPORT_VIEW = {
  tab: parseAsStringLiteral(['overview', 'logs', 'configuration', 'activity']).withDefault('overview'),
  range: PIPELINE_VIEW.range,
  ...TABLES_VIEW,
};
