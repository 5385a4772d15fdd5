import { describe, expect, test } from 'vitest';
import { eventually } from '@/lib/testing/eventually';
import { newDestinationDatabase } from '@/lib/testing/shared-servers';
import { livePipeline } from '@/lib/testing/test-pipeline';

const SHOP = `create table users (id int primary key, name text); insert into users select n, 'u' from generate_series(1, 10) n;
  create table orders (id int primary key, user_id int, total int); insert into orders select n, n, n from generate_series(1, 10) n;`;
const trigger = (
  name,
  when,
  table,
  body,
) => `create function ${name}() returns trigger language plpgsql as $$ begin ${body}; return new; end $$;
  create trigger ${name} ${when} on ${table} for each row execute function ${name}();`;
const STAMP = trigger('stamp', 'before insert or update', 'orders', 'new.total = 0');
const NOTES =
  'create table notes (user_id int references users on delete cascade); insert into notes values (1), (2), (3);';

const failureOf = async (pipeline, name) => (await pipeline.untilTable(name, 'error')).failure;
const sqlOf = ({ hint }) => hint.split('\n\n')[1];
const noteCount = (pipeline) => pipeline.destination.value('select count(*)::int from notes');
const troubled = (pipeline) => pipeline.tables.filter(({ incidentCount }) => incidentCount > 0).map(({ name }) => name);

/** Writes as a role that may not set `session_replication_role`. */
async function modestPipeline(sql, context) {
  const destination = await newDestinationDatabase();
  const { settings } = await destination.newRole();
  await destination.query(
    `grant create on database ${destination.name} to ${settings.user}; grant create on schema public to ${settings.user}`,
  );
  return livePipeline(sql, { destination, destinationConnection: settings, context });
}

describe.concurrent('a role that may write as a replica', () => {
  test('fires no ordinary trigger, rule or cascade, says so, and stops at a trigger that is enabled always', async (context) => {
    const pipeline = await livePipeline(SHOP, { context });
    const { source, destination } = pipeline;
    await source.query('update orders set total = 5');
    await pipeline.converge();
    await destination.query(`${STAMP} ${NOTES} create rule ignoring as on delete to users do instead nothing`);
    await source.query('update orders set total = 7; delete from users where id = 1');
    await pipeline.converge();
    await destination.query('update orders set total = 1');
    await pipeline.restartTable('orders');
    await pipeline.converge();
    expect([await noteCount(pipeline), troubled(pipeline)]).toEqual([3, []]);
    expect(pipeline.events).toContainEqual(
      expect.objectContaining({ code: 'destination_trigger_silent', summary: expect.stringContaining('"stamp"') }),
    );
    expect((await pipeline.inspect()).warnings).toHaveLength(2);

    await source.query('update orders set total = 8');
    await pipeline.converge();
    await destination.query('alter table orders enable always trigger stamp');
    await source.query('update orders set total = 9');
    const failure = await failureOf(pipeline, 'orders');
    expect(failure).toMatchObject({ code: 'destination_trigger', summary: expect.stringContaining('"stamp"') });
    expect(await destination.value('select min(total) from orders')).toBe(8);
    await destination.query(sqlOf(failure));
    await pipeline.converge();
  });
});

