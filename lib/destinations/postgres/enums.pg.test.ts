import { describe, expect, test } from 'vitest';
import { destinationAdmin } from '@/lib/destinations/registry';
import { eventually } from '@/lib/testing/eventually';
import { livePipeline, newPipeline, TINY_PIECES } from '@/lib/testing/test-pipeline';

const SIZES = `create type size as enum ('small', 'large');
  create table t (id int primary key, size size); insert into t values (1, 'large'), (2, 'small');`;

const ENUMS = `select coalesce(json_object_agg(name, labels), '{}') from (
  select enumtypid::regtype::text as name, string_agg(enumlabel, ' ' order by enumsortorder) as labels from pg_enum group by 1) enums`;

const expectEnums = ({ destination }, enums) =>
  eventually(async () => expect(await destination.value(ENUMS)).toEqual(enums));

const typesOf = ({ destination }, table) =>
  destination.value(
    `select array(select format_type(atttypid, atttypmod) from pg_attribute where attrelid = $1::regclass and attnum > 1 and not attisdropped order by attnum)`,
    [table],
  );

const replaceSize = (labels) => `alter type size rename to size_old; create type size as enum (${labels});
  alter table t alter size type size using size::text::size; drop type size_old`;

describe.concurrent('an enum', () => {
  test('is made once for the tables that share it, and follows its labels, its name and its replacement', async (context) => {
    const pipeline = await livePipeline(
      `${SIZES} create domain sized as size; create table u (size size primary key, many size[], one sized);
       insert into u values ('small', '{large,small}', 'large'), ('large', null, null)`,
      { context, schemaPrefix: 'shop_' },
    );
    const { source, destination } = pipeline;
    expect(await typesOf(pipeline, 'shop_public.u')).toEqual(['shop_public.size[]', 'shop_public.size']);
    await source.run(
      `insert into t values (3, 'small')`,
      `alter type size add value 'tiny' before 'small'; alter type size add value 'it''s' after 'small'`,
      `insert into t values (4, 'tiny'); insert into u values ('it''s', '{tiny}')`,
      `alter type size add value 'unused'; create type hue as enum ('red'); alter table t add hue hue default 'red'`,
    );
    await pipeline.converge();
    await expectEnums(pipeline, { 'shop_public.size': "tiny small it's large unused", 'shop_public.hue': 'red' });
    await source.query('create schema kinds; alter type hue set schema kinds; alter type kinds.hue rename to shade');
    await expectEnums(pipeline, { 'shop_public.size': "tiny small it's large unused", 'shop_kinds.shade': 'red' });
    expect(pipeline.loadsOf('t') + pipeline.loadsOf('u')).toBe(2);

    await pipeline.stop();
    await source.query(`alter type size rename value 'small' to 'x'; alter type size rename value 'large' to 'small';
      alter type size rename value 'x' to 'large'; create table later (id int primary key, size size); insert into later values (1, 'small')`);
    pipeline.start();
    await pipeline.converge();
    await expectEnums(pipeline, { 'shop_public.size': "tiny large it's small unused", 'shop_kinds.shade': 'red' });
    expect(Object.values(await pipeline.verify()).map(({ result }) => result)).toEqual(['equal', 'equal', 'equal']);

    await source.query('drop table u, later; drop domain sized');
    await eventually(() => expect(pipeline.tables).toHaveLength(1));
    await destination.query(`drop table shop_public.u, shop_public.later;
      create view few as select id from shop_public.t where size < 'small' and size = any ('{tiny,large}')`);
    await source.query(replaceSize(`'large', 'small', 'tiny'`));
    await expectEnums(pipeline, { 'shop_public.size': 'large small tiny', 'shop_kinds.shade': 'red' });
    await pipeline.converge();
    expect(await destination.value('select array_agg(id order by id) from few')).toEqual([2, 3]);
    expect(pipeline.table('t').incidentCount).toBe(0);
  });

  test('gets a label that is added and used in the midst of a copy', async (context) => {
    const pipeline = await newPipeline(`${SIZES} insert into t select n, 'small' from generate_series(3, 900) n`, {
      context,
      pacing: TINY_PIECES,
    });
    pipeline.start({ dieAt: 'staging-created' });
    await eventually(() => expect(pipeline.isRunning).toBe(false));
    await pipeline.source.run(`alter type size add value 'huge'`, `update t set size = 'huge' where id % 7 = 0`);
    pipeline.start();
    await pipeline.converge();
    expect([await typesOf(pipeline, 't'), pipeline.table('t').incidentCount]).toEqual([['size'], 0]);
  });

  test('leaves a table that has it as text alone until that is restarted', async (context) => {
    const pipeline = await livePipeline(
      `${SIZES} alter table t add note int; insert into t select n, 'large' from generate_series(4, 900) n`,
      { context, pacing: TINY_PIECES },
    );
    const { source, destination } = pipeline;
    await pipeline.restartTable('t');
    await eventually(() => expect(pipeline.copiesOf('t')).toBe(2));
    await pipeline.converge();
    await pipeline.stop();
    // The table and its record, as a release that kept no enums left them.
    await destination.query(`alter table t alter size type text; drop type size; create view smalls as select id from t where size = 'small';
      update _tailrace.table_records set record = (record::jsonb #- '{shape,columns,1,userType}')::json`);
    await source.run(`alter type size add value 'huge'`, `insert into t values (3, 'huge')`);
    pipeline.start();
    await pipeline.converge();
    expect(pipeline.loadsOf('t')).toBe(2);
    // A change of rules is as free of the limits on automatic copies as a restart, and is still no restart.
    await pipeline.stop();
    await source.query('alter table t alter id type int8');
    pipeline.assignment.rules = {
      rules: { tables: [{ schema: 'public', name: 't', asText: ['note'] }] },
      bindings: [],
    };
    pipeline.start();
    await eventually(() => expect(pipeline.copiesOf('t')).toBe(3));
    expect([await typesOf(pipeline, 't'), await destination.value(ENUMS)]).toEqual([['text', 'text'], {}]);
    await pipeline.restartTable('t');
    await eventually(() => expect(pipeline.copiesOf('t')).toBe(4));
    expect([await typesOf(pipeline, 't'), await destination.value('table smalls')]).toEqual([['size', 'text'], '2']);
  });

  test("of a user's gets the source's own changes, unless the user was first", async (context) => {
    const pipeline = await newPipeline(SIZES, { context });
    const { source, destination } = pipeline;
    await destination.query(`${SIZES} alter type size add value 'mine'`);
    await pipeline.consentTo('t');
    pipeline.start();
    await pipeline.converge();
    await destination.query(`alter type size add value 'first' before 'small'`);
    await source.run(
      `alter type size add value 'first' before 'small'; alter type size add value 'medium' after 'small'`,
      `insert into t values (3, 'medium'), (4, 'first')`,
    );
    await pipeline.converge();
    await source.query(`alter type size rename value 'large' to 'big'`);
    await pipeline.converge();
    await expectEnums(pipeline, { size: 'first small medium big mine' });
    expect(await destination.value(`select obj_description('size'::regtype)`)).toBeNull();
    expect(pipeline.table('t').incidentCount).toBe(0);
  });

  test("is shared by two pipelines of one source, and not with another source's", async (context) => {
    const first = await newPipeline(
      `${SIZES} create table u (like t including all); create publication p for table t; create publication q for table u`,
      { context },
    );
    const { source, destination } = first;
    const second = await newPipeline('select -- create publication', {
      context,
      source,
      destination,
      assignment: { publication: 'q' },
    });
    for (const pipeline of [first, second]) pipeline.start();
    await Promise.all([first.converge(), second.converge()]);
    const other = await livePipeline(SIZES.replaceAll(' t ', ' v '), { context, destination });
    await other.source.query(`alter type size rename value 'small' to 'little'`);
    await source.run(
      `alter type size add value 'huge'`,
      `insert into t values (3, 'huge'); insert into u values (3, 'huge')`,
    );
    await Promise.all([first, second, other].map((pipeline) => pipeline.converge()));
    const [own] = await typesOf(other, 'v');
    await expectEnums(first, { size: 'small large huge', [own]: 'little large' });
  });

  test('follows the rules, and a label that is gone stays in kept rows and histories', async (context) => {
    const tables = [
      { schema: 'public', name: 't', keep: 'deleted' },
      { schema: 'public', name: 'u', keep: 'history', masks: { secret: 'null' }, asText: ['plain'] },
    ];
    const pipeline = await newPipeline(
      `${SIZES} create table u (id int primary key, size size, secret size, plain size); insert into u values (1, 'small', 'small', 'small')`,
      { context, assignment: { rules: { rules: { schemas: { public: 'shop' }, tables }, bindings: [] } } },
    );
    const { source, destination } = pipeline;
    pipeline.start();
    for (const name of ['t', 'u']) await pipeline.untilTable(name, 'live');
    expect(await typesOf(pipeline, 'shop.u')).toEqual(['shop.size', 'text', 'text']);
    await source.query(`delete from t where id = 2; update u set size = 'large'; alter table u alter secret type text, alter plain type text;
      ${replaceSize(`'large'`).replace('drop type', 'alter table u alter size type size using size::text::size; drop type')}`);
    await expectEnums(pipeline, { 'shop.size': 'large' });
    expect(await destination.value('select array_agg(size order by id) from shop.t')).toEqual(['large', 'small']);
    expect(await destination.value(`select count(*)::int from shop.u_history where size = 'small'`)).toBeGreaterThan(0);
  });
});

