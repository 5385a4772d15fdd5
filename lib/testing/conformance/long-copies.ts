import { expect, test, type TestContext } from 'vitest';
import { keepWriting } from '../steady-writes';
import { LARGE_VALUE } from '../test-pipeline';
import { testOfEngine } from './ordinary-run';
import type { TargetKind } from './target';
import { IN_PIECES, liveTargetPipeline, newTargetPipeline, type TargetPipeline } from './target-pipeline';

const DOCS_NAME = { schema: 'public', name: 'docs' };

/** Orders 'a' before 'B', unlike their bytes. Not every build of Postgres has ICU. */
export const WORDS = `do $$ begin create collation words (provider = icu, locale = 'und');
  exception when feature_not_supported then create collation words from "C"; end $$`;

/** About 20 rows to a page, in the order of `id`. Every tenth has a value that an update leaves out of the stream. */
const DOCS = `${WORDS};
  create table docs (part text collate words, id int, hits int, note varchar(400), body text, primary key (part, id));
  insert into docs select (array['a', 'B', 'é'])[n % 3 + 1], n, 0, repeat('x', 350), case when n % 10 = 0 then n || ${LARGE_VALUE} end
  from generate_series(1, 240) n`;

const CHURN = `
  update docs set hits = hits + 1 where id = (select 10 * (random() * 24)::int);
  update docs set id = -id where id = (select 100 + (random() * 140)::int);
  delete from docs where id = (select 101 + 2 * (random() * 200)::int)`;

/** Starts the pipeline, and keeps its copy from reading another piece until the returned function is called. */
async function startAndHold(pipeline: TargetPipeline): Promise<() => Promise<void>> {
  const holder = await pipeline.source.connect();
  await holder.query('begin; lock table docs');
  pipeline.start();
  const waiting = `select from pg_locks join pg_stat_activity using (pid)
                   where not granted and datname = current_database() and application_name like 'tailrace%'`;
  await pipeline.until(async () => expect(await pipeline.source.query(waiting)).not.toEqual([]));
  await pipeline.until(() => expect(pipeline.table('docs')?.copy?.rowsCopied).toBeGreaterThan(0));
  return () => holder.end();
}

/** A copy that starts over makes a new staging table, which ends the process here. */
async function finishWithoutStartingOver(pipeline: TargetPipeline): Promise<void> {
  pipeline.start({ dieAt: 'staging-created' });
  await pipeline.converge();
}

