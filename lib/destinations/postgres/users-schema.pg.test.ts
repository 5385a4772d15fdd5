import { describe, expect, test } from 'vitest';
import { eventually } from '@/lib/testing/eventually';
import { LARGE_VALUE, newPipeline } from '@/lib/testing/test-pipeline';

const DEFINITIONS = `select array(
  select concat_ws(' ', attrelid::regclass, attname, format_type(atttypid, atttypmod), attnotnull, atthasdef)
  from pg_attribute join pg_class c on c.oid = attrelid where relnamespace = 'public'::regnamespace and attnum > 0 and not attisdropped
  union all select concat_ws(' ', conrelid::regclass, conname) from pg_constraint where connamespace = 'public'::regnamespace order by 1)`;

const troubled = (pipeline) => pipeline.tables.filter(({ incidentCount }) => incidentCount > 0).map(({ name }) => name);

/** Both sides have `schema`, and the source has `rows` too. */
async function pipelineInto(schema, rows, setup) {
  const pipeline = await newPipeline(`${schema}; ${rows}`, setup);
  await pipeline.destination.query(schema);
  await pipeline.consentTo(...(await pipeline.inspect()).existing.map(({ table }) => table.name));
  return pipeline;
}

const partitioned = (
  name,
  key = '',
) => `create table ${name} (id int not null, day int not null, note text ${key}) partition by range (day);
  create table ${name}_a partition of ${name} for values from (0) to (10);
  create table ${name}_b partition of ${name} for values from (10) to (20);
  create table ${name}_c partition of ${name} for values from (20) to (30);`;

describe.concurrent('a partitioned table', () => {
  test('is copied, changed, compared, repaired and emptied, whatever its key', async (context) => {
    const names = ['keyed', 'keyless', 'by_leaf', 'bare'];
    const each = (sql) => names.map((name) => sql.replaceAll('TABLE', name)).join(';');
    const leaves = (name, action) => ['', '_a', '_b', '_c'].map((leaf) => `alter table ${name}${leaf} ${action};`);
    const pipeline = await pipelineInto(
      `${partitioned('keyed', ', primary key (id, day)')} ${partitioned('bare', ', primary key (id, day)')}
       ${partitioned('keyless')} ${leaves('keyless', 'replica identity full').join('')}
       ${partitioned('by_leaf')} ${leaves('by_leaf', 'add primary key (id)').slice(1).join('')}`,
      each(`insert into TABLE select n, n % 30, 'n' from generate_series(1, 90) n`),
      { context },
    );
    const { source, destination } = pipeline;
    await destination.query(
      `alter table bare drop constraint bare_pkey; ${each(`insert into TABLE values (1, 25, 'old')`)}`,
    );
    const before = await destination.value(DEFINITIONS);
    pipeline.start();
    await pipeline.converge();
    await source.run(
      each(`update TABLE set note = ${LARGE_VALUE} where id = 2; delete from TABLE where id in (1, 11)`),
      each(`update TABLE set day = 15 where id = 3; update TABLE set id = -id where id in (2, 12)`),
      each(`insert into TABLE select n, n % 30, 'more' from generate_series(100, 400) n`),
    );
    await pipeline.converge();
    await destination.query(
      each(`insert into TABLE values (1000, 15, 'extra'); update TABLE set note = 'wrong' where id = 5`),
    );
    for (const name of names) await pipeline.repair(name);
    await pipeline.converge();
    expect(Object.values(await pipeline.verify()).map(({ result }) => result)).toEqual(names.map(() => 'equal'));
    await source.query(each('truncate TABLE_b; alter table TABLE detach partition TABLE_c; drop table TABLE_c'));
    await pipeline.converge();
    await destination.query(`insert into bare values (7000, 1, 'stale'), (7001, 1, 'stale')`);
    await source.query(`update bare set note = ${LARGE_VALUE} where id = 31`);
    await pipeline.converge({ except: ['bare'] });
    await source.query(`insert into bare values (7000, 1, 'new'); update bare set id = 7001 where id = 31`);
    await pipeline.converge();
    await source.query(each('truncate TABLE'));
    await pipeline.converge();
    expect([await destination.value(DEFINITIONS), troubled(pipeline)]).toEqual([before, []]);
  });

  test("stops at a partition's own trigger, and takes leaves that are published singly", async (context) => {
    const pipeline = await pipelineInto(
      partitioned('t', ', primary key (id, day)') + partitioned('single', ', primary key (id, day)'),
      `insert into single values (1, 1), (2, 11);
       create publication p for table t, single_a, single_b with (publish_via_partition_root = true)`,
      { context },
    );
    const { source, destination } = pipeline;
    pipeline.start();
    await pipeline.converge();
    await source.query('insert into t values (1, 1); update single set day = 12 where id = 1');
    await pipeline.converge();
    await destination.query(`create function stamp() returns trigger language plpgsql as $$ begin new.note = 'x'; return new; end $$;
      create trigger stamp before insert on t_b for each row execute function stamp(); alter table t_b enable always trigger stamp`);
    await source.query('insert into t values (2, 11)');
    const { failure } = await pipeline.untilTable('t', 'error');
    await destination.query(failure.hint.split('\n\n')[1]);
    await pipeline.converge();
    await eventually(async () => expect(await destination.value('select count(*)::int from single_b')).toBe(2));
  });
});
