// Postgres makes a column's indexes and checks again when it changes the column's type. Where one does not fit the new
// type, as `size = 'small'::text` does not fit an enum, the error says which operator is missing but not who needs it.
import pg from 'pg';
import { DiagnosedError } from '@/lib/model/failure';
import { tableLabel, type TableName } from '@/lib/model/tables/table-name';
import { quoteNames } from '@/lib/postgres/identifiers';
import { SQLSTATE } from '@/lib/postgres/sqlstate';
import { hintOf } from './errors';
import { OWN_INDEX_PATTERN } from './upkeep/own-indexes';

interface Suspect {
  label: string;
  hasExpression: boolean;
  /** SQL for its definition. */
  definition: string;
  drop: string;
}

const SUSPECTS_SQL = `
  with dependents as (
    select classid, objid from pg_attribute join pg_depend
      on refclassid = 'pg_class'::regclass and refobjid = attrelid and refobjsubid = attnum
    where attrelid = $1 and attname = any ($2::name[]))
  select 'index ' || x.oid::regclass as label, indexprs is not null or indpred is not null as "hasExpression",
    format('pg_get_indexdef(%s)', x.oid) as definition, format('drop index %s;', x.oid::regclass) as drop
  from pg_index join pg_class x on x.oid = indexrelid
  where indrelid = $1 and relname !~ $3 and ('pg_class'::regclass, x.oid) in (table dependents)
  union all
  select 'check ' || quote_ident(conname), true, format('pg_get_constraintdef(%s)', oid),
    format('alter table %s drop constraint %I;', conrelid::regclass, conname)
  from pg_constraint where conrelid = $1 and contype = 'c' and ('pg_constraint'::regclass, oid) in (table dependents)
  order by 1`;

/** Runs `work`, which retypes these columns. They are looked at first, as a failed transaction answers no query. */
export async function explainingRetype(
  client: pg.Client,
  table: TableName & { oid: number },
  columns: string[],
  work: () => Promise<void>,
): Promise<void> {
  if (columns.length === 0) return work();
  const { rows } = await client.query<Suspect>(SUSPECTS_SQL, [table.oid, columns, OWN_INDEX_PATTERN]);
  await work().catch((error: unknown) => {
    // With a context, the error comes from inside a user's trigger.
    if (!(error instanceof pg.DatabaseError) || error.where) throw error;
    const lacksOperatorClass = error.routine === 'ResolveOpClass';
    const suspects = rows.filter(
      ({ hasExpression }) => lacksOperatorClass || (hasExpression && error.code === SQLSTATE.undefinedFunction),
    );
    if (suspects.length === 0) throw error;
    const code = 'destination_column_unfit';
    const summary = `The destination's ${suspects.map(({ label }) => label).join(' or ')} cannot survive the change of type of ${quoteNames(columns)} in ${tableLabel(table)}.`;
    const fix =
      'Run this at the destination, which shows the definition and drops it. The table then goes on by itself, and you can make it again for the new type.';
    const shown = `select ${suspects.map(({ definition }) => definition).join(', ')};`;
    const hint = hintOf({ code, message: summary, fix, sql: [shown, ...suspects.map(({ drop }) => drop)].join('\n') });
    throw new DiagnosedError({ code, summary, detail: `Postgres said: ${error.message}.`, hint }, { cause: error });
  });
}
