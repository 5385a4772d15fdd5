import { isDeepStrictEqual } from 'node:util';
import type pg from 'pg';
import type { DestinationProblem } from '@/lib/engine/contract/destination-admin';
import { SchemaChanged } from '@/lib/engine/contract/errors';
import type { DiagnosedError } from '@/lib/model/failure';
import { tableLabel, type TableName } from '@/lib/model/tables/table-name';
import type { ColumnShape, TableShape } from '@/lib/model/tables/table-shape';
import { quoteLiteral, quoteName, quoteTable } from '@/lib/postgres/identifiers';
import { canHold, type TypeOfColumn } from './can-hold';
import { readFitTest, readStoredColumns } from './column-types';
import { fromText, printed } from './column-values';
import { asError } from './errors';
import { assertNoViewsOn } from './keep-views';
import type { ClaimedTable } from './ownership';
import { planColumns, retypedColumns, type ColumnPlan, type ColumnQuestion, type Pair } from './plan-columns';
import { readingWholeTables } from './planner';
import { rowsOf, type StoredTable } from './stored-table';
import { askedAsStored, assertMayAlter, definerOf } from './users-migrations';

export function misfit(target: TableName, { column, stored }: Pick<Pair, 'column' | 'stored'>): DestinationProblem {
  const alter = `alter table ${quoteTable(target)} alter column ${quoteName(stored.name)}`;
  const subject = `The column "${stored.name}" of the destination's ${tableLabel(target)}`;
  if (stored.isGenerated) {
    return {
      code: 'destination_column_unfit',
      message: `${subject} is generated, so it cannot take the source's values.`,
      fix: 'Leave it out of the publication, or make it an ordinary column at the destination.',
      sql: `${alter} drop expression;`,
    };
  }
  const sourceType = column.isEnum ? 'enum' : column.type.kind === 'other' ? 'own type' : column.sql;
  return {
    code: 'destination_column_unfit',
    message: `${subject} is of the type ${stored.sql}, which cannot hold every value of the source's ${sourceType}.`,
    fix: `${column.isEnum ? "Give it an enum with all of the source's labels, or change" : 'Change'} its type at the destination.`,
    sql: `${alter} type ${column.sql} using ${quoteName(stored.name)}::text::${column.sql};`,
  };
}

export function unfilled(target: TableName, name: string): DestinationProblem {
  return {
    code: 'destination_column_unfit',
    message: `The column "${name}" of the destination's ${tableLabel(target)} needs a value, and the source publishes no such column.`,
    fix: 'Give it a default at the destination, or let it be NULL.',
    sql: `alter table ${quoteTable(target)} alter column ${quoteName(name)} drop not null;`,
  };
}

function inTheWay(target: TableName, name: string): DiagnosedError {
  const spare = quoteName(`own_${name}`);
  return asError({
    code: 'destination_column_exists',
    message: `The source's table now has a column "${name}", and someone has added one of that name to the destination's ${tableLabel(target)}.`,
    fix: 'Rename or drop that column at the destination. The table then goes on by itself.',
    sql: `alter table ${quoteTable(target)} rename column ${quoteName(name)} to ${spare};`,
  });
}

/** SQL for the value that the source's rows from before the column read as, in the type `sql`. */
const olderValue = (column: ColumnShape, sql: string): string =>
  column.missingValue === null ? `null::${sql}` : fromText(column, sql, quoteLiteral(column.missingValue));

const differsFromOlder = ({ column, stored }: Pair, name: string): string =>
  `${printed(quoteName(name))} is distinct from ${printed(olderValue(column, stored.sql))}`;

/** A user's column follows the source's to a type that holds all of its own values too. */
function widened(pair: Pair, previous: ColumnShape[]): Pair {
  const { column, stored, isMisfit } = pair;
  const was = previous.find(({ attnum }) => attnum === column.attnum);
  if (!isMisfit || !was || stored.isGenerated || isDeepStrictEqual(was.type, column.type)) return pair;
  const storedType = {
    type: { kind: 'builtin', sql: stored.sql },
    typeParts: [],
    isEnum: false,
  } satisfies TypeOfColumn;
  // Only a type of the user's, such as a domain, is named with its schema, and a column must not lose that.
  const isWider = column.type.kind === 'builtin' && !stored.sql.includes('.') && canHold(column, storedType);
  return isWider ? { ...pair, isMisfit: false, isRetyped: true } : pair;
}

/**
 * Whether a column that Tailrace has not written is taken for the source's, backfill and all. A user's table must have
 * gained it since the consent, and either with the source's type or in place of one that was written.
 */
function isSameMigration({ users }: ClaimedTable['claimed'], { column, stored }: Pair): boolean {
  if (users?.own?.includes(stored.name) ?? true) return false;
  const isAlike = column.type.kind === 'builtin' ? stored.typeOid === column.typeOid : stored.sql !== 'text';
  return isAlike || users?.remade?.includes(stored.name) === true;
}

