import { parseAsBoolean, parseAsInteger, parseAsString } from 'nuqs/server';

/** The filter's place in the URL, for both the server's first paint and the browser. */
export const INGEST_FILTER = {
  unhealthy: parseAsBoolean.withDefault(false),
  search: parseAsString.withDefault(''),
  page: parseAsInteger.withDefault(1),
};
