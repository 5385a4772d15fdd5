import { isDeepStrictEqual } from 'node:util';
import type { ColumnShape } from '@/lib/model/tables/table-shape';
import type { DeclaredColumn, FitTest, StoredColumn, StoredColumns } from './column-types';
import type { ClaimedColumns } from './ownership';

/** The types that Postgres itself defines have lower OIDs. */
const FIRST_USER_OID = 10_000;

/** A source column, and the stored column that is to hold it. */
export interface Pair {
  column: DeclaredColumn;
  stored: StoredColumn;
  /** Tailrace made the stored column, and so may give it another type. */
  isMade: boolean;
  /** The stored column is a user's own, which Tailrace has not written before and has no consent to write. */
  isTakenOver: boolean;
  isRetyped: boolean;
  /** It is not Tailrace's to retype, and cannot hold the source's values. */
  isMisfit: boolean;
}

export interface ColumnPlan {
  pairs: Pair[];
  added: DeclaredColumn[];
  dropped: string[];
  /** Users' own columns, which stay as they are. */
  spared: StoredColumn[];
}

export interface ColumnQuestion {
  wanted: DeclaredColumn[];
  /** The source's columns as they were last written, where that is known. */
  previous: ColumnShape[];
  stored: StoredColumns;
  claimed: ClaimedColumns;
  fits: FitTest;
  /** Whether every row is about to be compared with the source's anyway. */
  isCopy: boolean;
  /** Whether that copy is one which the operator asked for by restarting the table. */
  isRestart?: boolean;
}

/**
 * Whether a text column gives way to the source's own type, now that the destination can have that. Users' queries may
 * rely on the text, so it takes a restart, or a change at the source or in the rules.
 */
export function outgrowsText(was: ColumnShape | undefined, is: ColumnShape, isRestart = false): boolean {
  return isRestart || (was !== undefined && (was.mask !== is.mask || !isDeepStrictEqual(was.type, is.type)));
}

/** For a column that Tailrace made. Its type is left alone where a user may have chosen it, as long as that is safe. */
function needsRetype(question: ColumnQuestion, column: DeclaredColumn, stored: StoredColumn): boolean {
  if (stored.sql === column.sql) return false;
  if (!question.fits(column, stored)) return true;
  if (stored.enumOf) return stored.enumOf !== column.enumOf;
  // Text holds the wider values already, and leaving it alone spares the views that depend on it.
  if (stored.typeOid >= FIRST_USER_OID || (stored.sql === 'text' && !question.isCopy)) return false;
  const was = question.previous.find(({ attnum }) => attnum === column.attnum);
  if (stored.sql === 'text' && column.type.kind !== 'builtin') return outgrowsText(was, column, question.isRestart);
  return was?.typeOid !== column.typeOid || was.typeModifier !== column.typeModifier;
}

/** Decides which stored column holds which of the source's: by attnum where that is known, and otherwise by name. */
export function planColumns(question: ColumnQuestion): ColumnPlan {
  const { wanted, previous, stored, claimed, fits } = question;
  const [made, written] = [new Set(claimed.made), new Set([...claimed.made, ...claimed.adopted])];
  const formerNames = new Map(previous.map(({ attnum, name }) => [attnum, name]));
  const unpaired = new Map(stored);
  const take = (name: string | undefined): StoredColumn | undefined => {
    const found = name === undefined ? undefined : unpaired.get(name);
    if (found) unpaired.delete(found.name);
    return found;
  };
  const byAttnum = wanted.map(({ attnum }) => take(formerNames.get(attnum)));

  const [pairs, added]: [Pair[], DeclaredColumn[]] = [[], []];
  for (const [index, column] of wanted.entries()) {
    const found = byAttnum[index] ?? take(column.name);
    if (!found) {
      added.push(column);
      continue;
    }
    const isMade = made.has(found.name) && !found.isGenerated;
    pairs.push({
      column,
      stored: found,
      isMade,
      // Where the former name is gone, the user's own migration has renamed the column first.
      isTakenOver: !written.has(found.name) && !formerNames.has(column.attnum),
      isRetyped: isMade && needsRetype(question, column, found),
      isMisfit: !isMade && !fits(column, found),
    });
  }
  const rest = [...unpaired.values()];
  return {
    pairs,
    added,
    dropped: rest.map(({ name }) => name).filter((name) => made.has(name)),
    spared: rest.filter(({ name }) => !made.has(name)),
  };
}

/** What the table's claim is to say once the plan has been carried out. */
export function claimedAfter({ pairs, added }: ColumnPlan): ClaimedColumns {
  const names = (isMade: boolean): string[] =>
    pairs.filter((pair) => pair.isMade === isMade).map(({ column }) => column.name);
  return { made: [...names(true), ...added.map(({ name }) => name)], adopted: names(false) };
}

export const retypedColumns = ({ pairs }: ColumnPlan): DeclaredColumn[] =>
  pairs.filter(({ isRetyped }) => isRetyped).map(({ column }) => column);
