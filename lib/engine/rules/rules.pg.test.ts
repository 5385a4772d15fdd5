import { expect, test } from 'vitest';
import { POSTGRES } from '@/lib/testing/conformance/postgres-target';
import { liveTargetPipeline } from '@/lib/testing/conformance/target-pipeline';
import { hashOf } from '@/lib/testing/conformance/under-rules';

const rule = (name, more) => ({ schema: 'public', name, ...more });
const under = (tables) => ({ rules: { rules: { tables }, bindings: [] }, maskKey: 'a secret' });
const hash = (text) => hashOf('a secret', text);
const create = (name) => `create table ${name} (id int primary key, email text);`;

test.concurrent(
  'masks a table from its first row under a masked name, and a partition that is detached',
  async (context) => {
    const pipeline = await liveTargetPipeline(
      POSTGRES,
      context,
      `${create('people')} ${create('spare')} create table visits (id int primary key, email text) partition by range (id);
     create table early (email text, id int not null); alter table visits attach partition early default; insert into visits values (1, 'private')`,
      {
        // This leaves the renamed table at the destination as the stream wrote it.
        settings: { onSchemaChange: 'error' },
        assignment: under(['people', 'visits'].map((name) => rule(name, { masks: { email: 'hash' } }))),
      },
    );
    await pipeline.source.query(
      `alter table people rename to former; alter table spare rename to people; insert into people values (1, 'private');
     alter table visits detach partition early`,
    );
    await pipeline.untilTable('people', 'error');
    await pipeline.untilTable('early', 'live');
    expect(await pipeline.column('spare', 'email')).toEqual([]);
    expect(await pipeline.column('early', 'email')).toEqual([hash('private')]);
  },
);

test.concurrent('keeps deleted rows right when their table, key or masks change', async (context) => {
  const rules = (masks, keyMasks) => [
    rule('remade', { keep: 'deleted', masks }),
    rule('loose', { keep: 'deleted' }),
    rule('unmasked', { keep: 'deleted', masks: keyMasks }),
  ];
  const pipeline = await liveTargetPipeline(
    POSTGRES,
    context,
    `${create('remade')} insert into remade values (1, 'private');
     create table loose (id int, email text); alter table loose replica identity full; insert into loose values (1, 'old'), (2, 'kept');
     create table unmasked (email text primary key, id int); insert into unmasked values ('live', 1)`,
    { assignment: under(rules(undefined, { email: 'hash' })) },
  );
  await pipeline.source.query(`delete from loose; insert into loose values (1, 'new')`);
  await pipeline.converge();
  await pipeline.stop();
  await pipeline.source.query(`drop table remade; ${create('remade')} alter table loose add primary key (id)`);
  Object.assign(pipeline.assignment, under(rules({ email: 'hash' }, undefined)));
  pipeline.start();
  await pipeline.until(() => expect(['remade', 'loose'].map((name) => pipeline.loadsOf(name))).toEqual([2, 2]));
  await pipeline.converge();
  expect(await pipeline.column('remade', 'email')).toEqual([hash('private')]);
  expect((await pipeline.column('loose', 'email')).sort()).toEqual(['kept', 'new']);
  expect(await pipeline.column('unmasked', 'email')).toEqual(['live']);
});
