import type pg from 'pg';
import { CopyNeeded } from '@/lib/engine/contract/errors';
import type { TableName } from '@/lib/model/tables/table-name';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { misfit } from './alter-columns';
import { declareColumns, plainlyFits, readFitTest, readStoredColumns, type StoredColumns } from './column-types';
import { allInTransaction, alteredMeanwhile, asError, columnIsGone, hintOf } from './errors';
import type { ClaimedTable } from './ownership';
import { fenced } from './progress';
import { readCascades, type Suspect } from './side-effects';
import { findRefusals, findSilenced, readUserRules, type UserRule } from './user-rules';
import type { WriterContext } from './writer-context';

/** A destination table that has the shape's columns, with all that users have added to it and that bears on writing. */
export interface TargetTable extends TableName {
  oid: number;
  columns: StoredColumns;
  rules: UserRule[];
  /** Only where something fires that could write to other tables. */
  suspect: Suspect | undefined;
  /** Of its columns, triggers and rules when this was read. */
  fingerprint: string;
}

const fingerprintOf = (oid: string): string => `md5(concat(
  array(select concat(oid, tgenabled) from pg_trigger where tgrelid = ${oid} order by oid),
  array(select concat(oid, ev_enabled) from pg_rewrite where ev_class = ${oid} order by oid),
  array(select concat_ws(' ', attname, atttypid, atttypmod, attidentity, attgenerated) from pg_attribute
        where attrelid = ${oid} and attnum > 0 order by attnum)))`;

export async function readFingerprint(client: pg.Client, oid: number): Promise<string> {
  const query = { name: 'read_fingerprint', text: `select ${fingerprintOf('$1::oid')} as fingerprint`, values: [oid] };
  return (await client.query<{ fingerprint: string }>(query)).rows[0]?.fingerprint ?? '';
}

/**
 * Fails the transaction, with TryAgain, if one of the tables is no longer as it was read. Call after writing them:
 * only then do the transaction's locks keep anyone from adding a trigger.
 */
export function assertUnchanged(client: pg.Client, tables: TargetTable[]): Promise<void> {
  if (tables.length === 0) return Promise.resolve();
  const unchanged = `select where not exists (
    select from unnest($1::oid[], $2::text[]) known (relation, fingerprint) where ${fingerprintOf('relation')} <> fingerprint)`;
  const values = [tables.map(({ oid }) => oid), tables.map(({ fingerprint }) => fingerprint)];
  return fenced(client, { name: 'assert_unchanged', text: unchanged, values }, alteredMeanwhile);
}

/** Throws unless each of the shape's columns is there, and can hold its values. */
export async function assertColumnsFit(
  client: pg.Client,
  table: ClaimedTable,
  shape: TableShape,
  columns: StoredColumns,
): Promise<void> {
  const doubtful = shape.columns.flatMap((column) => {
    const stored = columns.get(column.name);
    if (!stored) throw columnIsGone(column.name);
    return plainlyFits(column, stored) ? [] : [{ column, stored }];
  });
  if (doubtful.length === 0) return;
  const fits = await readFitTest(client, [...columns.values()]);
  const unfit = doubtful.find(({ column, stored }) => !fits(column, stored));
  if (!unfit) return;
  const { stored } = unfit;
  if (table.claimed.made.includes(stored.name) && !stored.isGenerated)
    throw new CopyNeeded(`Its column "${stored.name}" has a type at the destination that cannot hold its values.`);
  const [column] = await declareColumns(client, [unfit.column]);
  if (column) throw asError(misfit(table, { column, stored }));
}

/** Throws where a trigger or a rule could change what is written, and notes those that will not fire. */
export async function readAllowedRules(
  client: pg.Client,
  { replicaMode, note }: WriterContext,
  table: TableName & { oid: number },
  shape: TableShape,
): Promise<UserRule[]> {
  const rules = await readUserRules(client, [table.oid], replicaMode);
  const [refusal] = findRefusals(table, rules, replicaMode);
  if (refusal) throw asError(refusal);
  for (const silenced of findSilenced(table, rules, replicaMode))
    note({ table: shape, code: silenced.code, text: silenced.message, hint: hintOf(silenced) });
  return rules;
}

export async function readTargetTable(
  client: pg.Client,
  context: WriterContext,
  table: TableName & { oid: number },
  shape: TableShape,
): Promise<TargetTable> {
  const { schema, name, oid } = table;
  // The fingerprint comes first, so that a change between these readings makes it stale rather than hiding behind it.
  const [fingerprint, columns, rules] = await allInTransaction([
    readFingerprint(client, oid),
    readStoredColumns(client, oid),
    readAllowedRules(client, context, table, shape),
  ] as const);
  const firing = (kind: UserRule['kind']): UserRule[] => rules.filter((rule) => rule.fires && rule.kind === kind);
  const triggers = firing('trigger');
  const cascades = firing('foreign key').length > 0 ? await readCascades(client, oid) : [];
  const suspect = { sourceOid: shape.oid, target: table, triggers, cascades, mode: context.replicaMode };
  const isSuspect = triggers.length > 0 || cascades.length > 0;
  return { schema, name, oid, columns, rules, suspect: isSuspect ? suspect : undefined, fingerprint };
}

/** The names of the columns that users added and fill themselves. A row that is inserted again has to bring them along. */
export function usersColumns({ columns }: TargetTable, shape: TableShape): string[] {
  const published = new Set(shape.columns.map(({ name }) => name));
  return [...columns.values()]
    .filter(({ name, isGenerated }) => !published.has(name) && !isGenerated)
    .map(({ name }) => name);
}
