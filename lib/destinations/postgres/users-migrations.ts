// A user's table gets the application's migrations too, before the source's or after them. A column that has been renamed
// there is known by its attnum and written under its new name, and one that has been dropped there is left out, so that
// the source's own migration finds nothing left to do.
import type pg from 'pg';
import { ColumnLeftOut } from '@/lib/engine/contract/errors';
import { tableLabel } from '@/lib/model/tables/table-name';
import type { ColumnShape, TableShape } from '@/lib/model/tables/table-shape';
import type { ClaimedColumns } from './claimed-columns';
import { asError, columnIsGone } from './errors';
import type { ClaimedTable } from './ownership';
import { claimedAfter, type ColumnPlan, type ColumnQuestion } from './plan-columns';
import type { StoredTable } from './stored-table';
import type { WriterContext } from './writer-context';

/** In place of the name of a column that has been dropped. No column can have it. */
export const DROPPED = '';

/** Kept rows and histories are masked and filled by their columns' names, so their tables are copied instead. */
function storedNames({ claimed }: ClaimedTable, { keep, historyOf }: TableShape): Map<string, string | null> {
  return ((keep ?? historyOf) ? undefined : claimed.users?.storedAs) ?? new Map<string, string | null>();
}

const storedName = (names: Map<string, string | null>, name: string): string =>
  names.has(name) ? (names.get(name) ?? DROPPED) : name;

const leftOut = (name: string): ColumnLeftOut =>
  new ColumnLeftOut(
    `Its column "${name}" was dropped at the destination. Drop it on the source too, or restart the table to get it back.`,
  );

/** A column that stands in a dropped one's place looks replicated, so it must not be left out as that one is. */
export function assertNoneRemade({ claimed }: ClaimedTable): void {
  const [name] = claimed.users?.remade ?? [];
  if (name !== undefined) throw columnIsGone(name);
}

/** The shape under the names that its columns have in the table. With `withDropped`, those outside the key may be `DROPPED`. */
export function asStored<Shape extends TableShape>(table: ClaimedTable, shape: Shape, withDropped = false): Shape {
  const names = storedNames(table, shape);
  if (names.size === 0) return shape;
  const columns = shape.columns.map((column) => {
    const name = storedName(names, column.name);
    if (name === DROPPED && shape.key.includes(column.attnum)) throw columnIsGone(column.name);
    if (name === DROPPED && !withDropped) throw leftOut(column.name);
    return { ...column, name };
  });
  if (columns.every(({ name }) => name === DROPPED)) throw columnIsGone(shape.columns[0]?.name ?? '');
  return { ...shape, columns };
}

/** Someone may have renamed or dropped a thing by mistake, and not as part of a migration. */
export function noteDifferences({ note }: WriterContext, table: ClaimedTable, shape: TableShape): void {
  const differences = [
    ...(table.claimedAs ? [`it is called ${tableLabel(table)}`] : []),
    ...[...storedNames(table, shape)].map(([name, stored]) =>
      stored === null ? `"${name}" is dropped, and is left out` : `"${name}" is called "${stored}"`,
    ),
  ];
  if (differences.length === 0) return;
  note({
    table: shape,
    code: 'destination_ahead',
    text: `The destination's table has been altered ahead of the source's, and is written as it is: ${differences.join('; ')}.`,
    hint: 'Nothing needs doing if the same migration is to run on the source. Otherwise rename it back, or restart the table to get a dropped column again.',
  });
}

type Question = Pick<ColumnQuestion, 'wanted' | 'previous' | 'isCopy' | 'isRestart'>;

/**
 * Restates a question in the names that the table's columns have now. A restart brings a dropped column back, and so
 * does any copy that cannot do without it.
 */
export function askedAsStored(
  table: ClaimedTable,
  shape: TableShape,
  question: Question,
): Question & Pick<ColumnQuestion, 'claimed'> {
  const { claimed } = table;
  const { wanted, previous, isCopy, isRestart } = question;
  const names = storedNames(table, shape);
  const now = (name: string): string => storedName(names, name);
  const formerName = ({ attnum, name }: ColumnShape): string | undefined =>
    previous.length === 0 ? name : previous.find((column) => column.attnum === attnum)?.name;
  const isDropped = (column: ColumnShape): boolean => names.get(formerName(column) ?? DROPPED) === null;
  const comesBack = ({ attnum, name }: ColumnShape): boolean =>
    isRestart === true ||
    shape.key.includes(attnum) ||
    claimed.users?.remade?.includes(name) === true ||
    wanted.every(isDropped);
  return {
    isCopy,
    isRestart,
    wanted: wanted.flatMap((column) => {
      const name = names.get(formerName(column) ?? DROPPED);
      return name === null && !(isCopy && comesBack(column)) ? [] : { ...column, name: name ?? column.name };
    }),
    previous: previous.map((column) => ({ ...column, name: now(column.name) })).filter(({ name }) => name !== DROPPED),
    claimed: { ...claimed, made: claimed.made.map(now), adopted: claimed.adopted.map(now) },
  };
}

/** What the claim is to say once a plan for this shape has been carried out. */
export function claimAfter({ claimed }: ClaimedTable, shape: TableShape, plan: ColumnPlan): ClaimedColumns {
  if (!claimed.users) return claimedAfter(plan);
  const planned = new Map(
    [...plan.pairs.map(({ column }) => column), ...plan.added].map((one) => [one.attnum, one.name]),
  );
  const { made } = claimedAfter(plan);
  const columns = shape.columns.map(({ attnum, name }) => ({ name, stored: planned.get(attnum) ?? null }));
  const names = (isMade: boolean): string[] =>
    columns.filter(({ stored }) => made.includes(stored ?? DROPPED) === isMade).map(({ name }) => name);
  const own = claimed.users.own ?? plan.spared.map(({ name }) => name);
  const storedAs = new Map(
    columns.filter(({ name, stored }) => name !== stored).map(({ name, stored }) => [name, stored]),
  );
  return { made: names(true), adopted: names(false), users: { own, storedAs } };
}

/** A partition's columns can be altered only by way of the table at the top, and so for all of its partitions at once. */
export const definerOf = (table: ClaimedTable): StoredTable =>
  table.root ? { ...table.root, isPartitioned: true } : table;

/** Throws, with these statements as the cure, where the role has only been granted rights on the table. */
export async function assertMayAlter(client: pg.Client, table: StoredTable, statements: string[]): Promise<void> {
  if (statements.length === 0) return;
  const owned = await client.query(`select from pg_class where oid = $1 and pg_has_role(relowner, 'usage')`, [
    table.oid,
  ]);
  if (owned.rowCount !== 0) return;
  throw asError({
    code: 'destination_not_owner',
    message: `The source's table has been altered, and only its owner may do the same to the destination's ${tableLabel(table)}.`,
    fix: 'Run your migration at the destination, or this SQL as the owner. The table then goes on by itself.',
    sql: statements.join('\n'),
  });
}
