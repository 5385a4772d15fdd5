import { tableKey, type TableName } from '../tables/table-name';
import type { PublicationDefinition, PublishedTable } from './api';

export interface TableRule extends PublishedTable {
  /** The columns that the row filter reads. */
  filterColumns: string[];
}

export interface Definition extends PublicationDefinition {
  tables: TableRule[];
}

/** A table or partition that holds rows. Postgres judges an update by this one's identity, whatever its root has. */
export interface StoringTable extends TableName {
  /** From its topmost partitioned ancestor down to itself. */
  lineage: (TableName & { oid: number })[];
  /** Empty where it has no usable one. */
  identity: string[] | 'full';
  /** Those that Postgres 18 refuses in an identity unless they are published. Empty before that version. */
  generatedColumns: { name: string; isStored: boolean }[];
  /** The columns that every column list on it has, in any publication: its identity may use no others. Null with no list. */
  listedColumns: string[] | null;
  nullableColumns: string[];
}

/** A reason for which Postgres would refuse the application's UPDATE or DELETE on `table`. */
export interface WriteHazard {
  cause: 'no_identity' | 'row_filter' | 'column_list' | 'generated_column';
  table: StoringTable;
  rule: TableRule | undefined;
  /** The columns at fault. */
  columns: string[];
}

type Fault = Pick<WriteHazard, 'cause' | 'columns'>;

function faultsOf(table: StoringTable, rule: TableRule | undefined, publishesGenerated: boolean): Fault[] {
  const { identity } = table;
  const generated = table.generatedColumns
    .filter(
      ({ name, isStored }) => !(isStored && publishesGenerated) && (identity === 'full' || identity.includes(name)),
    )
    .map(({ name }) => name);
  const unsent: Fault[] =
    generated.length > 0 && !rule?.columns ? [{ cause: 'generated_column', columns: generated }] : [];
  // Under FULL even a list of every column is refused.
  if (identity === 'full') return rule?.columns ? [{ cause: 'column_list', columns: [] }] : unsent;
  if (identity.length === 0) return [{ cause: 'no_identity', columns: [] }];
  const faults: Fault[] = [
    { cause: 'row_filter', columns: rule?.filterColumns.filter((name) => !identity.includes(name)) ?? [] },
    { cause: 'column_list', columns: identity.filter((name) => rule?.columns && !rule.columns.includes(name)) },
  ];
  return [...faults.filter(({ columns }) => columns.length > 0), ...unsent];
}

/** The same judgement as Postgres makes at each UPDATE and DELETE, for a publication that need not exist yet. */
export function findWriteHazards(
  definition: Definition & { publishesGenerated?: boolean },
  tables: StoringTable[],
): WriteHazard[] {
  const { operations, allTables, viaPartitionRoot, publishesGenerated = false } = definition;
  if (!operations.includes('update') && !operations.includes('delete')) return [];
  const rules = new Map(definition.tables.map((rule) => [tableKey(rule), rule]));
  const schemas = new Set(definition.schemas);
  return tables.flatMap((table) => {
    const topmost = table.lineage.find((one) => allTables || schemas.has(one.schema) || rules.has(tableKey(one)));
    if (!topmost) return [];
    const rule = rules.get(tableKey(viaPartitionRoot ? topmost : table));
    return faultsOf(table, rule, publishesGenerated).map((fault) => ({ ...fault, table, rule }));
  });
}
