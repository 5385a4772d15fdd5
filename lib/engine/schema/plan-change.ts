import { isSamePlace, placedName } from '@/lib/model/rules/delivered-shape';
import { isSameTable, tableLabel } from '@/lib/model/tables/table-name';
import { isKeyPerPartition, type ColumnShape, type LeafShape, type TableShape } from '@/lib/model/tables/table-shape';
import { whyChangesMayBeUnpublished } from './publication-changes';

export type ChangePlan =
  /** Every stored row stays right. `alterations` describes the DDL to repeat, and may be empty. */
  | { kind: 'keep'; alterations: string[] }
  /** Only the rows for which `condition` holds may be wrong. */
  | { kind: 'refresh'; condition: string; leafOids: number[] }
  /** Any row may be wrong, so the table has to be repaired or copied. */
  | { kind: 'copy'; reason: string }
  /** A lock hides part of the table's definition. */
  | { kind: 'unknown' };

/** In place of a leaf's file, so that one which came with rows goes on counting as changed until they are copied. */
export const AWAITS_ITS_ROWS = 0;
const TEXT_OID = 25;
const VARCHAR_OID = 1043;

interface ColumnDiff {
  added: ColumnShape[];
  dropped: ColumnShape[];
  kept: { was: ColumnShape; is: ColumnShape }[];
}

export function diffColumns(before: TableShape, after: TableShape): ColumnDiff {
  const old = new Map(before.columns.map((column) => [column.attnum, column]));
  const diff: ColumnDiff = { added: [], dropped: [], kept: [] };
  for (const is of after.columns) {
    const was = old.get(is.attnum);
    if (was) diff.kept.push({ was, is });
    else diff.added.push(is);
    old.delete(is.attnum);
  }
  return { ...diff, dropped: [...old.values()] };
}

/** Either could become the other with no rewrite. */
export function holdsSameValues(a: { typeOid: number }, b: { typeOid: number }): boolean {
  return a.typeOid === b.typeOid || [a, b].every(({ typeOid }) => typeOid === TEXT_OID || typeOid === VARCHAR_OID);
}

export const isRetyped = ({ was, is }: ColumnDiff['kept'][number]): boolean =>
  was.typeOid !== is.typeOid || was.typeModifier !== is.typeModifier;

/** The old leaves that are gone or have other contents, and the new ones that came with rows of their own. */
function changedLeaves(before: LeafShape[], after: LeafShape[]): LeafShape[] {
  const identity = ({ oid, fileNode, attachment }: LeafShape): string => [oid, fileNode, attachment].join();
  const [old, current] = [new Set(before.map(identity)), new Set(after.map(identity))];
  const known = new Set(before.map(({ oid }) => oid));
  return [
    ...before.filter((leaf) => !current.has(identity(leaf))),
    ...after.filter((leaf) => !old.has(identity(leaf)) && (known.has(leaf.oid) || !leaf.bornEmpty)),
  ];
}

function hasReattachedLeaf(before: TableShape, after: TableShape): boolean {
  const attachments = new Map(before.leaves?.map(({ oid, attachment }) => [oid, attachment]));
  return (after.leaves ?? []).some(({ oid, attachment }) => (attachments.get(oid) ?? attachment) !== attachment);
}

/** A publication that leaves out deletes or truncates means the destination to keep those rows, a leaf's included. */
function isMeantToStay(leaf: LeafShape, before: TableShape, after: TableShape): boolean {
  const [was, is] = [before, after].map(({ leaves }) => leaves?.find(({ oid }) => oid === leaf.oid));
  if (!is) return !after.publishes.deletes;
  return was?.attachment === is.attachment && was.fileNode !== AWAITS_ITS_ROWS && !after.publishes.truncates;
}

/** A partition's new file normally has its rows copied anyway, but not where it passes for an unpublished TRUNCATE. */
function hasNewToastTable(before: TableShape, after: TableShape): boolean {
  const now = new Map([after, ...(after.leaves ?? [])].map(({ oid, toastOid }) => [oid, toastOid]));
  const watched = [before, ...(after.publishes.truncates ? [] : (before.leaves ?? []))];
  return watched.some(({ oid, toastOid }) => toastOid && now.get(oid) && now.get(oid) !== toastOid);
}

