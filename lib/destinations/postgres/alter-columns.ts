import type pg from 'pg';
import type { DestinationProblem } from '@/lib/engine/contract/destination-admin';
import type { DiagnosedError } from '@/lib/model/failure';
import { tableLabel, type TableName } from '@/lib/model/tables/table-name';
import { quoteLiteral, quoteName, quoteTable } from '@/lib/postgres/identifiers';
import { readFitTest, readStoredColumns } from './column-types';
import { fromText } from './column-values';
import { asError } from './errors';
import { assertNoViewsOn } from './keep-views';
import { planColumns, type ColumnPlan, type ColumnQuestion, type Pair } from './plan-columns';
import { rowsOf, type StoredTable } from './stored-table';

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

/** Plans the columns of the table that has this OID, and throws where that would harm one that is not Tailrace's. */
export async function readColumnPlan(
  client: pg.Client,
  target: StoredTable,
  { wanted, ...question }: Omit<ColumnQuestion, 'stored' | 'fits'>,
): Promise<ColumnPlan> {
  const stored = await readStoredColumns(client, target.oid);
  const plan = planColumns({ ...question, wanted, stored, fits: await readFitTest(client, [...stored.values()]) });
  const blocker = plan.spared.find(({ name }) => wanted.some((column) => column.name === name));
  if (blocker) throw inTheWay(target, blocker.name);
  const abandoned = plan.spared.find(({ name, isRequired }) => isRequired && question.claimed.adopted.includes(name));
  if (abandoned) throw asError(unfilled(target, abandoned.name));
  for (const pair of plan.pairs) {
    const holdsValues = `select from ${rowsOf(target)} where num_nonnulls(${quoteName(pair.stored.name)}) = 1 limit 1`;
    if (pair.isTakenOver && (await client.query(holdsValues)).rowCount !== 0) throw inTheWay(target, pair.stored.name);
    if (pair.isMisfit) throw asError(misfit(target, pair));
  }
  await assertNoViewsOn(client, target, plan.dropped);
  return plan;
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
      const filled = missingValue === null ? '' : `default ${fromText(column, sql, quoteLiteral(missingValue))}`;
      const name = quoteName(column.name);
      return [`add column ${name} ${sql} ${filled}`, `alter column ${name} drop default`];
    }),
  ];
  for (const action of actions) await client.query(`alter table ${quoteTable(target)} ${action}`);
}
