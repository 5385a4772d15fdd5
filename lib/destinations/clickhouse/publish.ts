// ClickHouse has no transaction over several tables, and a half-written batch cannot simply be replayed: the replay
// would take unchanged values from rows that have moved already. So no table is touched before the commit. The commit
// stores a plan for each table together with the checkpoint, and the plans are carried out afterwards. Every step may be
// repeated, so after a crash the next opening just carries them out again.
import { CopyNeeded } from '@/lib/engine/contract/destination';
import { parseLsn } from '@/lib/model/lsn';
import { discardTables, dropTables, readOccupants, type Occupant } from './catalog';
import { notOurs, type Claim } from './claims';
import type { Connection } from './connection';
import type { Context } from './context';
import { storedFields, VERSION, type Layout } from './layout';
import { namesOf, versionsName, viewName } from './names';
import { rowsHeader } from './row-encoder';
import type { Entry } from './state-table';
import { alterTable, columnChanges, fieldNames, viewDefinition } from './table-sql';

/** What a commit does to one table. Stored as JSON, with its rows beside it. */
export interface Plan {
  position: string;
  /** The table to add the rows to: the one in place, or a new one that is to replace it. */
  base: Claim & { name: string };
  layout: Layout;
  /** What the table was before, unless this is a new copy. */
  previous: Layout | null;
  /** A table with the rows that did not fit in memory. */
  spill: string | null;
  /** The UUIDs of tables in the way that the user agreed to replace. */
  replaceable: string[];
  /** How many openings have failed to carry it out, for a reason that may pass. */
  failedOpenings?: number;
}

export const PLAN_KEY = 'plan/';
export const CLAIM_KEY = 'table/';

export function planEntry(plan: Plan, rows: Buffer): Entry {
  return { key: PLAN_KEY + plan.layout.oid.toString(), value: plan, data: rows };
}

export function onlyAddsRows({ base, layout }: Plan): boolean {
  return base.name === versionsName(layout.table) && JSON.stringify(base.layout) === JSON.stringify(layout);
}

async function addRows(connection: Connection, name: string, plan: Plan, rows: Buffer): Promise<void> {
  if (plan.spill !== null) {
    const fields = fieldNames(storedFields(plan.layout).filter((field) => field !== VERSION));
    const upperHalf = (parseLsn(plan.position) << 64n).toString();
    await connection.run(
      `insert into ${connection.table(name)} (${fields}, ${VERSION.name})
       select ${fields}, ${VERSION.name} + toUInt128('${upperHalf}') from ${connection.table(plan.spill)}`,
      'long',
    );
  }
  if (rows.length > 0) await connection.insert(name, 'RowBinaryWithNamesAndTypes', [rowsHeader(plan.layout), rows]);
}

async function redefine({ connection, pipelineId }: Context, plan: Plan, rows: Buffer): Promise<void> {
  const { base, layout, previous, replaceable } = plan;
  const [view, target] = [viewName(layout.table), versionsName(layout.table)];
  const formerNames = previous && viewName(previous.table) !== view ? namesOf(previous.table) : [];
  const occupants = await readOccupants(connection, [base.name, view, target, ...formerNames]);
  const isOurs = (occupant: Occupant | undefined): boolean => occupant?.madeBy === pipelineId;

  // By its UUID, as an earlier try may have moved it.
  const table = [...occupants.values()].find(({ uuid }) => uuid === base.uuid);
  if (!table) throw new CopyNeeded('It is gone from the destination.');
  const [oldView, oldTable] = [occupants.get(view), occupants.get(target)];
  for (const occupant of [oldView, oldTable]) {
    if (occupant && !isOurs(occupant) && !replaceable.includes(occupant.uuid)) throw notOurs(occupant.name);
  }

  const { add, rename, drop } = columnChanges(base.layout, layout);
  await alterTable(connection, table.name, add, rename);
  await addRows(connection, table.name, plan, rows);
  if (table.name !== target) {
    const [from, to] = [connection.table(table.name), connection.table(target)];
    await connection.run(oldTable ? `exchange tables ${from} and ${to}` : `rename table ${from} to ${to}`);
  }
  if (oldView && oldView.engine !== 'View') await dropTables(connection, [view]);
  await connection.run(`create or replace view ${viewDefinition(connection, layout, pipelineId)}`);
  await alterTable(connection, target, drop);
  await dropTables(
    connection,
    formerNames.filter((name) => isOurs(occupants.get(name))),
  );
}

/** Drops the scratch tables of a plan that is no longer stored. */
async function cleanUp({ connection }: Context, { base, previous, spill }: Plan): Promise<void> {
  const isInPlace = previous !== null && base.name === versionsName(previous.table);
  await discardTables(connection, [...(isInPlace ? [] : [base.name]), ...(spill === null ? [] : [spill])]);
}

/** Carries out a committed plan, and removes it. */
export async function publish(context: Context, plan: Plan, rows: Buffer): Promise<void> {
  const { connection, claims, state } = context;
  const { base, layout, previous } = plan;
  const before = claims.of((previous ?? layout).table);
  if (before) for (const preserve of context.beforeChange) await preserve(before);
  const done = { key: planEntry(plan, rows).key, value: undefined };

  if (onlyAddsRows(plan)) {
    await addRows(connection, base.name, plan, rows);
    if (plan.spill === null) state.writeWithNext(done);
    else await state.write([done]);
  } else {
    const oldName = viewName((previous ?? layout).table);
    claims.changing.add(oldName);
    try {
      await redefine(context, plan, rows);
      const claim = { layout, uuid: base.uuid };
      await state.write([
        done,
        { key: CLAIM_KEY + oldName, value: undefined },
        { key: CLAIM_KEY + viewName(layout.table), value: claim },
      ]);
      if (previous) claims.remove(previous.table);
      claims.set(claim);
    } finally {
      claims.changing.delete(oldName);
    }
  }
  await cleanUp(context, plan);
}