function alterationsSql(table: TableName, plan: ColumnPlan): string[] {
  return [
    ...plan.dropped.map((name) => `drop column ${quoteName(name)}`),
    ...plan.pairs
      .filter(({ column, stored }) => column.name !== stored.name)
      .map(({ column, stored }) => `rename column ${quoteName(stored.name)} to ${quoteName(column.name)}`),
    ...retypedColumns(plan).map(({ name, sql }) => `alter column ${quoteName(name)} type ${sql}`),
    ...plan.added.map(({ name, sql }) => `add column ${quoteName(name)} ${sql}`),
  ].map((action) => `alter table ${quoteTable(table)} ${action};`);
}

/** Plans the table's columns for a shape, and throws where that would harm one that is not Tailrace's. */
export async function readColumnPlan(
  client: pg.Client,
  table: ClaimedTable,
  { shape, ...asked }: Pick<ColumnQuestion, 'wanted' | 'previous' | 'isCopy' | 'isRestart'> & { shape: TableShape },
): Promise<ColumnPlan> {
  const [target, { users }] = [definerOf(table), table.claimed];
  const stored = await readStoredColumns(client, table.oid);
  const question = {
    ...askedAsStored(table, shape, asked),
    stored,
    fits: await readFitTest(client, [...stored.values()]),
  };
  const { wanted, previous, claimed } = question;
  let plan = planColumns(question);
  // The user's migrations may have added a column and renamed it, where Tailrace has meanwhile added it under its first name.
  const overtaken = plan.pairs.filter(
    (pair) => users && pair.isMade && plan.spared.some(({ name }) => name === pair.column.name),
  );
  if (overtaken.length > 0 && !question.isCopy)
    throw new SchemaChanged('The destination already has a column that it renamed.');
  if (overtaken.length > 0)
    plan = planColumns({
      ...question,
      previous: previous.filter(({ name }) => !overtaken.some((pair) => pair.stored.name === name)),
    });
  plan.pairs = plan.pairs.map((pair) => widened(pair, previous));
  const blocker = plan.spared.find(({ name }) => wanted.some((column) => column.name === name));
  if (blocker) throw inTheWay(target, blocker.name);
  const abandoned = plan.spared.find(({ name, isRequired }) => isRequired && claimed.adopted.includes(name));
  if (abandoned) throw asError(unfilled(target, abandoned.name));
  for (const pair of plan.pairs) {
    const { name } = pair.stored;
    if (pair.isTakenOver && !isSameMigration(table.claimed, pair)) {
      const isOwn = `num_nonnulls(${quoteName(name)}) = 1 and ${pair.isMisfit ? 'true' : differsFromOlder(pair, name)}`;
      if ((await client.query(`select from ${rowsOf(table)} where ${isOwn} limit 1`)).rowCount !== 0)
        throw inTheWay(target, name);
    }
    if (pair.isMisfit) throw asError(misfit(target, pair));
  }
  if (users) await assertMayAlter(client, target, alterationsSql(target, plan));
  await assertNoViewsOn(client, target, plan.dropped);
  return plan;
}

/**
 * Gives a column that a user added first the value that the source's rows had when it added it, since all that it
 * has stored in it since is still to come. Returns how many rows it wrote, or undefined where that value is NULL and
 * the column is NOT NULL already.
 */
export async function levelColumn(client: pg.Client, table: StoredTable, pair: Pair): Promise<number | undefined> {
  const { column, stored } = pair;
  const notNull = 'select from pg_attribute where attrelid = $1 and attname = $2 and attnotnull';
  if (column.missingValue === null && (await client.query(notNull, [table.oid, column.name])).rowCount === 1)
    return undefined;
  const sql = `update ${rowsOf(table)} set ${quoteName(column.name)} = ${olderValue(column, stored.cast)} where ${differsFromOlder(pair, column.name)}`;
  return (await readingWholeTables(client, () => client.query(sql))).rowCount ?? 0;
}

/** Drops, renames and adds columns. Rows that are there get the value that the source's older rows read as. */
export async function alterColumns(client: pg.Client, target: TableName, plan: ColumnPlan): Promise<void> {
  const renamed = plan.pairs.filter(({ column, stored }) => column.name !== stored.name);
  // By way of spare names, since columns may have traded theirs.
  const spare = ({ column }: Pair): string => `_tailrace_renamed_${column.attnum}`;
  const actions = [
    ...plan.dropped.map((name) => `drop column ${quoteName(name)}`),
    ...renamed.map((pair) => `rename column ${quoteName(pair.stored.name)} to ${spare(pair)}`),
    ...renamed.map((pair) => `rename column ${spare(pair)} to ${quoteName(pair.column.name)}`),
    ...plan.added.flatMap((column) => {
      const { missingValue, sql } = column;
      const filled = missingValue === null ? '' : `default ${olderValue(column, sql)}`;
      const name = quoteName(column.name);
      return [`add column ${name} ${sql} ${filled}`, `alter column ${name} drop default`];
    }),
  ];
  for (const action of actions) await client.query(`alter table ${quoteTable(target)} ${action}`);
}
