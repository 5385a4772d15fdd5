import { randomBytes } from 'node:crypto';
import pg from 'pg';
import type { Assignment } from '@/lib/engine/contract/assignment';
import type { CopyText } from '@/lib/engine/contract/destination';
import { isSameTable, type TableName } from '@/lib/model/table-name';
import { isKeyPerPartition, keyColumns, type TableShape } from '@/lib/model/table-shape';
import { closeConnection, cutConnection } from '@/lib/postgres/connection';
import { quoteName, quoteNames, quoteTable } from '@/lib/postgres/identifiers';
import { SQLSTATE } from '@/lib/postgres/sqlstate';
import { keysAreShared } from '../shared-keys';
import { ensureSchema, LOCK_FOR_DDL } from './bookkeeping-schema';
import { declareColumns, readStoredColumns } from './column-types';
import { copyFormatOf } from './copy-format';
import { copyIn } from './copy-in';
import { allInTransaction } from './errors';
import { assertNamesFit, destinationName, MAX_NAME_BYTES, stagingPrefix } from './names';
import { assertMayWrite, claimTable, readOccupant, type Occupant } from './ownership';
import { copyInto } from './row-statements';

export interface WriterContext {
  assignment: Assignment;
  schemaPrefix: string;
  connect: () => Promise<pg.Client>;
}

const KEY_PREFIX = 'tailrace_key_';

/** Postgres's own name for it could collide with that of another table being loaded, once both are cut to length. */
function addKey(table: TableName, shape: TableShape): string {
  const names = quoteNames(keyColumns(shape).map(({ name }) => name));
  return `alter table ${quoteTable(table)} add constraint ${KEY_PREFIX}${randomBytes(6).toString('hex')} primary key (${names})`;
}

function breaksOurKey(error: unknown): boolean {
  const isDuplicate = error instanceof pg.DatabaseError && error.code === SQLSTATE.uniqueViolation;
  return isDuplicate && Boolean(error.constraint?.startsWith(KEY_PREFIX));
}

async function copyInParallel(context: WriterContext, sql: string, parts: CopyText[]): Promise<void> {
  const clients: pg.Client[] = [];
  try {
    while (clients.length < parts.length) clients.push(await context.connect());
    await Promise.all(parts.map((rows, index) => copyIn(clients[index] as pg.Client, sql, rows)));
    for (const client of clients) closeConnection(client);
  } catch (error) {
    for (const client of clients) cutConnection(client);
    throw error;
  }
}

async function becomeTarget(
  client: pg.Client,
  staging: TableName,
  target: TableName,
  shape: TableShape,
): Promise<void> {
  const steps = shape.key.length > 0 ? [addKey(staging, shape)] : [];
  // The name of its array type is cut to length as well, and only a committed one is seen and avoided.
  if (Buffer.byteLength(target.name) >= MAX_NAME_BYTES - 1) steps.push(LOCK_FOR_DDL);
  steps.push(`alter table ${quoteTable(staging)} rename to ${quoteName(target.name)}`);
  await client.query(steps.join('; '));
}

/** Gives the emptied target the staging table's columns, sparing those that users added to a table of ours. */
async function matchColumns(
  client: pg.Client,
  staging: TableName,
  target: TableName,
  occupant: Occupant,
): Promise<void> {
  const wanted = await readStoredColumns(client, staging);
  const present = await readStoredColumns(client, target);
  const isOurs = (name: string): boolean => !occupant.isClaimedTable || occupant.claimedColumns.includes(name);
  const actions = [...present.keys()]
    .filter((name) => !wanted.has(name) && isOurs(name))
    .map((name) => `drop column ${quoteName(name)}`);
  for (const { name, sql } of wanted.values()) {
    const old = present.get(name);
    if (!old) actions.push(`add column ${quoteName(name)} ${sql}`);
    else if (old.sql !== sql) actions.push(`alter column ${quoteName(name)} type ${sql} using null`);
  }
  if (actions.length > 0) await client.query(`alter table ${quoteTable(target)} ${actions.join(', ')}`);
}

