import { expect, test } from 'vitest';
import { destinationAdmin } from '@/lib/destinations/registry';
import type { TargetKind } from './target';
import { liveTargetPipeline } from './target-pipeline';

export function testSchemaChanges(kind: TargetKind): void {
  test('adds, renames, widens and drops columns and renames a table in place, and copies after a rewrite', async (context) => {
    const pipeline = await liveTargetPipeline(
      kind,
      context,
      `create schema archive; create type state as enum ('new');
       create table items (id int primary key, name varchar(5), price numeric(6,2), spare int, state state);
       insert into items values (1, 'a', 1.5, 1), (2, 'b', 2.5, 2)`,
    );
    for (const sql of [
      String.raw`alter table items add tags text[] default '{a,"b\\c"}', add seen date, add note text default 'it''s \n';
                 insert into items values (3, 'c', 3.5, 3, 'new', null, '2024-01-01')`,
      `alter table items rename name to title; alter table items alter title type text, alter price type numeric(12,2), drop spare;
       update items set title = 'a longer one', price = 1234567.89 where id = 1`,
      `alter type state add value 'old'; alter type state rename to age`,
      `update items set state = 'old' where id = 3`,
      'alter table items rename to goods; alter table goods set schema archive; delete from archive.goods where id = 2',
    ]) {
      await pipeline.source.query(sql);
      await pipeline.converge();
    }
    expect([pipeline.copiesOf('items'), pipeline.copiesOf('goods')]).toEqual([1, 0]);

    const admin = destinationAdmin(pipeline.target.settings);
    const { columns } = await pipeline.until(() => admin.readColumns({ schema: 'archive', name: 'goods' }));
    const fed = columns.filter(({ note }) => !note);
    expect(fed.map(({ name }) => name)).toEqual(['id', 'title', 'price', 'state', 'tags', 'seen', 'note']);
    expect(fed[2].type).toMatch(/(numeric|decimal)\(\d+, ?2\)/i);
    for (const schema of ['public', 'absent'])
      expect((await pipeline.until(() => admin.readColumns({ schema, name: 'items' }))).columns).toBeNull();

    await pipeline.source.query('alter table archive.goods alter price type text using price * 2');
    await pipeline.converge();
    await pipeline.until(() => expect(pipeline.copiesOf('goods')).toBe(1));
  });

  test('follows partitions that are dropped, emptied and attached', async (context) => {
    const pipeline = await liveTargetPipeline(
      kind,
      context,
      `create table events (id int, at date, primary key (id, at)) partition by range (at);
       create table jan partition of events for values from ('2024-01-01') to ('2024-02-01');
       create table feb partition of events for values from ('2024-02-01') to ('2024-03-01');
       create table mar partition of events for values from ('2024-03-01') to ('2024-04-01');
       insert into events select n, date '2024-01-01' + n from generate_series(0, 89) n;
       create table apr (like events including all); insert into apr values (100, '2024-04-01');
       create publication p for table events with (publish_via_partition_root = true)`,
    );
    await pipeline.source.run(
      `drop table jan; truncate feb; alter table events attach partition apr for values from ('2024-04-01') to ('2024-05-01')`,
      `insert into events values (200, '2024-02-02'), (201, '2024-03-01')`,
    );
    await pipeline.converge();
  });
}
