import { createParser, type SingleParserBuilder } from 'nuqs/server';
import { z } from 'zod';

/** Text in a page's URL. A link that was edited by hand must not hold what the API would refuse. */
export const parseAsText = createParser({
  parse: (text) => text.replaceAll('\0', '').slice(0, 200),
  serialize: String,
}).withDefault('');

/** In any letter case, as the API takes it. */
export function parseAsChoice<const Choice extends string>(choices: readonly Choice[]): SingleParserBuilder<Choice> {
  return createParser({
    parse: (text) => choices.find((choice) => choice.toLowerCase() === text.trim().toLowerCase()) ?? null,
    serialize: String,
  });
}

export const parseAsSwitch = createParser({
  parse: (text) => z.stringbool().safeParse(text.trim()).data ?? null,
  serialize: String,
}).withDefault(false);
