// ClickHouse has no transaction over several tables, and a half-written batch cannot simply be replayed: the replay
// would take unchanged values from rows that have moved already. So no table is touched before the commit. The commit
// stores a plan for each table together with the checkpoint, and the plans are carried out afterwards. Every step may be
// repeated, so after a crash the next opening just carries them out again.
import { CopyNeeded } from '@/lib/engine/contract/errors';
import { parseLsn } from '@/lib/model/lsn';
import { checkTable, discardTables, dropTables, type Column, type Definition, type Occupant } from './catalog';
import { notOurs, type NamedClaim } from './claims';
import type { Connection } from './connection';
import type { Context } from './context';
import { viewName } from './definition';
import { identityFields, storedFields, type Layout } from './layout';
import { earlierNames } from './match-columns';
import { moveRows } from './move-rows';
import { namesOf, versionsName } from './names';
import { hasFields, viewFields } from './predecessor';
import { rowsHeader } from './row-encoder';
import type { Entry } from './state-table';
import { alterTable, columnChanges, ownedBy, viewDefinition } from './table-sql';

/** What a commit does to one table. Stored as JSON, with its rows beside it. */
export interface Plan {
  /** For its rows' versions. */
  position: string;
  /** The table to add the rows to: the one in place, or a new one that is to replace it. */
  base: NamedClaim;
  layout: Layout;
  /** What the same source table was before, unless this is its first copy. */
  previous: Layout | null;
  /** A table with the rows that did not fit in memory. */
  spill: string | null;
  /** The UUIDs of tables in the way that the user agreed to replace. */
  replaceable: string[];
  /** The base is a staging table, which keeps its name and has no view. */
  isStaging?: boolean;
  /** How many openings have failed to carry it out, for a reason that may pass. */
  failedOpenings?: number;
}

export const PLAN_KEY = 'plan/';
export const CLAIM_KEY = 'table/';

export function planEntry(plan: Plan, rows: Buffer): Entry {
  return { key: PLAN_KEY + plan.layout.oid.toString(), value: plan, data: rows };
}

export function onlyAddsRows({ base, layout, isStaging }: Plan): boolean {
  return (
    (isStaging ?? base.name === versionsName(layout.table)) && JSON.stringify(base.layout) === JSON.stringify(layout)
  );
}

async function addRows(connection: Connection, name: string, plan: Plan, rows: Buffer): Promise<void> {
  const { base, layout, spill } = plan;
  if (spill !== null) {
    // A version is a whole row, so it would otherwise reset what users keep in columns of their own.
    const leaving = storedFields(base.layout).map((field) => field.name);
    const columns = (await checkTable(connection, name, base.uuid, layout)).columns.filter(
      (one) => !leaving.includes(one),
    );
    const key = layout.key.length > 0 ? identityFields(layout) : [];
    await moveRows(connection, {
      from: connection.table(spill),
      to: name,
      layout,
      versionOffset: parseLsn(plan.position) << 64n,
      userValues: { table: name, columns, matchBy: key.map((field) => [field.name, field.name]), matchIs: 'key' },
    });
  }
  if (rows.length > 0) await connection.insert(name, 'RowBinaryWithNamesAndTypes', [rowsHeader(layout), rows]);
}

/** `old` is the view that the table has had, under this name or its former one. It is left alone where it will do. */
async function defineView(
  { connection, pipelineId }: Context,
  { layout, previous }: Plan,
  users: Column[],
  old?: Definition,
): Promise<void> {
  const fields = viewFields(layout, users, old);
  if (old?.name === viewName(layout.table) && hasFields(old, fields)) {
    if (old.madeBy !== pipelineId)
      await alterTable(connection, old.name, [`modify ${ownedBy(pipelineId, old.comment)}`]);
    return;
  }
  const earlier = previous && earlierNames(previous, layout);
  const comments = old && {
    view: old.comment,
    ofColumn: (name: string) =>
      old.columns.find(
        (one) => one.name === (earlier && !users.some((column) => column.name === name) ? earlier.get(name) : name),
      )?.comment ?? '',
  };
  await connection.run(`create or replace view ${viewDefinition(connection, layout, pipelineId, fields, comments)}`);
}