function whyValuesChanged({ was, is }: ColumnDiff['kept'][number], rewritten: boolean): string | undefined {
  // `ALTER COLUMN … TYPE … USING` can change every value and keep the type. It gives the table a new file, and the column's
  // catalog row a new `version`, whereas VACUUM FULL and TRUNCATE do only the first. A rename does only the second, so the
  // two together look alike, unless the column has a default: a change of type would have made that anew.
  const touched = was.version !== is.version && (was.defaultOid === null || was.defaultOid !== is.defaultOid);
  if (rewritten && touched) return `Its column "${is.name}" was changed and the table rewritten.`;
  if (!holdsSameValues(was, is)) return `Its column "${is.name}" has another type.`;
  if (was.moneyScale !== is.moneyScale) return `The amounts in its column "${is.name}" have other decimals.`;
  const versions = new Map(is.typeParts.map((part, index) => [part, is.typePartVersions?.[index]]));
  const isAltered = (part: string, index: number): boolean =>
    !versions.has(part) || (was.typePartVersions?.[index] ?? versions.get(part)) !== versions.get(part);
  return was.typeParts.some(isAltered) ? `The type of its column "${is.name}" was altered.` : undefined;
}

function whyColumnsNeedCopy(
  before: TableShape,
  after: TableShape,
  diff: ColumnDiff,
  rewritten: boolean,
): string | undefined {
  const attnumByName = new Map(before.columns.map(({ name, attnum }) => [name, attnum]));
  const reused = after.columns.find(({ name, attnum }) => (attnumByName.get(name) ?? attnum) !== attnum);
  if (reused) return `The name "${reused.name}" now belongs to another column.`;
  for (const { name, attnum, generated } of diff.added) {
    if (attnum <= before.lastAttnum || generated) return `Its column "${name}" is newly published.`;
    if (rewritten) return `Its column "${name}" was added and the table rewritten.`;
  }
  // Rows were told apart by its values too, and a rewrite may have changed those unseen.
  const [gone] = before.key.length === 0 && rewritten ? diff.dropped : [];
  if (gone) return `Its column "${gone.name}" was dropped and the table rewritten.`;
  // If the table is attached as a partition, its root truncated, and the table detached again, the stream names only the
  // root, and the TRUNCATE is missed. What is left is a new file, and a new version of every column from the ATTACH.
  if (
    before.fileNode !== after.fileNode &&
    diff.kept.length > 0 &&
    diff.kept.every(({ was, is }) => was.version !== is.version)
  )
    return 'All of its columns were changed and the table rewritten.';
  return diff.kept.map((column) => whyValuesChanged(column, rewritten)).find((reason) => reason !== undefined);
}

/** Widening a key column makes its constraint anew, with no moment at which it does not hold. */
export function widensKey(before: TableShape, after: TableShape): boolean {
  return diffColumns(before, after).kept.some((column) => isRetyped(column) && after.key.includes(column.is.attnum));
}

function hasAnotherKey(before: TableShape, after: TableShape): boolean {
  const mayHaveLapsed =
    before.keyConstraint !== after.keyConstraint && !before.keyIsIdentity && !widensKey(before, after);
  return before.key.join() !== after.key.join() || mayHaveLapsed;
}

/**
 * Replaces the rows that may be wrong, or is undefined where their bounds cannot be stated. Stray rows can be anywhere but
 * in a partition that has been attached all along, and even then in a default one, whose bounds give way to others.
 */
