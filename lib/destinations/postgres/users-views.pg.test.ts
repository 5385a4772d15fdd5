import { randomBytes } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { eventually } from '@/lib/testing/eventually';
import { newDestinationDatabase, postgresMajor } from '@/lib/testing/shared-servers';
import { TEST_PASSWORD } from '@/lib/testing/test-database';
import { livePipeline } from '@/lib/testing/test-pipeline';

const ORDERS = `create table orders (id int primary key, total int, code varchar(5), name varchar(5), price numeric(6, 2), spare int);
  insert into orders select n, n, 'c' || n, 'n', n / 10.0 from generate_series(1, 100) n;`;

const DESCRIPTION = `select array(
  select concat_ws(' ', c.oid::regclass, relowner::regrole, coalesce(relacl, acldefault('r', relowner)), reloptions, relispopulated, obj_description(c.oid),
    array(select concat_ws(' ', attname, attacl, col_description(c.oid, attnum), atthasdef) from pg_attribute where attrelid = c.oid and attnum > 0 order by attnum),
    array(select concat(pg_get_triggerdef(oid), obj_description(oid, 'pg_trigger')) from pg_trigger where tgrelid = c.oid),
    array(select rulename from pg_rewrite where ev_class = c.oid order by 1),
    array(select concat(pg_get_indexdef(indexrelid), obj_description(indexrelid), indisclustered) from pg_index where indrelid = c.oid order by 1))
  from pg_class c where relkind in ('v', 'm') and c.oid >= 16384 order by 1)`;

const newRole = (name) => `${name}_${randomBytes(4).toString('hex')}`;

/** Waits for the table to stop with these words, and runs the SQL that it gives. */
async function cure(pipeline, words) {
  const { hint } = await eventually(() => {
    const failure = pipeline.table('orders')?.failure;
    expect(failure).toMatchObject({
      code: expect.stringMatching(/^destination_(view_in_the_way|column_unfit)$/),
      summary: expect.stringMatching(words),
    });
    return failure;
  });
  return { run: () => pipeline.destination.query(hint.split('\n\n')[1]) };
}

describe.concurrent("users' views", () => {
  test('survive changes of type with all that is attached to them', async (context) => {
    const pipeline = await livePipeline(ORDERS, { context });
    const { source, destination } = pipeline;
    const [owner, lead, reader] = ['owner', 'lead', 'reader'].map(newRole);
    // From Postgres 17 on, a function that a materialized view calls has to qualify its names.
    await destination.query(`create role ${owner}; create role ${lead}; create role ${reader}; grant select on orders to ${owner};
      create view "it's large" with (security_barrier) as select id, total, code, name, price from orders where total > 50 and code <> 'x' with local check option;
      alter view "it's large" alter code set default 'none'; comment on column "it's large".total is 'In cents';
      create view larger as select * from "it's large" where total > 90; comment on view larger is 'mine; it''s';
      create function ignore() returns trigger language plpgsql as 'begin return null; end';
      create trigger ignore instead of delete on larger for each row execute function ignore(); comment on trigger ignore on larger is 'no';
      create rule upwards as on update to "it's large" do instead select * from larger;
      create view by_key as select id, name from orders group by id;
      grant select on larger to ${lead} with grant option; grant update (total) on larger to ${reader}; grant select on by_key to public;
      set role ${lead}; grant select on larger to ${reader}; reset role;
      create function most() returns numeric language plpgsql as 'begin return (select max(price) from ${postgresMajor() < 17 ? '' : 'public.'}orders); end';
      create materialized view sums with (fillfactor = 80) as select sum(total) as total, most(), current_user::text as runner from orders;
      create unique index one_sum on sums (total); comment on index one_sum is 'only'; alter materialized view sums cluster on one_sum;
      create materialized view whole as select o from orders o; create materialized view later as select * from larger with no data;
      alter materialized view sums owner to ${owner}; alter view by_key owner to ${owner};
      alter default privileges grant select on tables to ${reader}`);
    const before = await destination.value(DESCRIPTION);

    await source.run(
      'alter table orders alter code type varchar(20), alter name type text, alter price type numeric(12, 2)',
      `update orders set code = 'a longer one' where id = 100`,
    );
    await pipeline.converge();
    await source.query(
      'alter table orders alter id type bigint, alter total type bigint using total * 2; insert into orders values (500, 5000000000, $$a$$)',
    );
    await pipeline.converge();
    expect(await destination.value(DESCRIPTION)).toEqual(before);
    expect(await destination.query('select max(total), max(code) as code from larger where id >= 100')).toEqual([
      { max: '5000000000', code: 'a longer one' },
    ]);
    expect(await destination.query('table sums')).toEqual([{ total: '5000010100', most: '10.00', runner: owner }]);
    expect(pipeline.table('orders').incidentCount).toBe(0);
  });

  test('that cannot survive stop the table with SQL that lets it go on, and are not lost', async (context) => {
    const destination = await newDestinationDatabase();
    const [writer, analyst] = ['writer', 'analyst'].map(newRole);
    await destination.query(`create role ${writer} login password '${TEST_PASSWORD}'; create role ${analyst};
      grant create on database ${destination.name} to ${writer}; grant create on schema public to ${writer}`);
    const destinationConnection = { ...destination.settings, user: writer };
    context.onTestFinished(() => destination.drop());
    const pipeline = await livePipeline(ORDERS, { context, destination, destinationConnection });
    await destination.query(`create view spares as select spare from orders; create materialized view on_spares as table spares;
      create view totals as select total from orders; alter view totals owner to ${analyst}; create view admins as table totals;
      create view doubled as select total * 2 as twice from orders;
      create view typed as select total from orders; create function all_typed() returns setof typed language sql as 'table typed';
      create domain small as int check (value < 9); create view sly as select total, '{1}'::small[] as smalls from orders;
      alter view sly owner to ${analyst};
      create index large on orders (id) where total > 9; create index plain on orders (total); alter table orders add check (total > 0)`);
    const steps = [
      /"spare" .* view public.spares uses it.*public.on_spares/,
      /may not make the destination's view public.totals/,
      /view public.sly .* domain's check/,
      /view public.typed .* something other than a view/,
      /'s check orders_total_check or index public.large cannot/,
      /view public.doubled .* fails with the new type/,
    ];
    await pipeline.source.query('alter table orders drop spare, alter total type text');
    for (const words of steps) {
      const before = await destination.value(DESCRIPTION);
      const { run } = await cure(pipeline, words);
      expect(await destination.value(DESCRIPTION)).toEqual(before);
      await run();
      // Each failure doubles the wait for the next attempt, which a new process makes at once.
      if (words === steps.at(-1)) break;
      await pipeline.kill();
      pipeline.start();
    }
    await pipeline.converge();
    expect(
      await destination.query('select viewname, viewowner from pg_views where schemaname = $1 order by 1', ['public']),
    ).toEqual([
      { viewname: 'admins', viewowner: writer },
      { viewname: 'totals', viewowner: analyst },
    ]);
  });
});
