import { describe, expect, test } from 'vitest';
import { eventually } from '@/lib/testing/eventually';
import { newDestinationDatabase } from '@/lib/testing/shared-servers';
import { LARGE_VALUE, livePipeline, newPipeline } from '@/lib/testing/test-pipeline';
import { postgresAdmin } from '../admin';

const CARRY = { carryIndexes: true };

/** The valid indexes of Tailrace's, as they follow USING, and the word "invalid" for any other of them. */
async function ownIndexes(pipeline) {
  const { rows } = await pipeline.destination.reader.query(`
    select case when indisvalid and not indisunique then split_part(pg_get_indexdef(indexrelid), ' USING ', 2) else 'invalid' end as text
    from pg_index where indexrelid::regclass::text ~ 'tailrace_([0-9a-f]{12}|rows)_'`);
  return rows.map(({ text }) => text).sort();
}

const untilIndexes = (pipeline, wanted) =>
  eventually(async () => expect(await ownIndexes(pipeline)).toEqual(wanted.toSorted()));

const shown = (pipeline, table) =>
  Object.fromEntries((pipeline.table(table)?.indexes ?? []).map(({ name, state, reason }) => [name, reason ?? state]));

const until = (database, sql, wanted) =>
  eventually(async () => expect(Object.values((await database.reader.query(sql)).rows[0] ?? {})[0]).toEqual(wanted));

const sqlOf = ({ hint }) => hint.split('\n\n').at(-1);

