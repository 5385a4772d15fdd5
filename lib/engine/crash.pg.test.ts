import { describe, expect, test } from 'vitest';
import { eventually } from '@/lib/testing/eventually';
import { BANK, BOOKS_BALANCE, keepWriting } from '@/lib/testing/steady-writes';
import { newPipeline, TestPipeline, TINY_PIECES } from '@/lib/testing/test-pipeline';
import { isThorough } from '@/lib/testing/thorough';
import { FAILPOINTS } from './contract/failpoint';

const SOURCE = `${BANK}
  create table parts (id int primary key) partition by range (id);
  create table parts0 partition of parts for values from (0) to (10); create table parts1 partition of parts for values from (10) to (20);
  insert into parts values (1), (11);`;

/** What leads a Live pipeline to each failpoint. The others are passed on the first start. */
const PROVOCATIONS = {
  'range-written': (pipeline) => pipeline.repairTable('accounts'),
  'range-committed': (pipeline) => pipeline.repairTable('accounts'),
  'batch-written': () => undefined,
  'batch-committed': () => undefined,
  'batch-part-written': ({ source }) => source.query('insert into ledger select 1, 0 from generate_series(1, 120000)'),
  'slot-copied': (pipeline) => pipeline.pause('ledger'),
  'detach-stored': (pipeline) => pipeline.pause('ledger'),
  'partitions-replaced': ({ source }) => source.query('truncate parts1; insert into parts values (12)'),
};

const IN_PIECES = /^(staging|pieces|range|load)-/;
/** The conformance suite kills a copy or a repair into Postgres at each of these too, and under writes. */
const IN_CONFORMANCE = /^(staging-(sealed|published)|pieces-|range-|load-replayed)/;
const TRIED = FAILPOINTS.filter((failpoint) => isThorough || !IN_CONFORMANCE.test(failpoint));

const untilDead = (pipeline: TestPipeline) => eventually(() => expect(pipeline.isRunning).toBe(false));
const untilLive = (pipeline: TestPipeline) =>
  Promise.all(['accounts', 'ledger', 'parts'].map((name) => pipeline.untilTable(name, 'live')));

describe.concurrent('under load, nothing is lost or doubled', () => {
  test.for(TRIED)('by a kill at %s', async (failpoint, context) => {
    const pacing = IN_PIECES.test(failpoint) ? { ...TINY_PIECES, pieceBytes: 50_000, rangeRows: 700 } : undefined;
    const pipeline = await newPipeline(SOURCE, { context, pacing });
    const stopWriting = keepWriting(pipeline.source);
    const provoke = PROVOCATIONS[failpoint];
    pipeline.start(provoke ? {} : { dieAt: failpoint });
    if (provoke) {
      await untilLive(pipeline);
      await pipeline.converge({ except: ['accounts', 'ledger'] });
      await pipeline.dieAt(failpoint);
      await provoke(pipeline);
    }
    await untilDead(pipeline);
    if (failpoint.startsWith('batch')) expect(await pipeline.destination.value(BOOKS_BALANCE)).toBe(true);

    await pipeline.pause();
    pipeline.start();
    await untilLive(pipeline);
    await stopWriting();
    await pipeline.converge();
    await eventually(async () => expect(await pipeline.slots()).toHaveLength(1));
    if (provoke) expect(pipeline.copiesOf('ledger')).toBe(1);
  });

  test('when a frozen process wakes after another has taken over', async (context) => {
    const first = await newPipeline(SOURCE, { context });
    const stopWriting = keepWriting(first.source);
    first.start();
    await untilLive(first);
    first.signal('SIGSTOP');

    const second = new TestPipeline(first.source, first.destination, { assignment: first.assignment });
    context.onTestFinished(() => second.kill());
    second.start();
    await untilLive(second);
    first.signal('SIGCONT');
    await eventually(() => expect(first.report.failure?.code).toBe('taken_over'));
    await stopWriting();
    await second.converge();
    expect(second.report.incidentCount).toBe(0);
  });
});
