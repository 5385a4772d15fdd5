import { createParser } from 'nuqs/server';

/** Text in a page's URL. A link that was edited by hand must not hold what the API would refuse. */
export const parseAsText = createParser({
  parse: (text) => text.replaceAll('\0', '').slice(0, 200),
  serialize: String,
}).withDefault('');
