// The columns of NAME_history. They follow the table's, except that nothing which they hold is ever given up: a column
// that the table loses stays, and is set aside under another name if a new one needs its name, or it cannot take a new type.
import { emptyShape, type ColumnShape, type TableShape } from '../tables/table-shape';
import { withoutUserType } from '../tables/user-types';
import { deliveredShape, HISTORY_COLUMNS, historyName } from './delivered-shape';
import { MASKS, type Mask } from './rules';

/** Its columns are the table's, in the table's order, then `HISTORY_COLUMNS`, and then the former ones. */
export interface HistoryShape extends TableShape {
  historyOf: NonNullable<TableShape['historyOf']>;
}

const WHOLE_NUMBERS = ['smallint', 'integer', 'bigint', 'numeric'];
const MOST_NAME_BYTES = 63;

export const isHistory = (shape: TableShape): shape is HistoryShape => shape.historyOf !== undefined;

/** The one that tells less. */
export const strongerMask = (a: Mask | undefined, b: Mask | undefined): Mask | undefined =>
  MASKS.find((mask) => mask === a || mask === b);

/** Whether the new type takes every value of the old one, as Postgres prints it. */
function takesEveryValue({ type: was, typeOid }: ColumnShape, is: ColumnShape): boolean {
  const { type } = is;
  if (JSON.stringify(was) === JSON.stringify(type) || (type.kind === 'builtin' && type.sql === 'text')) return true;
  if (was.kind !== 'builtin' || type.kind !== 'builtin') return false;
  const [from, to] = [WHOLE_NUMBERS.indexOf(was.sql), WHOLE_NUMBERS.indexOf(type.sql)];
  return (from >= 0 && to > from) || (typeOid === is.typeOid && is.typeModifier === -1);
}

function setAside(column: ColumnShape): ColumnShape {
  const suffix = `__former_${column.attnum}`;
  const { read } = new TextEncoder().encodeInto(column.name, new Uint8Array(MOST_NAME_BYTES - suffix.length));
  return { ...column, name: column.name.slice(0, read) + suffix, isFormer: true };
}

/** A former column holds the earlier values of the one that took its place or its name, and so gets the same mask. */
function withMaskOf(column: ColumnShape, is: ColumnShape | undefined): ColumnShape {
  const mask = strongerMask(column.mask, is?.mask);
  if (!is || mask === column.mask) return column;
  const { attnum, name, isFormer } = column;
  return mask === 'null' ? { ...column, mask, missingValue: null } : { ...is, attnum, name, isFormer };
}

export interface HistoryPlan {
  /** The history that exists, with the columns that are in the way set aside. */
  renamed: HistoryShape;
  /** The same, once its columns have been given their new masks and types. */
  converted: HistoryShape;
  /** In the end: with the table's present name, and its new and renamed columns. */
  next: HistoryShape;
}

export function emptyHistory(table: TableShape, oid: number): HistoryShape {
  return {
    ...emptyShape(historyName(table), oid),
    historyOf: { oid: table.oid, key: [] },
    columns: HISTORY_COLUMNS,
    lastAttnum: HISTORY_COLUMNS.length,
    key: HISTORY_COLUMNS.slice(-2).map(({ attnum }) => attnum),
  };
}

/**
 * `match` says how the history's columns are paired with the table's. Attnums hold only within one source table. In a
 * stream, a type changes only in ways that keep every value, so none is set aside for that.
 */
export function planHistory(
  history: HistoryShape,
  table: TableShape,
  match: 'by name' | 'by attnum' | 'in place',
): HistoryPlan {
  // An enum's labels can be renamed or replaced, and a history has to keep each value as it was. So it has them as text.
  const wanted = deliveredShape(table).columns.map(withoutUserType);
  const stored = history.columns.filter(({ attnum }) => attnum > HISTORY_COLUMNS.length);
  const successorOf = ({ tableAttnum }: ColumnShape): ColumnShape | undefined => {
    if (match !== 'by name') return wanted.find(({ attnum }) => attnum === tableAttnum);
    const filled = stored.find((one) => !one.isFormer && one.tableAttnum === tableAttnum);
    return wanted.find(({ name }) => name === filled?.name);
  };
  const namesakeOf = (was: ColumnShape): ColumnShape | undefined =>
    wanted.find(({ name }) => name === was.name || setAside({ ...was, name }).name === was.name);
  const steps = stored.map((was) => {
    const is = successorOf(was);
    if (is && !was.isFormer && (match === 'in place' || takesEveryValue(was, is))) {
      const next = { ...is, attnum: was.attnum, tableAttnum: is.attnum };
      const converted = match === 'in place' ? was : { ...next, name: was.name, mask: strongerMask(was.mask, is.mask) };
      return { renamed: was, converted, next };
    }
    const isInTheWay = (is !== undefined && !was.isFormer) || wanted.some(({ name }) => name === was.name);
    const renamed = isInTheWay ? setAside(was) : was;
    const heir = is ?? namesakeOf(was);
    const converted = { ...withMaskOf(renamed, heir), tableAttnum: heir?.attnum };
    return { renamed, converted, next: { ...converted, isFormer: true } };
  });

  let { lastAttnum } = history;
  const kept = steps.map(({ next }) => next);
  const present = wanted.map(
    (is) =>
      kept.find(({ tableAttnum, isFormer }) => !isFormer && tableAttnum === is.attnum) ?? {
        ...is,
        attnum: ++lastAttnum,
        tableAttnum: is.attnum,
      },
  );
  const asAt = (step: 'renamed' | 'converted'): HistoryShape => ({
    ...history,
    columns: history.columns.map((column) => steps[stored.indexOf(column)]?.[step] ?? column),
  });
  const columns = [...present, ...HISTORY_COLUMNS, ...kept.filter(({ isFormer }) => isFormer)];
  const historyOf = { ...history.historyOf, oid: table.oid };
  return {
    renamed: asAt('renamed'),
    converted: asAt('converted'),
    next: { ...history, ...historyName(table), historyOf, columns, lastAttnum },
  };
}
