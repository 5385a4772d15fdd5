import type { ConnectionSettings } from '@/lib/model/connection';
import type { Settings } from '@/lib/model/settings';
import type { TableName } from '@/lib/model/table-name';

/** What a pipeline's process is asked to do. It is fixed for the life of the process. */
export interface Assignment {
  pipelineId: string;
  /**
   * Fences out earlier processes at the destination, so it must be higher than any given before. It is a time in
   * milliseconds, like the generations here, so that it stays higher after the state store is restored from a backup.
   */
  epoch: number;
  source: ConnectionSettings;
  publication: string;
  settings: Settings;
  /** Destination tables that the pipeline did not create but was told to replace, by their names on the source. */
  replaceableTables: TableName[];
  /** Raised by Recreate slot: each new value allows replacing a lost main slot once. Zero at first. */
  slotGeneration: number;
  /** Raised by Restart all tables. A table whose copy is older than this is copied again. Zero at first. */
  generation: number;
  /** The same for single tables, by their OID on the source. */
  tableGenerations: Record<number, number>;
}

/** What the operator may change while the process runs. */
export interface Wishes {
  pausedTableOids: number[];
  /** The verification to run. Another ID, or none, cancels it; one that a crash interrupted starts over. */
  verificationId?: string;
  /** Raised by Cascade now. */
  cascadeRequest?: number;
}
