import type pg from 'pg';
import { CopyNeeded } from '@/lib/engine/contract/errors';
import { keyColumns, type TableShape } from '@/lib/model/tables/table-shape';
import { misfit } from './alter-columns';
import { declareColumns, plainlyFits, readFitTest, readStoredColumns, type StoredColumns } from './column-types';
import { allInTransaction, asError, columnIsGone, hintOf } from './errors';
import { readFingerprint } from './fingerprint';
import type { ClaimedTable } from './ownership';
import { readCascades, type Suspect } from './side-effects';
import type { StoredTable } from './stored-table';
import { readLookups, type Lookup } from './table-key';
import { findRefusals, findSilenced, readUserRules, type UserRule } from './user-rules';
import { definerOf, DROPPED } from './users-migrations';
import type { WriterContext } from './writer-context';

/** A destination table that has the shape's columns, with all that users have added to it and that bears on writing. */
export interface TargetTable extends StoredTable, Pick<ClaimedTable, 'root'> {
  lookup: Lookup;
  columns: StoredColumns;
  rules: UserRule[];
  /** Only where something fires that could write to other tables. */
  suspect: Suspect | undefined;
  /** Of its columns, triggers and rules when this was read. */
  fingerprint: string;
}

/** Throws unless each of the shape's columns is there, and can hold its values. */
export async function assertColumnsFit(
  client: pg.Client,
  table: ClaimedTable,
  shape: TableShape,
  columns: StoredColumns,
): Promise<void> {
  const doubtful = shape.columns.flatMap((column) => {
    if (column.name === DROPPED) return [];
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
  if (column) throw asError(misfit(definerOf(table), { column, stored }));
}

/** Throws where a trigger or a rule could change what is written, and notes those that will not fire. */
export async function readAllowedRules(
  client: pg.Client,
  { replicaMode, note, assignment }: WriterContext,
  table: ClaimedTable,
  shape: TableShape,
): Promise<UserRule[]> {
  const rules = await readUserRules(client, [table.oid], replicaMode);
  const [refusal] = findRefusals(table, rules, replicaMode);
  if (refusal) throw asError(refusal);
  // Preflight has said so of a user's table, whose triggers are mostly the source's own. A move's all are.
  const isExpected = table.claimed.users || assignment.purpose === 'move';
  for (const silenced of isExpected ? [] : findSilenced(table, rules, replicaMode))
    note({ table: shape, code: silenced.code, text: silenced.message, hint: hintOf(silenced) });
  return rules;
}

export async function readTargetTable(
  client: pg.Client,
  context: WriterContext,
  table: ClaimedTable,
  shape: TableShape,
): Promise<TargetTable> {
  const { schema, name, oid, isPartitioned, root } = table;
  const key = keyColumns(shape).map((column) => column.name);
  // A table that Tailrace made has the key, or else is copied again.
  const mayLackKey = key.length > 0 && (table.claimed.users !== undefined || table.claimed.adopted.length > 0);
  // The fingerprint comes first, so that a change between these readings makes it stale rather than hiding behind it.
  const [fingerprint, columns, rules, lookups] = await allInTransaction([
    readFingerprint(client, oid),
    readStoredColumns(client, oid),
    readAllowedRules(client, context, table, shape),
    mayLackKey ? readLookups(client, [{ oid, key }]) : Promise.resolve(undefined),
  ] as const);
  const firing = (kind: UserRule['kind']): UserRule[] => rules.filter((rule) => rule.fires && rule.kind === kind);
  const triggers = firing('trigger');
  const cascades = firing('foreign key').length > 0 ? await readCascades(client, oid) : [];
  const suspect = { sourceOid: shape.oid, target: table, triggers, cascades, mode: context.replicaMode };
  const isSuspect = triggers.length > 0 || cascades.length > 0;
  const lookup = lookups?.get(oid) ?? 'key';
  return {
    schema,
    name,
    oid,
    isPartitioned,
    root,
    lookup,
    columns,
    rules,
    suspect: isSuspect ? suspect : undefined,
    fingerprint,
  };
}

/** Postgres counts an update that does so as a delete and an insert. A unique key has the partition's columns in it. */
export const mayChangePartition = ({ isPartitioned, lookup }: TargetTable): boolean =>
  isPartitioned && lookup !== 'key';

/** The names of the columns that users added and fill themselves. A row that is inserted again has to bring them along. */
export function usersColumns({ columns }: TargetTable, shape: TableShape): string[] {
  const published = new Set(shape.columns.map(({ name }) => name));
  return [...columns.values()]
    .filter(({ name, isGenerated }) => !published.has(name) && !isGenerated)
    .map(({ name }) => name);
}