/** Drops a primary key that is not the shape's, and says whether the right one has yet to be added. */
async function dropOtherKey(client: pg.Client, target: TableName, shape: TableShape): Promise<boolean> {
  const { rows } = await client.query<{ name: string; columns: string[] }>(
    `select conname as name, array(select attname::text from pg_attribute where attrelid = conrelid and attnum = any (conkey)) as columns
     from pg_constraint where conrelid = $1::text::regclass and contype = 'p'`,
    [quoteTable(target)],
  );
  const wanted = keyColumns(shape).map(({ name }) => name);
  const [present] = rows;
  if (present?.columns.length === wanted.length && wanted.every((name) => present.columns.includes(name))) return false;
  if (present) {
    const alter = `alter table ${quoteTable(target)}`;
    const nullable = present.columns.map((name) => `${alter} alter column ${quoteName(name)} drop not null`);
    await client.query([`${alter} drop constraint ${quoteName(present.name)}`, ...nullable].join('; '));
  }
  return wanted.length > 0;
}

/** By DELETE and INSERT: a rename would strand users' views, and TRUNCATE shows an open reader no rows. */
async function replaceTarget(
  client: pg.Client,
  staging: TableName,
  target: TableName,
  shape: TableShape,
  occupant: Occupant,
): Promise<void> {
  await client.query(`delete from ${quoteTable(target)}`);
  await matchColumns(client, staging, target, occupant);
  const lacksKey = await dropOtherKey(client, target, shape);
  const names = quoteNames(shape.columns.map(({ name }) => name));
  await client.query(
    `insert into ${quoteTable(target)} ${names && `(${names})`} overriding system value select ${names} from ${quoteTable(staging)};
     drop table ${quoteTable(staging)}`,
  );
  if (lacksKey) await client.query(addKey(target, shape));
}

/**
 * Copies into a staging table, which then becomes the target or replaces its rows. Starts outside a transaction, and
 * calls `begin` for the one that it leaves open. Staging is in the target's schema to get that schema's default grants.
 */
export async function loadTable(
  client: pg.Client,
  context: WriterContext,
  shape: TableShape,
  parts: CopyText[],
  begin: () => Promise<unknown>,
): Promise<void> {
  const { pipelineId, replaceableTables } = context.assignment;
  const target = destinationName(context.schemaPrefix, shape);
  const staging = { schema: target.schema, name: stagingPrefix(pipelineId) + shape.oid.toString() };
  const replaceable = replaceableTables.some((table) => isSameTable(table, shape));
  const permittedOccupant = async (): Promise<Occupant> => {
    const occupant = await readOccupant(client, target);
    assertMayWrite(target, occupant, pipelineId, replaceable);
    return occupant;
  };

  await assertNamesFit(client, target, shape);
  await Promise.all([permittedOccupant(), ensureSchema(client, target.schema)]);
  const columns = (await declareColumns(client, shape.columns)).map(({ name, sql }) => `${quoteName(name)} ${sql}`);
  const create = `drop table if exists ${quoteTable(staging)}; create table ${quoteTable(staging)} (${columns.join(', ')})`;
  const copy = (...options: string[]): string =>
    `${copyInto(staging, shape)} (${[`format ${copyFormatOf(shape)}`, ...options].join(', ')})`;
  if (parts.length > 1) {
    await client.query(create);
    await copyInParallel(context, copy(), parts);
    await begin();
  } else {
    await begin();
    await allInTransaction([client.query(create), ...parts.map((rows) => copyIn(client, copy('freeze'), rows))]);
  }

  // Asked again, since a long copy leaves time for the name to be taken.
  const occupant = await permittedOccupant();
  const claim = (): Promise<void> => claimTable(client, pipelineId, target, shape);
  try {
    if (occupant.kind === null) await allInTransaction([becomeTarget(client, staging, target, shape), claim()]);
    else await replaceTarget(client, staging, target, shape, occupant).then(claim);
  } catch (error) {
    throw isKeyPerPartition(shape) && breaksOurKey(error) ? keysAreShared(shape) : error;
  }
}
