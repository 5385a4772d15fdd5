import { expect, onTestFinished, test } from 'vitest';
import { schemaDifferences } from './compare-schemas';
import { postgres18, startPostgresServer } from './postgres-server';
import { newSourceDatabase, postgresMajor } from './shared-servers';
import { isThorough } from './thorough';

const SCHEMA = `
  create extension citext;
  create type stage as enum ('new', 'paid'); create domain year as int not null check (value > 1900);
  create table customers (id bigint generated always as identity primary key, email citext not null unique, born year);
  create function touch() returns trigger language plpgsql as 'begin return new; end';
  create trigger touch before update on customers for each row execute function touch();
  create table orders (id serial primary key, customer bigint references customers, stage stage default 'new') partition by range (id);
  create table early partition of orders for values from (0) to (10);
  create table lines (id int references orders);
  create index by_customer on orders (customer);
  create view paid as select id from orders where stage = 'paid';
  create materialized view totals as select count(id) from orders;
  create policy own on customers using (id > 0);
  grant all on customers to pg_monitor; comment on column customers.born is 'A year.'`;

// It tests a tool of the tests, and starts a server to do so.
test.runIf(isThorough && postgresMajor() >= 15)('schemas are equal across versions until they differ', async () => {
  const server = await startPostgresServer({ binDir: postgres18() });
  onTestFinished(server.destroy);
  const [from, to] = [await newSourceDatabase(), await server.newDatabase()];
  await Promise.all([from.run(SCHEMA), to.run(SCHEMA, 'create schema _tailrace create table t (id int primary key)')]);
  expect(await schemaDifferences(from, to)).toEqual([]);

  await to.run(
    `alter type stage add value 'lost'`,
    `
    create or replace view paid as select id from orders where stage = 'new';
    alter table customers alter email drop not null, disable trigger touch;
    alter table lines drop constraint lines_id_fkey; grant select on totals to public; create schema more`,
  );
  expect((await schemaDifferences(from, to)).map((line) => line.split(' is ')[0])).toEqual([
    'materialized view public.totals',
    'schema more',
    'table constraint lines_id_fkey on public.lines',
    'table public.customers',
    'trigger touch on public.customers',
    'type public.stage',
    'view public.paid',
  ]);
});
