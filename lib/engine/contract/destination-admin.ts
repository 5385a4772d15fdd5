import type { STEPS_AFTER_DONE } from '@/lib/model/moves/cutover';
import type { DestinationColumns } from '@/lib/model/tables/api';
import type { TableName } from '@/lib/model/tables/table-name';
import type { TableShape } from '@/lib/model/tables/table-shape';

export interface DatabaseIdentity {
  systemIdentifier: string;
  database: string;
}

export interface DestinationProblem {
  code: string;
  message: string;
  fix: string;
  sql?: string;
  /** As in a `Check`. */
  tables?: TableName[];
  columns?: string[];
  extensions?: string[];
}

export interface DestinationInspection {
  /** Tells whether two addresses lead to the same place. Null where that cannot be known. */
  identity: DatabaseIdentity | null;
  /** Of a server that is not Postgres. */
  version?: string;
  /** Reasons why the tables could not be written, each with its cure. */
  problems: DestinationProblem[];
  /** What the user should know before agreeing, such as a trigger that will not fire. */
  warnings?: DestinationProblem[];
  /** Warnings of the columns of new tables that would be text for want of their types. */
  textColumns?: DestinationProblem[];
  /** The tables that are there already, by their names on the source. */
  existing: ExistingTable[];
}

export interface ExistingTable {
  table: TableName;
  destinationName: TableName;
  /** Tells this table from any other that has had its name or will have it. A `Consent` is tied to it. */
  occupantId: string;
  ownerPipelineId: string | null;
  /** Its owner has no position in it, and so writes nothing more there without a new copy. Needs `release`. */
  isIdle?: boolean;
  /** Only the claim is left. */
  isDropped?: boolean;
}

/** What the dashboard needs of a destination while no pipeline process runs. Each throws a DiagnosedError. */
export interface DestinationAdmin {
  /** Changes nothing. With no tables, it tests the connection. */
  inspect(tables: TableShape[]): Promise<DestinationInspection>;
  /** What stands between the setting Reader role and these tables, which are given by their delivered names. */
  inspectReader?(role: string, tables: TableName[]): Promise<Pick<DestinationInspection, 'problems' | 'warnings'>>;
  /** For Test connection alone, where proving that the destination works takes something that it may act on. */
  test?(): Promise<void>;
  /** The columns that people find when they query a table, which is given by its name on the source. */
  readColumns(table: TableName): Promise<DestinationColumns>;
  /** Removes a deleted pipeline's checkpoints and its claim on tables. Their data stays. */
  forget(pipelineId: string): Promise<void>;
  /** Creates those that `textColumns` names, all or none. */
  createExtensions?(names: string[]): Promise<void>;
  /** Ends the claims on those of the tables that are idle, by their names at the destination. */
  release?(targets: TableName[]): Promise<void>;
  /**
   * Takes one of the steps that follow a cutover, and says what it did. `end_replication` shuts the pipeline out for good.
   * Each may be repeated, and the other two can take hours.
   */
  finishMove?(pipelineId: string, step: (typeof STEPS_AFTER_DONE)[number], signal: AbortSignal): Promise<string>;
}
