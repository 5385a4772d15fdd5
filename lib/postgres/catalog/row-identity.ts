import type { TableName } from '@/lib/model/tables/table-name';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { quoteTable } from '../identifiers';

/** How one relation identifies its rows. Columns go by name, since a partition numbers them its own way. */
export interface IdentityFacts {
  full: boolean;
  /** The replica identity's index, or else the primary key; never a deferrable one. */
  uniqueColumns: string[];
  /** Whether those columns are what updates and deletes carry. */
  uniqueIsIdentity: boolean;
}

interface TableFacts extends TableName {
  identity: IdentityFacts;
  leaves: { identity: IdentityFacts }[] | null;
  publishedColumns: string[];
  publishesRemovals: boolean;
}

interface RowIdentity {
  keyNames: string[];
  /** False for a key that each partition enforces alone. */
  uniqueOnSource: boolean;
  problem: TableShape['problem'];
}

const covers = (columns: string[], wanted: string[]): boolean => wanted.every((name) => columns.includes(name));

/** Finds columns that every update and delete of the table will carry, and that pick out one row. */
export function chooseRowIdentity(table: TableFacts): RowIdentity {
  const { identity, publishedColumns } = table;
  const storing = table.leaves?.map((leaf) => leaf.identity) ?? [identity];
  // Postgres refuses updates and deletes where there is no identity at all, so those relations never send one.
  const partial = table.publishesRemovals ? storing.filter((one) => !one.full && one.uniqueIsIdentity) : [];
  const serves = (names: string[]): boolean =>
    names.length > 0 && covers(publishedColumns, names) && partial.every((one) => covers(one.uniqueColumns, names));

  if (serves(identity.uniqueColumns)) return { keyNames: identity.uniqueColumns, uniqueOnSource: true, problem: null };
  const [first] = partial;
  if (first === undefined) return { keyNames: [], uniqueOnSource: false, problem: null };
  const { uniqueColumns } = first;
  if (serves(uniqueColumns) && storing.every((one) => one.uniqueColumns.join() === uniqueColumns.join())) {
    return { keyNames: uniqueColumns, uniqueOnSource: false, problem: null };
  }
  const problem = table.leaves
    ? {
        message: "Its partitions' replica identities differ, so a change cannot be matched to one row.",
        fix: `Give ${quoteTable(table)} a primary key that its partitions use, or set REPLICA IDENTITY FULL on each of them.`,
      }
    : {
        message: 'Its replica identity has a column that is not published, so a change cannot be matched to one row.',
        fix: `Publish every column of the key, or run ALTER TABLE ${quoteTable(table)} REPLICA IDENTITY FULL.`,
      };
  return { keyNames: [], uniqueOnSource: false, problem };
}
