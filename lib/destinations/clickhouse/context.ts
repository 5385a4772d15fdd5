import type { TableShape } from '@/lib/model/tables/table-shape';
import type { Claims } from './claims';
import type { Connection } from './connection';
import type { RowNumbers } from './row-batch';
import type { StagingTables } from './staging-tables';
import type { StateTable } from './state-table';
import type { Years } from './value-types';
import type { VersionFloors } from './version-floors';

/** What the writers and snapshots of one opened destination share. */
export interface Context {
  pipelineId: string;
  maskKey: string | undefined;
  connection: Connection;
  years: Years;
  /** The names of a table's columns that `text-columns.ts` keeps as text. */
  textColumnsOf: (shape: TableShape) => Promise<string[]>;
  state: StateTable;
  claims: Claims;
  stagings: StagingTables;
  numbers: RowNumbers;
  floors: VersionFloors;
  /** Open snapshots, each of which is told a table's name before that table changes. They never reject. */
  beforeChange: Set<(name: string) => Promise<void>>;
}