describe.concurrent('upkeep', () => {
  test('carries indexes over in a harmless form, names those left out, and keeps them in step', async (context) => {
    const destination = await newDestinationDatabase();
    await destination.run('create schema ext; create extension pg_trgm schema ext');
    const rule = { schema: 'public', name: 't', masks: { secret: 'redact' } };
    const pipeline = await livePipeline(
      `create extension pg_trgm; create extension btree_gist; create type stage as enum ('new', 'paid');
       create function twice(int) returns int immutable language sql as 'select $1 * 2';
       create table t (id int primary key, "E mail" text, n int, stage stage, secret text, span int4range, doc jsonb,
         constraint apart exclude using gist (span with &&));
       create unique index mail on t (lower("E mail") text_pattern_ops desc) include (n, secret) with (fillfactor = 80);
       create index open on t (n) where stage = 'new' and "E mail" <> 'n WHERE (';
       create index fuzzy on t using gin ("E mail" gin_trgm_ops);
       create index hidden on t (secret); create index doubled on t (twice(n)); create index mixed on t using gist (n);
       create table parts (id int, day date, primary key (id, day)) partition by range (day);
       create table leaf partition of parts default; create index by_day on parts (day);
       insert into t values (1, 'a', 1, 'new');`,
      {
        context,
        destination,
        schemaPrefix: 'x_',
        settings: CARRY,
        assignment: { rules: { rules: { tables: [rule] }, bindings: [] } },
      },
    );
    await eventually(() =>
      expect(shown(pipeline, 't')).toEqual({
        ...{ t_pkey: 'covered', apart: 'built', mail: 'built', open: 'built', fuzzy: 'built' },
        hidden: 'Its column "secret" is masked.',
        doubled: 'It uses public.twice(integer), which is not part of Postgres or of an extension.',
        mixed: 'It needs the extension btree_gist at the destination.',
      }),
    );
    await eventually(() => expect(shown(pipeline, 'parts')).toEqual({ parts_pkey: 'covered', by_day: 'built' }));
    expect(await ownIndexes(pipeline)).toEqual(
      expect.arrayContaining([
        `btree (lower("E mail") text_pattern_ops DESC) INCLUDE (n) WITH (fillfactor='80')`,
        'gin ("E mail" ext.gin_trgm_ops)',
        'gist (span)',
      ]),
    );
    expect(pipeline.events.filter(({ code }) => code === 'index_left_out')).toHaveLength(3);

    const oidOfMail = `select oid from pg_class where relname like 'tailrace%mail'`;
    const before = await destination.value(oidOfMail);
    await pipeline.stop();
    await destination.run('create index mine on x_public.parts (day)');
    await pipeline.source
      .run(`alter table t rename "E mail" to email; alter table t rename to u; drop index open, fuzzy;
      alter table u drop constraint apart; create index by_stage on u (stage, id)`);
    pipeline.assignment.rules.rules.tables[0].name = 'u';
    pipeline.start();
    const mail = `btree (lower(email) text_pattern_ops DESC) INCLUDE (n) WITH (fillfactor='80')`;
    await untilIndexes(pipeline, [mail, 'btree (stage, id)']);
    expect(await destination.value(oidOfMail)).toBe(before);
    expect(pipeline.loadsOf('t') + pipeline.loadsOf('u')).toBe(1);

    await pipeline.stop();
    pipeline.assignment.settings.carryIndexes = false;
    pipeline.start();
    await untilIndexes(pipeline, []);
    expect(await destination.value(`select to_regclass('x_public.mine')::text`)).toBe('x_public.mine');
    await pipeline.stop();
    await destination.drop();
  });

  test('drops an index that is in the way of a row or of a new type', async (context) => {
    const pipeline = await livePipeline(
      `create table t (id int primary key, body text, n int, doc jsonb); insert into t values (1, 'a', 1, '{}');
       create index on t (body); create index on t ((100 / n)); create index on t (n); create index docs on t using gin (doc);`,
      { context, settings: CARRY },
    );
    await untilIndexes(pipeline, ['btree (body)', 'btree (((100 / n)))', 'btree (n)', 'gin (doc)']);
    await pipeline.stop();
    // The backlog is applied before Tailrace looks at the source's indexes again.
    await pipeline.source.run(
      'drop index t_body_idx, t_expr_idx',
      `insert into t values (2, ${LARGE_VALUE}, 1)`,
      'insert into t values (3, null, 0)',
    );
    pipeline.start();
    await pipeline.converge();
    await pipeline.source.run('drop index docs; alter table t alter doc type json; alter table t add huge text');
    await pipeline.source.run('create index on t (huge); create index blameless on t ((n + 1))');
    await pipeline.converge();
    await untilIndexes(pipeline, ['btree (n)', 'btree (huge)', 'btree (((n + 1)))']);
    await pipeline.stop();
    // Postgres names no index for a value that is larger than a page, so one is dropped for nothing, and comes back.
    await pipeline.source.run('drop index t_huge_idx', `update t set huge = ${LARGE_VALUE} || ${LARGE_VALUE}`);
    pipeline.start();
    await pipeline.converge();
    await untilIndexes(pipeline, ['btree (n)', 'btree (((n + 1)))']);
    const dropped = pipeline.events.filter(({ code }) => code === 'index_dropped').map(({ summary }) => summary);
    expect(dropped.join()).toMatch(/t_body_idx.*t_expr_idx.*blameless/);
    expect(dropped.join()).not.toMatch(/t_n_idx/);
    expect(pipeline.events.filter(({ level }) => level === 'error')).toEqual([]);
  });

  test('a build gives way to the stream, and leaves nothing invalid after a kill', async (context) => {
    const pipeline = await livePipeline('create table t (id int primary key, n int)', { context, settings: CARRY });
    const { source, destination } = pipeline;
    // A concurrent build cannot end while an older snapshot is open.
    const report = await destination.connect();
    await report.query('begin isolation level repeatable read; select 1');
    await source.run('create index by_n on t (n)');
    await untilIndexes(pipeline, ['invalid']);
    await eventually(() => expect(shown(pipeline, 't').by_n).toBe('building'));
    await source.run('alter table t add more int; insert into t values (1, 2, 3)');
    await pipeline.converge();
    expect(pipeline.events.filter(({ level }) => level === 'error')).toEqual([]);
    await pipeline.kill();
    pipeline.start();
    await pipeline.converge();
    await report.end();
    await untilIndexes(pipeline, ['btree (n)']);
  });

  test('analyses every table, and gives the reader role only those that Tailrace made', async (context) => {
    const admin = await newDestinationDatabase();
    const [writer, reader, next] = ['w', 'r', 'n'].map((letter) => `${letter}_${admin.name}`);
    await admin.run(`create role ${writer} login password '${admin.settings.password}';
      grant create on database ${admin.name} to ${writer}; revoke create on schema public from public;
      grant create on schema public to ${writer};
      create table theirs (id int primary key, n int) with (autovacuum_enabled = off); alter table theirs owner to ${writer}`);
    const connection = { ...admin.settings, user: writer };
    const pipeline = await newPipeline(
      `create schema app; create table app.t (id int primary key); insert into app.t values (1);
       create table t (id int primary key); create table theirs (id int primary key, n int); create index on theirs (n);
       insert into theirs values (1, 1)`,
      { context, destination: admin, destinationConnection: connection, settings: CARRY },
    );
    const inspect = (role) =>
      postgresAdmin({ type: 'postgres', connection, schemaPrefix: '' }).inspectReader(role, [
        { schema: 'public', name: 't' },
        { schema: 'app', name: 't' },
      ]);
    for (const role of [reader, next]) {
      const { problems } = await inspect(role);
      expect(problems).toMatchObject([{ message: `The destination has no role "${role}".` }]);
      await admin.run(problems[0].sql);
      expect(await inspect(`"${role.toUpperCase()}"`)).toMatchObject({ problems: [], warnings: [] });
    }
    expect((await inspect('postgres')).problems[0].message).toMatch(/already has every right/);
    const restartWith = async (readerRole) => {
      await pipeline.stop();
      pipeline.assignment.settings.readerRole = readerRole;
      pipeline.start();
    };
    const owners = `select array_agg(tableowner::text order by schemaname, tablename) from pg_tables where schemaname in ('app', 'public')`;

    await pipeline.consentTo('theirs');
    await restartWith(reader.toUpperCase());
    await until(admin, owners, [reader, reader, writer]);
    await admin.run(`set role ${reader}; select from app.t; create index on app.t (id); create index on t (id)`);
    await until(admin, `select count(last_analyze)::int from pg_stat_user_tables where schemaname <> '_tailrace'`, 3);
    await eventually(() => expect(shown(pipeline, 'theirs').theirs_n_idx).toMatch(/only on tables that it made/));

    await admin.run('update theirs set n = 5');
    await pipeline.restartTable('theirs');
    await until(admin, `select analyze_count > 1 from pg_stat_user_tables where relname = 'theirs'`, true);

    await restartWith(next);
    await pipeline.source.run('alter table app.t add n int; insert into app.t values (2, 2)');
    await until(admin, owners, [next, next, writer]);
    await pipeline.converge();
    // An owner that a user chose stays.
    await pipeline.stop();
    await admin.run(`alter table t owner to ${writer}; alter table t owner to ${reader}`);
    await restartWith(null);
    await until(admin, owners, [writer, reader, writer]);
    await pipeline.stop();
    await admin.drop();
  });

  test('finds a keyless table’s rows by an index, which it makes only where that pays', async (context) => {
    const tables = { large: 150_000, middling: 12_000, appended: 12_000, small: 10, theirs: 12_000, served: 12_000 };
    const create = (name) => `create table ${name} (n int, body text, doc json)`;
    const pipeline = await newPipeline(
      Object.entries(tables)
        .map(
          ([name, rows]) => `${create(name)}; alter table ${name} replica identity full;
            insert into ${name} select n, repeat(md5(n::text), 3), '{}' from generate_series(1, ${rows}) n;
            insert into ${name} values (null, null, null), (null, null, null);`,
        )
        .join(''),
      { context },
    );
    const { source, destination } = pipeline;
    await destination.run(create('theirs'), create('served'), 'create index on served (n)');
    await pipeline.consentTo('theirs', 'served');
    pipeline.start();
    for (const name of Object.keys(tables)) await pipeline.untilTable(name, 'live');
    const change = async (n) => {
      const changed = Object.keys(tables).filter((name) => name !== 'appended');
      await source.run(
        'insert into appended values (0)',
        ...changed.map(
          (name) => `update ${name} set n = -n where n = ${n};
            delete from ${name} where ctid = (select ctid from ${name} where n is null limit 1)`,
        ),
      );
      for (const name of changed)
        await until(destination, `select count(*)::int from (select from public.${name} where n = -${n}) found`, 1);
    };
    await change(1);
    await untilIndexes(pipeline, Array(2).fill('btree (hash_record(ROW(n, body)))'));
    const advice = await eventually(() => {
      const found = pipeline.events.filter(({ code }) => code === 'keyless_table_scanned');
      expect(found.map(({ table }) => table.name)).toEqual(['theirs']);
      return found[0];
    });
    await pipeline.stop();
    await destination.run(sqlOf(advice));
    pipeline.start();
    await change(2);
    await source.run('alter table middling drop body, add more int', 'update middling set more = 1 where n = 5');
    await change(3);
    await pipeline.converge();
    await pipeline.stop();
    const used = `select array_agg(relname::text order by relname) from pg_stat_user_indexes where idx_scan > 0 and schemaname = 'public'`;
    await until(destination, `select ((${used}) @> '{large,served,theirs}')`, true);
    expect(Object.keys(tables).map((name) => pipeline.loadsOf(name))).toEqual(Array(6).fill(1));
  });
});
