import type { TableName } from '../tables/table-name';

export const MOST_EXAMPLES = 10;

export interface RowDifference {
  /** The key's values as Postgres prints a row, or the whole row where there is no key. Never shown to support. */
  key: string;
  /** `missing` from the destination, `extra` there, or there with other values. */
  kind: 'missing' | 'extra' | 'changed';
}

/** What verification found out about one table. */
export interface TableVerdict extends TableName {
  result: 'equal' | 'different' | 'skipped';
  /** Why it was skipped. Holds no row values. */
  reason: string | null;
  sourceRows: number | null;
  destinationRows: number | null;
  examples: RowDifference[];
}
