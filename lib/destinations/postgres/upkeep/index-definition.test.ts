import { expect, test } from 'vitest';
import { covers, parseDefinition, printDefinition } from './index-definition';

const parse = (rest: string) =>
  parseDefinition({ statement: `CREATE UNIQUE INDEX "a USING b" ON ONLY s."WHERE" ${rest}` });

test('a definition loses its uniqueness and nothing else, whatever its names and strings hold', () => {
  const key = `USING btree ("a)" DESC NULLS LAST, lower(b)) INCLUDE (c, "d, e")`;
  const rest = `WITH (fillfactor='70') WHERE ((b <> 'it''s INCLUDE ('::text) AND (t < now()::timestamp with time zone))`;
  const definition = parse(`${key} NULLS NOT DISTINCT ${rest}`);
  expect(definition.included).toEqual(['c', '"d, e"']);
  expect(printDefinition(definition)).toBe(`${key} ${rest}`);
});

test('an index covers another with the same key and condition, and no included column that it lacks', () => {
  const wanted = parse('USING btree (a) INCLUDE (b)');
  expect(covers(parse(`USING btree (a) INCLUDE (c, b) WITH (fillfactor='70')`), wanted)).toBe(true);
  for (const other of ['USING btree (a)', 'USING gist (a) INCLUDE (b)', 'USING btree (a) INCLUDE (b) WHERE (a > 0)'])
    expect(covers(parse(other), wanted)).toBe(false);
});
