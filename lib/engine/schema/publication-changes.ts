// Whether a publication has sent all of a table's changes between two readings of the catalog.
import type { TableShape } from '@/lib/model/tables/table-shape';

/** `membership` has the published operations and the publication's OID, and then the catalog rows that make it a member. */
function partsOf({ membership }: TableShape): { operations: string; entries: string[] } {
  const [operations = '', entries = ''] = membership.split(': ');
  return { operations, entries: entries.split(', ').filter(Boolean) };
}

export function publishesRemovals(shape: TableShape): boolean {
  return /update|delete/.test(partsOf(shape).operations);
}

export function publishesUpdates(shape: TableShape): boolean {
  return partsOf(shape).operations.includes('update');
}

/** One catalog row that lists the table or its schema is enough, whatever others came and went, such as its root's. */
function stayedMember(before: TableShape, after: TableShape): boolean {
  if (before.membership === after.membership) return true;
  const [was, is] = [partsOf(before), partsOf(after)];
  const isFiltered = [before, after].some(({ rowFilter, isObscured }) => rowFilter !== null || isObscured);
  // The entries of a partition may be its root's, and those of any other table are its own.
  const isPartition = [was, is].every(({ entries }) => entries.some((entry) => entry.startsWith('attached')));
  return (
    was.operations === is.operations &&
    // While it is not listed by name it can be made unlogged.
    before.fileNode === after.fileNode &&
    !isFiltered &&
    !isPartition &&
    was.entries.some((entry) => is.entries.includes(entry))
  );
}

/**
 * Adding or removing tables leaves the publication's own row alone, but any option gives it a new version. A single
 * update that shows, such as a new owner, cannot have been undone.
 */
function keptOptions({ publication: was }: TableShape, { publication: is }: TableShape): boolean {
  if (!was || !is || was.xmin === is.xmin) return true;
  return was.settings !== is.settings && is.deadRowsBefore === was.deadRowsBefore + 1;
}

export function whyChangesMayBeUnpublished(before: TableShape, after: TableShape): string | undefined {
  if (!stayedMember(before, after))
    return 'What the publication sends of it changed, or it left the publication and came back.';
  if (!keptOptions(before, after))
    return "The publication's options were set anew, and may have left out some of its changes for a while.";
  return undefined;
}
