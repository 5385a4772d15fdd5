import type { TableState } from '../states';
import type { TableName } from '../table-name';
import type { History } from './history';
import type { Finding, Slot } from './pipeline';

export const REPLICA_STATES = ['streaming', 'catchup', 'startup', 'stopping', 'disconnected', 'unknown'] as const;
export type ReplicaState = (typeof REPLICA_STATES)[number];

export const SYNC_MODES = ['async', 'potential', 'sync', 'quorum'] as const;
export type SyncMode = (typeof SYNC_MODES)[number];

/** How far a standby is behind at each step that WAL takes there. Null is unknown. */
export interface ReplicaLag {
  writeLagBytes: number | null;
  flushLagBytes: number | null;
  replayLagBytes: number | null;
  writeLagMs: number | null;
  flushLagMs: number | null;
  replayLagMs: number | null;
}

/** A physical standby of a source. */
export interface Replica extends ReplicaLag {
  /** Unique within its source, and kept when the standby reconnects. */
  id: string;
  /** Its application name, which several standbys may share. */
  name: string;
  state: ReplicaState;
  /** Null while the source cannot be read. */
  connected: boolean | null;
  syncMode: SyncMode | null;
  address: string | null;
  slotName: string | null;
  lastCheckInMs: number | null;
  connectedAt: string | null;
  lastSeenAt: string;
  /** Replay lag in bytes over the last 15 minutes, oldest first. */
  lagSparkline: (number | null)[];
  findings: Finding[];
}

/** A slot that is none of this installation's. */
export interface ForeignSlot extends Slot {
  /** Null while the source cannot be read. */
  kind: 'logical' | 'physical' | null;
  plugin: string | null;
  /** Null for a physical slot, which belongs to the whole server. */
  database: string | null;
  temporary: boolean;
  /** Who is reading it now. */
  consumer: { pid: number; applicationName: string | null; user: string | null; address: string | null } | null;
  /** The listed standby that uses it, or last did. */
  replicaId: string | null;
  restartLsn: string | null;
  confirmedLsn: string | null;
  lagSparkline: (number | null)[];
  findings: Finding[];
}

/** A table of a subscription or of a supabase/etl pipeline. */
export interface ConsumerTable extends TableName {
  state: TableState;
  error: { message: string; hint: string | null; nextRetryAt: string | null } | null;
}

/** A subscription in the source's database, which is fed by some other server. */
export interface Subscription {
  name: string;
  /** `down`: enabled, but with no apply worker. */
  state: 'running' | 'disabled' | 'down';
  publications: string[];
  /** On the publisher. */
  slotName: string | null;
  lastMessageAt: string | null;
  /** Null before Postgres 15. */
  applyErrorCount: number | null;
  syncErrorCount: number | null;
  tableCounts: Partial<Record<TableState, number>>;
  /** Those needing attention first. Only the answer for one source has them. */
  tables?: ConsumerTable[];
}

/** A pipeline of the supabase/etl engine, known by its slots and its `etl` schema. */
export interface EtlPipeline {
  id: string;
  /** Names in `slots`. */
  applySlot: string | null;
  tableSyncSlots: string[];
  tableCounts: Partial<Record<TableState, number>>;
  tables?: ConsumerTable[];
}

/** What the source's role may not read, and the SQL that allows it. */
export interface MissingGrant {
  code: 'pg_monitor' | 'etl_state';
  message: string;
  sql: string;
}

export interface ServerSetting {
  name: string;
  /** As SHOW gives it. */
  value: string;
  pendingRestart: boolean;
}

/** Where a source that is itself a standby gets its WAL. */
export interface Upstream {
  /** Whether a WAL receiver is running. */
  connected: boolean;
  /** Needs `pg_monitor`. */
  address: string | null;
  replayPaused: boolean;
  /** Received, and not yet replayed. */
  replayLagBytes: number | null;
  lastReplayedCommitAt: string | null;
}

export interface ReplicationServer {
  version: string;
  currentLsn: string;
  /** Null on a primary. */
  upstream: Upstream | null;
  slotsInUse: number;
  maxSlots: number;
  sendersInUse: number;
  maxSenders: number;
  /** Slots share the same WAL, so this is what the one furthest behind retains. Ours count too. */
  retainedBytes: number;
  retainedBy: string | null;
  settings: ServerSetting[];
}

/** All that replicates from or into a source, apart from Tailrace's own pipelines. */
export interface SourceReplication {
  sourceId: string;
  sourceName: string;
  database: string;
  /** Null in a list, while its answer is overdue. */
  reachable: boolean | null;
  error: { message: string; hint?: string } | null;
  readAt: string | null;
  server: ReplicationServer | null;
  /** About the database itself. Slots and standbys have their own. */
  findings: Finding[];
  missingGrants: MissingGrant[];
  replicas: Replica[];
  slots: ForeignSlot[];
  subscriptions: Subscription[];
  etlPipelines: EtlPipeline[];
  /** Why subscriptions and etl table states could not be read, although slots could. */
  consumersError: string | null;
}

/** One bucket's peaks. Null is a gap. */
export interface ReplicaHistoryPoint extends ReplicaLag {
  atMs: number;
}

export interface ReplicaHistory extends Omit<History, 'points'> {
  points: ReplicaHistoryPoint[];
}
