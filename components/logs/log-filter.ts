import { createParser, parseAsArrayOf, parseAsStringLiteral } from 'nuqs/server';
import { HISTORY_RANGES } from '@/lib/model/api/history';
import { LOG_LEVELS } from '@/lib/model/states';

/** A link that was edited by hand must not hold what the API would refuse. */
const parseAsText = createParser({
  parse: (text) => text.replaceAll('\0', '').slice(0, 200),
  serialize: String,
}).withDefault('');

/** The filter's place in the URL, for both the server's first paint and the browser. */
export const LOG_FILTER = {
  pipeline: parseAsText,
  table: parseAsText,
  level: parseAsArrayOf(parseAsStringLiteral(LOG_LEVELS)).withDefault([]),
  range: parseAsStringLiteral(HISTORY_RANGES).withDefault('24h'),
  search: parseAsText,
};
