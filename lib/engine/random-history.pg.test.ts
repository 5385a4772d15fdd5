// Random writes, schema changes and faults, after which both sides have to be equal. For a long run:
//   RANDOM_HISTORY_MINUTES=20 RANDOM_HISTORY_SEED=7 npx vitest run lib/engine/random-history
import { expect, test } from 'vitest';
import { POSTGRES } from '@/lib/testing/conformance/postgres-target';
import { newTargetPipeline } from '@/lib/testing/conformance/target-pipeline';
import { eventually } from '@/lib/testing/eventually';
import { commonFaults, HISTORY_TEST_OPTIONS, LOAD_FAULTS, playRandomHistories } from '@/lib/testing/random-history';
import { CLEAR_VALUE } from '@/lib/testing/random-rules';
import { FAILPOINTS } from './contract/failpoint';

const CUT = `select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and application_name like 'tailrace%'`;
const ACCEPT = `do $$ declare one record; begin
  for one in select conrelid::regclass as name from pg_constraint where conname = 'rejects' loop
    execute format('alter table %s drop constraint rejects', one.name);
  end loop; end $$`;

/** A column, an index, a view and a harmless trigger of a user's own. */
const adorn = (
  name,
) => `set lock_timeout = '1s'; alter table ${name} add mine int default 7; create index on ${name} (mine);
  do $$ begin execute format('create view %I as select id, n, stage from ${name}', 'mine ' || gen_random_uuid()); end $$;
  create or replace function noop() returns trigger language plpgsql as 'begin return null; end';
  create trigger noop after insert or update or delete on ${name} for each row execute function noop();
  alter table ${name} enable always trigger noop`;
const ADORNED = `select count(*)::int from pg_attribute join pg_index on indrelid = attrelid and attnum = indkey[0] where attname = 'mine'`;
const VIEWS = `select count(*)::int from pg_views where starts_with(viewname, 'mine ')`;
const ALL_ROWS = `select schema_to_xml('public', false, false, '')::text`;
/** Little enough for a repair not to give way to a copy. */
const damage = (
  name,
) => `set lock_timeout = '1s'; delete from ${name} where id % 7 = 0; update ${name} set n = -1 where id % 7 = 1;
  insert into ${name} (id) values (-1000) on conflict do nothing`;

/** Makes an index on the source, or drops it where it is there. The last fails at the destination once `body` is hashed. */
const INDEXES = ['(n)', '(id) include (n) where n > 3', '(left(body, 9))', '((1 / (length(body) - 64)))'];
const toggleIndex = (name, pick) => `do $$ begin set local lock_timeout = '1s';
  create index ${name}_${pick % INDEXES.length} on ${name} ${INDEXES[pick % INDEXES.length]};
  exception when duplicate_table then drop index ${name}_${pick % INDEXES.length}; end $$`;
const INVALID_INDEXES = 'select count(*)::int from pg_index where not indisvalid';

const SOURCE_INDEXES = `select array(select relname::text from pg_index join pg_class c on c.oid = indexrelid
  where indrelid = any ($1::oid[]))`;

/** Until each of the source's indexes is built or left out, and no build has left anything behind. */
function untilIndexed(pipeline) {
  return eventually(async () => {
    const { tables, source, target } = pipeline;
    const settled = tables
      .flatMap(({ indexes = [] }) => indexes)
      .filter(({ state }) => !/waiting|building/.test(state));
    const wanted = await source.value(SOURCE_INDEXES, [tables.map(({ oid }) => oid)]);
    expect(settled.map(({ name }) => name).sort()).toEqual(wanted.sort());
    expect(await target.database.value(INVALID_INDEXES)).toBe(0);
  });
}

async function settle(pipeline) {
  await pipeline.dieAt('');
  await pipeline.pause();
  await eventually(() => pipeline.target.database.query(ACCEPT));
  // A new process retries at once, where the old one might be a minute into its back-off.
  if (pipeline.tables.some(({ failure }) => failure?.attempts > 2) || pipeline.report?.failure?.attempts > 2)
    await pipeline.stop();
  await eventually(
    async () => {
      if (!pipeline.isRunning) pipeline.start();
      await pipeline.converge({ timeoutMs: 1000 });
    },
    { timeoutMs: 90_000 },
  );
}

async function setUp(sql, context, options) {
  const pipeline = await newTargetPipeline(POSTGRES, context, sql, { ...options, ownColumns: ['mine'] });
  pipeline.assignment.settings.carryIndexes = true;
  let adorned = 0;
  const faults = {
    ...commonFaults(pipeline),
    cut: (name) => (name < 'm' ? pipeline.source : pipeline.target.database).query(CUT),
    pause: (name) => pipeline.pause(name),
    resume: () => pipeline.pause(),
    reject: (name) =>
      pipeline.target.database
        .query(`set lock_timeout = '1s'; alter table ${name} add constraint rejects check (false) not valid`)
        .catch(() => undefined),
    accept: () => pipeline.target.database.query(ACCEPT).catch(() => undefined),
    adorn: (name) =>
      pipeline.target.database.query(adorn(name)).then(
        () => adorned++,
        () => undefined,
      ),
    async damage(name, _, pick) {
      // Only once it is settled is the destination's table of that name sure to be the one that is put right.
      await settle(pipeline);
      await pipeline.target.database.query(damage(name)).catch(() => undefined);
      await faults[['restart', 'repair', 'partRepair'][pick % 3]](name, _, pick >> 2);
    },
    async index(name, _, pick) {
      await pipeline.source.query(toggleIndex(name, pick)).catch(() => undefined);
      // Indexes are built only in a calm spell. Left to itself, a history has none.
      if (pick % 3 === 0) await settle(pipeline).then(() => untilIndexed(pipeline));
    },
    settle: () => settle(pipeline),
  };
  async function check() {
    await settle(pipeline);
    await eventually(async () => expect(await pipeline.slots()).toHaveLength(1));
    await untilIndexed(pipeline);
    expect(
      pipeline.events.filter(({ code }) => ['internal_error', 'upkeep_failed', 'destination_trigger'].includes(code)),
    ).toEqual([]);
    expect(await pipeline.target.database.value(ADORNED)).toBe(adorned);
    expect(await pipeline.target.database.value(VIEWS)).toBe(adorned);
    if (pipeline.assignment.rules) expect(await pipeline.target.database.value(ALL_ROWS)).not.toContain(CLEAR_VALUE);
  }
  return { pipeline, faults, check };
}

test('a random history leaves both sides equal', HISTORY_TEST_OPTIONS, () =>
  playRandomHistories({
    faults: [
      ...'kill stop start start failpoint cut pause resume reject accept adorn index index damage settle dawdle'.split(
        ' ',
      ),
      ...LOAD_FAULTS,
    ],
    failpoints: FAILPOINTS,
    stepsPerFault: 5,
    setUp,
  }),
);
