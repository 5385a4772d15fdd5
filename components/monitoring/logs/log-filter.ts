import { parseAsArrayOf } from 'nuqs/server';
import { parseAsChoice, parseAsText } from '@/components/shell/url-text';
import { HISTORY_RANGES } from '@/lib/model/monitoring/history-api';
import { LOG_LEVELS } from '@/lib/model/states';

/** The filter's place in the URL, for both the server's first paint and the browser. */
export const LOG_FILTER = {
  pipeline: parseAsText,
  table: parseAsText,
  level: parseAsArrayOf(parseAsChoice(LOG_LEVELS)).withDefault([]),
  range: parseAsChoice(HISTORY_RANGES).withDefault('24h'),
  search: parseAsText,
};