test('preflight names each column that will be text, with SQL that prevents it', async (context) => {
  const pipeline = await newPipeline(
    `${SIZES} create extension citext; create type hue as enum ('red', 'blue'); create domain short as varchar(3);
     create type pair as (hues hue[], name short); create type span as range (subtype = hue); create type free as enum ('a');
     create table u (id int primary key, email citext, pair pair, pairs pair[], span span, free free, relation regclass);
     insert into u values (1, 'A@b', ('{red}', 'a b'), array[('{}', null)::pair], '[red,blue)', 'a', 'u')`,
    { context, schemaPrefix: 'x_' },
  );
  const { source, destination } = pipeline;
  await destination.query(
    `create schema x_public; create type x_public.size as enum ('large'); create type x_public.pair as (n int)`,
  );
  const [extension, curable, lasting] = (await pipeline.inspect()).textColumns;
  const named = ({ message }) => message.match(/(?<=public\.)\w+\.\w+/g);
  expect([extension, curable, lasting].map(named)).toEqual([
    ['u.email'],
    ['t.size', 'u.pair', 'u.pairs', 'u.span'],
    ['u.relation'],
  ]);
  await destination.query(curable.sql);
  const settings = { type: 'postgres', connection: destination.settings, schemaPrefix: 'x_' };
  await destinationAdmin(settings).createExtensions(extension.extensions);
  expect((await pipeline.inspect()).textColumns).toEqual([lasting]);
  pipeline.start();
  await pipeline.untilTable('u', 'live');
  await source.run(`alter type hue add value 'green'`, `update u set pair.hues = '{green}'`);
  await eventually(async () =>
    expect(await destination.value('select (pair).hues::text from x_public.u')).toBe('{green}'),
  );
  expect([...(await typesOf(pipeline, 'x_public.t')), ...(await typesOf(pipeline, 'x_public.u'))]).toEqual([
    'x_public.size',
    'citext',
    'x_public.pair',
    'x_public.pair[]',
    'x_public.span',
    'x_public.free',
    'text',
  ]);
});
