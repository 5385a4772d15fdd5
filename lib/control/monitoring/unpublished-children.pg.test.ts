import { expect, test } from 'vitest';
import { childrenUnpublished } from '@/lib/model/monitoring/advice/unpublished-children';
import { readUnpublishedChildren } from '@/lib/postgres/catalog/unpublished-children';
import { withBriefConnection } from '@/lib/postgres/connection/with-brief-connection';
import { checkPublications } from '@/lib/runner/check-publications';
import { eventually } from '@/lib/testing/eventually';
import { newSourceDatabase, postgresMajor } from '@/lib/testing/shared-servers';
import { newShop, TestInstallation } from '@/lib/testing/test-installation';
import { judgeAll } from './judge-all';

const PARENT = 'create table parent (id int primary key, region text, secret text)';
const FOREIGN = 'create foreign data wrapper nothing; create server elsewhere foreign data wrapper nothing';
const sqlOf = ({ nextStep }) => nextStep.split(/\n\n(.+)/s)[1];

async function findingOf({ settings }) {
  const [found] = await withBriefConnection(settings, 'source', (client) => readUnpublishedChildren(client, ['p']));
  return childrenUnpublished(found);
}

async function sourceWith(...statements) {
  const from = await newSourceDatabase();
  await from.run(...statements);
  return from;
}

test("a later child is a pipeline's finding, and its SQL brings the rows without breaking the application", async () => {
  const installation = await TestInstallation.open();
  const { store } = installation;
  const { from, to } = await newShop();
  const reader = await from.newRole('replication');
  await from.query(`grant select on orders, users to ${reader.settings.user}`);
  await installation.startRunner();
  const { id, sourceId } = await installation.addLivePipeline({ from: reader, to });
  await from.query(`create schema "Old ones"; create table orders_2027 (primary key (id)) inherits (orders);
    create unlogged table "Old ones"."it's $& late" () inherits (orders_2027);
    insert into orders_2027 values (500, 1); insert into "Old ones"."it's $& late" values (501, 1)`);
  await checkPublications(store, sourceId);
  const { findings } = await installation.until(id, {
    findings: [{ code: 'children_unpublished', severity: 'warning' }],
  });
  expect(findings[0].message).toContain("public.orders_2027 and Old ones.it's $& late are not in");

  await from.run(sqlOf(findings[0]), 'update orders set total = 7 where id >= 500');
  await eventually(async () =>
    expect(
      await to.query(`select total from orders_2027 union all select total from "Old ones"."it's $& late"`),
    ).toEqual([{ total: 7 }, { total: 7 }]),
  );
  await checkPublications(store, sourceId);
  expect((await judgeAll(store)).isResolved(findings[0])).toBe(true);
});

test('a child that may have been left out on purpose is a note, and stays out of the warning for a later one', async () => {
  const from = await sourceWith(
    `${PARENT}; create table unwanted () inherits (parent); create table adopted (like parent including all)`,
    'create table parts (id int primary key) partition by range (id)',
    'create publication p for table only parent, parts',
    'create table part partition of parts default',
  );
  const only = (name, severity) => ({ severity, message: expect.stringMatching(`^public.${name} is not`) });
  expect(await findingOf(from)).toMatchObject(only('unwanted', 'info'));
  await from.query('alter table adopted inherit parent');
  expect(await findingOf(from)).toMatchObject(only('adopted', 'warning'));
  await from.run(sqlOf(await findingOf(from)));
  expect(await findingOf(from)).toMatchObject(only('unwanted', 'info'));
  await from.run(sqlOf(await findingOf(from)));
  expect(await findingOf(from)).toBeUndefined();
});

test('a publication of all tables misses unlogged and foreign children', async () => {
  const from = await sourceWith(
    `${PARENT}; ${FOREIGN}; create foreign table remote () inherits (parent) server elsewhere`,
    'create table parts (id int primary key) partition by range (id); create unlogged table part partition of parts default',
    'create publication p for all tables',
  );
  await from.run(sqlOf(await findingOf(from)));
  expect(await findingOf(from)).toMatchObject({
    severity: 'info',
    nextStep: expect.stringMatching(/^Postgres cannot publish a foreign table.*public.remote.*\.$/),
  });
});

test.runIf(postgresMajor() >= 15)('a publication of a schema misses children in other schemas', async () => {
  const from = await sourceWith(
    `${PARENT}; create schema other; create table other.child () inherits (parent); create table near () inherits (parent)`,
    'create publication p for tables in schema public',
  );
  const finding = await findingOf(from);
  expect(finding.message).toMatch(/^other.child is not/);
  await from.run(sqlOf(finding), 'update other.child set id = 1');
  expect(await findingOf(from)).toBeUndefined();
});

test.runIf(postgresMajor() >= 15)(
  "a child gets its parent's column list and row filter, which is never shown",
  async () => {
    const from = await sourceWith(
      `${PARENT}; create publication p for table parent (id, region) where (id <> 424242)`,
      'create table "keyed$$" (primary key (id)) inherits (parent); create table keyless () inherits (parent)',
    );
    const finding = await findingOf(from);
    expect(JSON.stringify(finding)).not.toContain('424242');
    await from.run(sqlOf(finding), 'update parent set region = null');
    expect(
      await from.query(`select attnames::text, rowfilter from pg_publication_tables where tablename = 'keyed$$'`),
    ).toEqual([{ attnames: '{id,region}', rowfilter: '(id <> 424242)' }]);
    // Under a column list, REPLICA IDENTITY FULL would make its updates fail too.
    expect((await findingOf(from)).nextStep).toMatch(/^Give public.keyless a primary key.*\.$/);
  },
);
