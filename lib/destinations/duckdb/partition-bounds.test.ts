import { expect, test } from 'vitest';
import { Database } from './database';
import { translateBounds } from './partition-bounds';

const COLUMNS = { id: 'INTEGER', 'At (UTC)': 'TIMESTAMP WITH TIME ZONE', region: 'VARCHAR', score: 'DOUBLE' };
const layout = {
  schema: 'public',
  name: 'events',
  columns: Object.entries(COLUMNS).map(([name, type], attnum) => ({ attnum, name, type })),
  key: [],
};
const ROWS = `(values (-7, '2024-01-31 23:59:59.999999+00'::timestamptz, 'it''s'), (0, '2024-02-01 00:00:00+00', 'eu'), (10, null, null))
  rows (id, "At (UTC)", region)`;

test.each([
  [`((id IS NOT NULL) AND (id >= '-7'::integer) AND (id < 10))`, [-7, 0]],
  [`(("At (UTC)" IS NOT NULL) AND ("At (UTC)" < '2024-02-01 00:00:00+00'::timestamp with time zone))`, [-7]],
  [`((region IS NULL) OR (region = ANY (ARRAY['it''s'::text, 'a, b'::text])))`, [-7, 10]],
  [`(id = ANY ('{-7,10}'::integer[]))`, [-7, 10]],
  [`(NOT ((region IS NOT NULL) AND (region = 'eu'::text))) or (id = 0)`, [-7, 0, 10]],
])('picks the same rows as Postgres for %s', async (bounds, ids) => {
  const sql = `select id from ${ROWS} where ${translateBounds(layout, bounds)} order by id`;
  expect(await Database.use(null, (database) => database.all(sql))).toEqual(ids.map((id) => ({ id })));
});

test.each([
  `(region >= 'a'::text)`,
  `(region = '1.0'::numeric)`,
  `(region = 1)`,
  `(score < '1.5'::real)`,
  `(unknown = 1)`,
  `(lower(region) = 'eu'::text)`,
  `(id = 1); drop table events`,
])('does not guess at %s', (bounds) => {
  expect(translateBounds(layout, bounds)).toBeUndefined();
});
