import { expect, test } from 'vitest';
import { newSourceDatabase } from '@/lib/testing/shared-servers';
import { withConnection } from '../connection/connection';
import { readPublication } from './read-publication';

const SCHEMA = `
  create schema other;
  create table plain (id int primary key, v text, twice int generated always as (id * 2) stored);
  create table parent (id int); create table child () inherits (parent);
  create unlogged table scratch (id int); create view seen as select 1; create table other.plain (id int primary key);
  create table root (id int primary key) partition by range (id);
  create table middle partition of root for values from (0) to (20) partition by range (id);
  create table leaf partition of middle for values from (0) to (10);
  create table other.leaf partition of root for values from (20) to (30)`;

const EVERY_VERSION = [
  'all tables',
  'table root',
  'table middle, other.leaf',
  'table root, leaf',
  'table parent',
  'table only parent',
];
const FROM_15 = [
  'tables in schema public',
  'tables in schema other',
  'tables in schema other, table other.plain where (id > 1), plain where (id > 2)',
  'table plain (id), root, leaf where (id > 2)',
];

test("the tables, filters and columns read are those of Postgres's own view", async () => {
  const source = await newSourceDatabase();
  await source.query(SCHEMA);
  const version = Number(await source.value('show server_version_num'));
  const options = ['publish_via_partition_root = true', 'publish_via_partition_root = false'];
  if (version >= 180000) options.push('publish_generated_columns = stored');

  for (const members of version < 150000 ? EVERY_VERSION : [...EVERY_VERSION, ...FROM_15]) {
    for (const option of options) {
      await source.query(`drop publication if exists p; create publication p for ${members} with (${option})`);
      const listed = await source.query(
        `select distinct schemaname as schema, tablename as name, to_jsonb(t) ->> 'rowfilter' as "rowFilter",
                to_jsonb(t) -> 'attnames' as columns from pg_publication_tables t order by 1, 2`,
      );
      const { tables } = await withConnection(source.settings, { applicationName: 'test' }, (client) =>
        readPublication(client, 'p'),
      );
      const read = tables.map(({ schema, name, rowFilter, columns }) => ({
        schema,
        name,
        rowFilter,
        columns: columns.map((one) => one.name),
      }));
      // Before 18 the view may list a generated column, which is never sent.
      const sent = (names) => names?.filter((name) => version >= 180000 || name !== 'twice') ?? expect.any(Array);
      expect(read, `${members}, ${option}`).toEqual(
        listed.map((table) => ({ ...table, columns: sent(table.columns) })),
      );
    }
  }
  await source.drop();
});