describe.concurrent('a lesser role', () => {
  test('stops a table at a trigger or rule that decides what is stored, until it may write as a replica', async (context) => {
    const pipeline = await modestPipeline(SHOP, context);
    const { source, destination } = pipeline;
    await source.query(`update orders set total = 5; update users set name = 'v'`);
    await pipeline.converge();
    await destination.query(`${STAMP} create rule ignoring as on delete to users do instead nothing`);
    await source.query('update orders set total = 7; delete from users where id = 1');
    const [stamp, rule] = [await failureOf(pipeline, 'orders'), await failureOf(pipeline, 'users')];
    expect([stamp.summary, rule.summary]).toEqual([
      expect.stringContaining('trigger "stamp"'),
      expect.stringContaining('rule "ignoring"'),
    ]);
    expect((await pipeline.inspect()).problems.map(({ code }) => code)).toEqual([
      'destination_trigger',
      'destination_trigger',
    ]);
    expect(await destination.value('select min(total) from orders')).toBe(5);
    await destination.query(sqlOf(rule));
    await destination.query(sqlOf(stamp));
    await pipeline.converge();
  });

  test('lets a trigger write to its own tables, and stops one that writes to a replicated table', async (context) => {
    const pipeline = await modestPipeline(SHOP, context);
    const { source, destination } = pipeline;
    await destination.query(`create table audit (id int); grant insert on audit to public;
      ${trigger('audit', 'after insert or update', 'orders', 'insert into public.audit values (new.id)')}`);
    await source.query(`update orders set total = 7; insert into orders values (11); update users set name = 'v'`);
    await pipeline.converge();
    expect([await destination.value('select count(*)::int from audit'), troubled(pipeline)]).toEqual([11, []]);

    for (const victim of ['orders set total = 0 where id = new.id', `users set name = 'meddled'`]) {
      await destination.query(trigger('meddle', 'after insert', 'orders', `update public.${victim}`));
      await source.query('insert into orders select max(id) + 1, 1, 1 from orders');
      const failure = await failureOf(pipeline, 'orders');
      expect(failure).toMatchObject({ code: 'destination_trigger', summary: expect.stringContaining('"meddle"') });
      await pipeline.converge({ except: ['orders'] });
      await destination.query('drop function meddle cascade');
      await pipeline.converge();
    }
  });

  test("lets the source's own deletes cascade, and no delete of Tailrace's", async (context) => {
    const pipeline = await modestPipeline(SHOP, context);
    const { source, destination } = pipeline;
    await destination.query(`${NOTES} update users set name = 'damaged'`);
    await pipeline.restartTable('users');
    await pipeline.converge();
    await source.query('delete from users where id = 1; update users set id = 20 where id = 10');
    await pipeline.converge();
    expect([await noteCount(pipeline), troubled(pipeline)]).toEqual([2, []]);

    await source.query('truncate users');
    expect((await failureOf(pipeline, 'users')).summary).toContain('"notes_user_id_fkey"');
    await pipeline.restartTable('users');
    const failure = await eventually(() => {
      expect(pipeline.table('users')?.failure).toMatchObject({ step: 'initial_load', code: 'destination_cascade' });
      return pipeline.table('users').failure;
    });
    await destination.query(sqlOf(failure));
    await pipeline.converge();
    expect(await noteCount(pipeline)).toBe(2);
  });

  test('lets a cascade reach a replicated table only as far as it did on the source', async (context) => {
    const key =
      'alter table orders add constraint buyer foreign key (user_id) references users on delete cascade on update cascade';
    const pipeline = await modestPipeline(`${SHOP} ${key}`, context);
    const { source, destination } = pipeline;
    await destination.query(key);
    await source.query('delete from users where id < 3; update users set id = 30 where id = 3');
    await pipeline.converge();
    expect(troubled(pipeline)).toEqual([]);

    await source.query('alter table orders drop constraint buyer; delete from users where id = 4');
    const failure = await failureOf(pipeline, 'users');
    expect(failure).toMatchObject({ code: 'destination_cascade', summary: expect.stringContaining('"buyer"') });
    await pipeline.converge({ except: ['users'] });
    await destination.query(sqlOf(failure));
    await pipeline.converge();
  });

  test.for([
    ['sets a keyless row to NULL', 'visits', 'on delete set null', 'delete from users where id = 1'],
    ['follows a new value', 'orders', 'on update cascade', `update users set name = 'new' where id = 1`],
  ])('lets no cascade that %s make a replicated table wrong', async ([, child, action, change], context) => {
    const pipeline = await modestPipeline(
      `create table users (id int primary key, name text); insert into users values (1, 'a');
       create table orders (id int primary key, name text); insert into orders values (1, 'a');
       create table visits (name text); alter table visits replica identity full; insert into visits values ('a')`,
      context,
    );
    await pipeline.destination.query(
      `alter table users add unique (name); alter table ${child} add foreign key (name) references users (name) ${action}`,
    );
    await pipeline.source.query(child === 'visits' ? `${change}; update visits set name = null` : change);
    if (child === 'orders') await pipeline.destination.query(sqlOf(await failureOf(pipeline, 'users')));
    await pipeline.converge();
    expect(pipeline.copiesOf(child)).toBe(1);
  });

  test("counts what was written, so a row that is not there hides no trigger and costs no user's value", async (context) => {
    const pipeline = await modestPipeline(SHOP, context);
    const { source, destination } = pipeline;
    await destination.query(
      `delete from orders where id = 1; ${trigger('meddle', 'after insert', 'orders', 'update public.orders set total = 0 where id = 1')}`,
    );
    await source.query('update orders set total = 5 where id = 1');
    expect((await failureOf(pipeline, 'orders')).code).toBe('destination_trigger');
    await destination.query('drop function meddle cascade');
    await pipeline.converge();

    await destination.query(
      `alter table orders add mine int, add foreign key (user_id) references users on delete cascade; update orders set mine = 1`,
    );
    await source.query(
      `update users set name = 'first'; update orders set user_id = 3 where id = 2; delete from users where id = 2`,
    );
    await eventually(async () => expect(await destination.query('select from users where id = 2')).toEqual([]));
    expect(await destination.query('select user_id, mine from orders where id = 2')).toEqual([{ user_id: 3, mine: 1 }]);
  });
});