export function testLongCopies(kind: TargetKind): void {
  test('resumes a copy that is killed, cut and stopped under writes, and shows none of it early', async (context) => {
    const pipeline = await newTargetPipeline(kind, context, DOCS, IN_PIECES);
    const visibleRows = () =>
      pipeline.target.read(DOCS_NAME).then(
        ({ rows }) => rows,
        () => [],
      );
    const stopWriting = keepWriting(pipeline.source, CHURN, 30 * (kind.slowness ?? 1));
    context.onTestFinished(stopWriting);
    await pipeline.runUntil('pieces-committed');
    await pipeline.runUntil('pieces-written');

    const release = await startAndHold(pipeline);
    expect(pipeline.table('docs')).toMatchObject({ loadStarts: 1, copy: { method: 'copy', resumes: 'anywhere' } });
    await pipeline.source.query(
      `select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and application_name like 'tailrace%'`,
    );
    await pipeline.until(() =>
      expect(pipeline.report?.incidentCount + pipeline.table('docs')?.incidentCount).toBeGreaterThan(0),
    );
    await pipeline.stop();
    await release();

    await pipeline.runUntil('staging-sealed');
    await pipeline.runUntil('load-replayed');
    expect(await visibleRows()).toEqual([]);
    await pipeline.runUntil('staging-published');
    await stopWriting();
    await finishWithoutStartingOver(pipeline);
  });

  test('follows keys and columns that change between the pieces of a copy', async (context) => {
    const pipeline = await newTargetPipeline(kind, context, `${DOCS}; create schema archive`, IN_PIECES);
    for (const changes of [
      [
        // From a piece that has been read to one that has not, and into the room that this leaves.
        'update docs set id = 1000 where id = 10',
        'delete from docs where id between 11 and 15',
        'vacuum docs',
        'update docs set id = 1001 where id = 230',
        // The row that is read under the key 200 is not the one whose large value the first of these leaves out.
        'update docs set id = 1002 where id = 200',
        `insert into docs values ('é', 200, 0, null, 'another' || ${LARGE_VALUE})`,
        'update docs set id = 0 where id = 120; update docs set id = 120 where id = 150; update docs set id = 150 where id = 0',
        `alter table docs add seen int default 7, alter note type varchar(500)`,
        `update docs set seen = 8, note = repeat('y', 500) where id in (1, 220)`,
      ],
      [
        'alter table docs rename hits to visits',
        `alter table docs add due date; update docs set due = '2024-02-29', visits = 1 where id in (2, 20, 210)`,
        'alter table docs rename to papers; alter table papers set schema archive',
      ],
    ]) {
      await pipeline.runUntil('pieces-committed');
      await pipeline.source.run(...changes);
    }
    await finishWithoutStartingOver(pipeline);
  });

  testOfEngine(kind)("copies a column that is added while the table's slot is being made", async (context) => {
    const pipeline = await liveTargetPipeline(kind, context, DOCS, IN_PIECES);
    // A new slot waits for this transaction, so its snapshot shows a column that the engine has yet to hear of.
    const migration = await pipeline.source.connect();
    await migration.query('begin; select txid_current()');
    await pipeline.restartTable('docs');
    const waiting = `select from pg_stat_activity where datname = current_database() and wait_event = 'transactionid'`;
    await pipeline.until(async () => expect(await pipeline.source.query(waiting)).not.toEqual([]));
    await migration.query('alter table docs add seen int default 7; commit');
    await migration.end();
    await pipeline.converge();
  });

  test('keeps the rows of a copy through a migration that cannot be replayed', async (context) => {
    const pipeline = await newTargetPipeline(kind, context, DOCS, IN_PIECES);
    await pipeline.runUntil('pieces-committed');
    // The row that moves has to be read again for its large value, and by then it has lost a column.
    await pipeline.source.run(
      'update docs set id = 1000 where id = 10',
      `alter table docs drop note, add due date; update docs set due = '2024-02-29' where id in (2, 220)`,
    );
    await finishWithoutStartingOver(pipeline);
  });

  async function restartThrough(rewrite: string, context: TestContext) {
    const pipeline = await liveTargetPipeline(kind, context, DOCS, { ...IN_PIECES, ownColumns: ['mine'] });
    await pipeline.until(() => pipeline.target.deleteRow(DOCS_NAME, 7));
    await pipeline.target.addOwnColumn?.(DOCS_NAME);
    await pipeline.dieAt('pieces-committed');
    await pipeline.restartTable('docs');
    await pipeline.untilDead();
    await pipeline.source.run('delete from docs where id between 1 and 5 or id > 230', rewrite);

    await pipeline.runUntil('range-committed');
    await pipeline.source.query('update docs set hits = 1 where id % 20 = 0; delete from docs where id in (6, 229)');
    expect(await pipeline.column('docs', 'id')).toHaveLength(239);
    await finishWithoutStartingOver(pipeline);
    if (pipeline.target.addOwnColumn)
      expect((await pipeline.column('docs', 'mine')).filter((mine) => mine !== '7')).toEqual([null]);
  }

  test('keeps the old rows readable while a restart goes on through TRUNCATE', (context) =>
    restartThrough(
      `create temp table kept as select * from docs order by id desc; truncate docs; insert into docs table kept`,
      context,
    ));

  testOfEngine(kind)('keeps the old rows readable while a restart goes on through VACUUM FULL', (context) =>
    restartThrough('vacuum full docs', context),
  );

  test('copies a partitioned table with no key one partition at a time', async (context) => {
    const pipeline = await newTargetPipeline(
      kind,
      context,
      `create table events (id int, note text) partition by range (id); alter table events replica identity full;
       ${[0, 1, 2].map((n) => `create table part${n} partition of events for values from (${n}00) to (${n + 1}00); alter table part${n} replica identity full`).join(';')};
       insert into events select n / 2, 'twice' from generate_series(0, 599) n`,
      IN_PIECES,
    );
    for (const id of [1, 2]) {
      await pipeline.runUntil('partitions-replaced');
      await pipeline.source.run(
        `update events set id = (id + 100) % 300 where id % 100 = ${id}`,
        `delete from part0 where ctid = (select min(ctid) from part0); delete from part2 where ctid = (select min(ctid) from part2)`,
        `insert into events values (50, 'twice'), (250, 'twice')`,
      );
    }
    await finishWithoutStartingOver(pipeline);
  });
}