/** `formerNames` are those that the table had before a rename. */
async function redefine(context: Context, plan: Plan, rows: Buffer, formerNames: string[]): Promise<void> {
  const { connection, claims, pipelineId } = context;
  const { base, layout, replaceable } = plan;
  const [view, target] = [viewName(layout.table), versionsName(layout.table)];
  const occupants = await claims.readDefinitions([base.name, view, target, ...formerNames]);
  const isOurs = (occupant: Occupant | undefined): boolean => occupant?.madeBy === pipelineId;

  // By its UUID, as an earlier try may have moved it.
  const table = [...occupants.values()].find(({ uuid }) => uuid === base.uuid);
  if (!table) throw new CopyNeeded('It is gone from the destination.');
  const [oldView, oldTable] = [occupants.get(view), occupants.get(target)];
  for (const occupant of [oldView, oldTable]) {
    if (occupant && !isOurs(occupant) && !replaceable.includes(occupant.uuid)) throw notOurs(occupant.name);
  }
  // An earlier release may have committed a plan that replaces a user's table with the view.
  if (oldView && oldView.engine !== 'View') throw notOurs(view);

  const { add, rename, drop } = columnChanges(base.layout, layout);
  await alterTable(connection, table.name, add, rename);
  await addRows(connection, table.name, plan, rows);
  if (table.name !== target) {
    const [from, to] = [connection.table(table.name), connection.table(target)];
    await connection.run(oldTable ? `exchange tables ${from} and ${to}` : `rename table ${from} to ${to}`);
  }
  const former = formerNames.flatMap((name) => occupants.get(name) ?? []).filter(isOurs);
  const fed = [base.layout, layout].flatMap(storedFields).map((field) => field.name);
  const users = table.columns.filter((column) => !fed.includes(column.name));
  await defineView(context, plan, users, oldView ?? former.find(({ engine }) => engine === 'View'));
  await alterTable(connection, target, drop);
  await dropTables(
    connection,
    former.map(({ name }) => name),
  );
}

/** Drops the scratch tables of a plan that is no longer stored. */
async function cleanUp({ connection }: Context, { base, previous, spill, isStaging }: Plan): Promise<void> {
  const isInPlace = isStaging ?? (previous !== null && base.name === versionsName(previous.table));
  await discardTables(connection, [...(isInPlace ? [] : [base.name]), ...(spill === null ? [] : [spill])]);
}

/** Carries out a committed plan, and removes it. */
export async function publish(context: Context, plan: Plan, rows: Buffer): Promise<void> {
  const { connection, claims, state } = context;
  const { base, layout, previous } = plan;
  const changed = plan.isStaging ? base.name : versionsName((previous ?? layout).table);
  for (const preserve of context.beforeChange) await preserve(changed);
  const done = { key: planEntry(plan, rows).key, value: undefined };

  if (onlyAddsRows(plan)) {
    await addRows(connection, base.name, plan, rows);
    if (plan.spill === null) state.writeWithNext(done);
    else await state.write([done]);
  } else if (plan.isStaging) {
    const { add, rename, drop } = columnChanges(base.layout, layout);
    await alterTable(connection, base.name, add, rename);
    await addRows(connection, base.name, plan, rows);
    await alterTable(connection, base.name, drop);
    await state.write([done]);
  } else {
    const before = claims.of((previous ?? layout).table);
    const oldName = viewName((previous ?? layout).table);
    claims.changing.add(oldName);
    try {
      // Another of the source's tables may have taken the former name in the meantime.
      const left =
        previous && oldName !== viewName(layout.table) && before?.layout.oid === layout.oid ? previous.table : null;
      await redefine(context, plan, rows, left ? namesOf(left) : []);
      const claim = { layout, uuid: base.uuid };
      await state.write([
        done,
        ...(left ? [{ key: CLAIM_KEY + oldName, value: undefined }] : []),
        { key: CLAIM_KEY + viewName(layout.table), value: claim },
      ]);
      if (left) claims.remove(left);
      claims.set(claim);
    } finally {
      claims.changing.delete(oldName);
    }
  }
  await cleanUp(context, plan);
}