function planRefresh(changed: LeafShape[], before: TableShape, after: TableShape): ChangePlan | undefined {
  const refresh = (condition: string, leaves: LeafShape[]): ChangePlan => ({
    kind: 'refresh',
    condition,
    leafOids: [...new Set(leaves.map(({ oid }) => oid))],
  });
  if (!after.publishes.deletes || !changed.some(({ hasStrayRows }) => hasStrayRows)) {
    const bounds = new Set(changed.map((leaf) => leaf.bounds));
    return bounds.has(null) ? undefined : refresh([...bounds].join(' or '), changed);
  }
  const steady = (before.leaves ?? []).filter(
    (leaf) => !changed.includes(leaf) && leaf.bounds?.includes('NOT (') === false,
  );
  if (steady.length === 0) return undefined;
  const others = (after.leaves ?? []).filter(({ oid }) => !steady.some((leaf) => leaf.oid === oid));
  return refresh(`(NOT (${steady.map(({ bounds }) => bounds).join(' or ')}))`, [...changed, ...others]);
}

function describeAlterations(before: TableShape, after: TableShape, { added, dropped, kept }: ColumnDiff): string[] {
  return [
    ...(isSameTable(before, after) ? [] : [`renamed from ${tableLabel(before)}`]),
    ...(isSamePlace(before, after) || !(before.as ?? after.as)
      ? []
      : [`delivered as ${tableLabel(placedName(after))}`]),
    ...dropped.map(({ name }) => `column "${name}" dropped`),
    ...kept
      .filter(({ was, is }) => was.name !== is.name)
      .map(({ was, is }) => `column "${was.name}" renamed to "${is.name}"`),
    ...kept.filter(isRetyped).map(({ is }) => `column "${is.name}" widened`),
    ...added.map(({ name, isHeld }) => `column "${name}" ${isHeld ? 'held back' : 'added'}`),
  ];
}

/** A new name is not among these, as it leaves the rows as they are. */
export function whyRulesChanged(before: TableShape, after: TableShape): string | undefined {
  if (before.keep !== after.keep) return 'The rows that it keeps were changed.';
  for (const { was, is } of diffColumns(before, after).kept) {
    if (was.isHeld && !is.isHeld) return `Its column "${is.name}" was accepted.`;
    if (was.mask !== is.mask || was.asText !== is.asText || was.isHeld !== is.isHeld)
      return `The rule for its column "${is.name}" was changed.`;
  }
  return undefined;
}

/**
 * The cheapest way that is provably right to take a destination table from one shape to a later one. It judges by the
 * catalog alone. The stream can find further reasons to read a table again, in `router.ts`, `catalog-follower.ts` and
 * `routes.ts`.
 */
export function planChange(before: TableShape, after: TableShape): ChangePlan {
  const copy = (reason: string): ChangePlan => ({ kind: 'copy', reason });
  const unpublished = whyChangesMayBeUnpublished(before, after);
  if (unpublished !== undefined) return copy(unpublished);
  if (after.problem) return copy(after.problem.message);
  const ruled = whyRulesChanged(before, after);
  if (ruled !== undefined) return copy(ruled);
  if (after.isObscured) return { kind: 'unknown' };

  const diff = diffColumns(before, after);
  const leaves = changedLeaves(before.leaves ?? [], after.leaves ?? []);
  const rewritten = before.fileNode !== after.fileNode || leaves.length > 0;
  const reason = whyColumnsNeedCopy(before, after, diff, rewritten);
  if (reason !== undefined) return copy(reason);
  if (hasNewToastTable(before, after)) {
    return copy('It was rewritten in a way that can hide changes, as by SET UNLOGGED and SET LOGGED.');
  }
  if (hasAnotherKey(before, after)) return copy('Its key changed.');
  if (isKeyPerPartition(before) && hasReattachedLeaf(before, after))
    return copy('A partition was attached again, and its rows may have shared keys with others.');

  const alterations = describeAlterations(before, after, diff);
  const { deletes, truncates } = after.publishes;
  const changed = deletes && truncates ? leaves : leaves.filter((leaf) => !isMeantToStay(leaf, before, after));
  if (changed.length === 0) return { kind: 'keep', alterations };
  if (alterations.length > 0) return copy('Its partitions and its definition changed together.');
  return (
    planRefresh(changed, before, after) ??
    copy('A partition changed whose rows cannot be picked out at the destination.')
  );
}
