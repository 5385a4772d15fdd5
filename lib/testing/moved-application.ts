import { expect } from 'vitest';

/** An application's schema, with one of nearly everything that a move has to carry. */
export const APPLICATION = `
  create extension pg_trgm; create schema "Back Office";
  create type stage as enum ('new', 'paid', 'done'); create type place as (city text, zip int);
  create domain year as int check (value between 1900 and 2200); create type span as range (subtype = float8);
  create table customers (
    id bigint generated always as identity primary key, email text collate "C" not null unique, born year, home place,
    seen timestamptz default now(), tier varchar(8) not null default 'plain' check (tier in ('plain', 'gold'))) with (fillfactor = 90);
  create index customers_like on customers using gin (email gin_trgm_ops);
  create function touch() returns trigger language plpgsql as $$ begin new.seen = clock_timestamp(); return new; end $$;
  create trigger touch before update on customers for each row execute function touch();
  create table orders (id serial, customer bigint not null references customers on delete cascade, stage stage not null default 'new',
    day date not null default '2027-01-15', cents int, euros numeric generated always as (cents / 100.0) stored,
    primary key (id, day)) partition by range (day);
  create table orders_2026 partition of orders for values from ('2026-01-01') to ('2027-01-01');
  create table orders_later partition of orders default;
  create index on orders (customer); create statistics orders_pair on stage, cents from orders_2026;
  create table "Back Office"."Log" (customer bigint, note text, during span); alter table "Back Office"."Log" replica identity full;
  create function note() returns trigger language plpgsql as $$
    begin insert into "Back Office"."Log" values (new.id, E'--\\n-- Name: x; Type: TABLE', '[1,2)'); return null; end $$;
  create trigger note after insert on customers for each row execute function note();
  alter table customers enable always trigger note;
  create view paid as select * from orders where stage >= 'paid';
  create view spending as select c.id, c.email, sum(cents) from customers c join orders on customer = c.id group by c.id;
  create materialized view totals as select count(*) from orders; create unique index on totals (count);
  create materialized view doubled as select 2 * count as count from totals;
  create aggregate joined(text) (sfunc = textcat, stype = text); create operator === (leftarg = int, rightarg = int, function = int4eq);
  create sequence tickets start 100; alter sequence tickets restart 500;
  alter table customers enable row level security; create policy own on customers using (email = current_user);
  comment on table customers is 'It''s them'; comment on column orders.cents is 'Gross'; comment on index customers_like is 'Fuzzy';
  grant select on orders, paid to public; grant select (email) on customers to pg_monitor; revoke execute on function note() from public;
  alter default privileges in schema "Back Office" grant select on tables to pg_monitor;
  insert into customers (email, home) select 'c' || n, row('Oslo', n)::place from generate_series(1, 200) n;
  insert into orders (customer, cents, day) select n, n, date '2026-12-01' + n from generate_series(1, 200) n;`;

/** What `schemaDifferences` says of a moved APPLICATION: Postgres prints this check otherwise once it has been dumped. */
export const REPRINTED = expect.stringMatching(/^table constraint customers_tier_check .* is .*ANY \(ARRAY/);

export const TRADE = `
  with buyer as (insert into customers (email) values (md5(random()::text)) returning id) insert into orders (customer, cents) select id, 1 from buyer;
  update customers set born = 1990 where id = (select (random() * 200)::int);
  delete from customers where id = (select 150 + (random() * 50)::int)`;
