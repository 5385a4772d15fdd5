import type { ConnectionAddress } from '../connection';
import type { WalRate } from '../retention-advice';
import type { TableName } from '../table-name';

export interface Source extends ConnectionAddress {
  id: string;
  name: string;
  /** Null in a list, while its answer is overdue. */
  reachable: boolean | null;
  error: { message: string; hint?: string } | null;
  serverVersion: string | null;
  walLevel: string | null;
  pipelineCount: number;
  isSample: boolean;
  createdAt: string;
}

export interface ConnectionTest {
  serverVersion: string;
  walLevel: string;
  encrypted: boolean;
  /** Whether the server's certificate was checked. */
  verified: boolean;
  /** For a source, what would stop any pipeline from reading it. It can be watched all the same. */
  checks: Check[];
}

export interface SourceTable extends TableName {
  sizeBytes: number;
  rowsEstimated: number | null;
  /** Without one, publishing the table would make the application's updates and deletes fail. */
  hasReplicaIdentity: boolean;
  isPartitioned: boolean;
}

export interface Publication {
  name: string;
  allTables: boolean;
  operations: ('insert' | 'update' | 'delete' | 'truncate')[];
  tables: (TableName & { sizeBytes: number })[];
}

export interface Check {
  code: string;
  severity: 'blocking' | 'warning';
  message: string;
  /** The step that cures it, in words. */
  fix: string;
  /** The same as SQL, where there is some. */
  sql?: string;
}

export interface RetentionAdvice {
  recommendedBytes: number;
  /** The source's max_slot_wal_keep_size. */
  currentBytes: number | 'unlimited';
  /** By any slot of the server, now. */
  mostRetainedBytes: number;
  /** Of the tables to copy. */
  largestTableBytes: number;
  /** Null on a server too new to have been measured. */
  walRate: WalRate | null;
  sql: string;
}

export interface Preflight {
  checks: Check[];
  copyBytes: number;
  tableCount: number;
  /** Null where the source could not be read. */
  retention: RetentionAdvice | null;
}
