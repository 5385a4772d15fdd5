import type { Slot } from './api/pipeline';
import type { ServerSetting } from './api/replication';
import { SLOT_STATUSES } from './states';
import { lagMsAt, type WalTrail } from './wal-trail';

/** A row of `pg_replication_slots`. Positions are bytes from the beginning of the WAL. */
export interface SlotReading {
  name: string;
  active: boolean;
  walStatus: string | null;
  restartPosition: number | null;
  confirmedPosition: number | null;
  safeWalBytes: number | null;
  /** Needs `pg_monitor`, and a connected consumer. */
  replyAgeMs: number | null;
  kind: 'logical' | 'physical';
  plugin: string | null;
  database: string | null;
  temporary: boolean;
  pid: number | null;
  /** In transactions. */
  xminAge: number | null;
  catalogXminAge: number | null;
}

/** A row of `pg_stat_replication`. Without `pg_monitor`, all from `address` on is null. */
export interface SenderReading {
  pid: number;
  applicationName: string;
  user: string | null;
  isLogical: boolean;
  slotName: string | null;
  address: string | null;
  state: string | null;
  syncState: string | null;
  startedAt: string | null;
  replyAgeMs: number | null;
  sentPosition: number | null;
  writePosition: number | null;
  flushPosition: number | null;
  replayPosition: number | null;
  writeLagMs: number | null;
  flushLagMs: number | null;
  replayLagMs: number | null;
}

export interface RecoveryReading {
  connected: boolean;
  address: string | null;
  receivedPosition: number | null;
  replayPaused: boolean;
  lastReplayedCommitAt: string | null;
}

export interface SourceReading {
  atMs: number;
  position: number;
  serverVersion: string;
  walLevel: string;
  /** This database's logical slots, and the server's physical ones. */
  slots: SlotReading[];
  /** They retain WAL on the same disk. */
  otherDatabaseSlots: SlotReading[];
  senders: SenderReading[];
  settings: ServerSetting[];
  /** Null on a primary. */
  recovery: RecoveryReading | null;
  /** Equal for sources on one server: the microsecond at which it started. */
  serverKey: string;
  database: string;
  role: string;
  canMonitor: boolean;
  /** Whether the database has subscriptions or supabase/etl's table states, which cost more to read. */
  hasConsumerState: boolean;
}

export function allSlots(reading: SourceReading): SlotReading[] {
  return [...reading.slots, ...reading.otherDatabaseSlots];
}

export function unknownSlot(name: string): Slot {
  return {
    name,
    status: 'unknown',
    connected: null,
    waitingToSyncBytes: null,
    retainedBytes: null,
    walRetentionRemainingBytes: null,
    lastCheckInMs: null,
    lagMs: null,
  };
}

function bytesBehind(position: number, behind: number | null): number | null {
  return behind === null ? null : Math.max(0, position - behind);
}

interface Surroundings {
  /** Null when no sampler is recording positions. */
  trail: WalTrail | null;
  /** How long ago our own process says that it checked in. */
  reportedCheckInMs?: number | null;
}

export function measureSlot(
  slot: SlotReading,
  source: SourceReading,
  { trail, reportedCheckInMs }: Surroundings,
): Slot {
  const status = SLOT_STATUSES.find((known) => known === slot.walStatus) ?? 'unknown';
  // Postgres gives no safe size both when retention is unlimited and when the slot is lost.
  const remaining = slot.safeWalBytes === null ? 'unlimited' : Math.max(0, slot.safeWalBytes);
  // A reply carries the consumer's clock, which may be ahead.
  const checkInMs = slot.replyAgeMs ?? reportedCheckInMs ?? null;
  return {
    name: slot.name,
    status,
    connected: slot.active,
    waitingToSyncBytes: bytesBehind(source.position, slot.confirmedPosition),
    retainedBytes: status === 'lost' ? null : bytesBehind(source.position, slot.restartPosition),
    walRetentionRemainingBytes: status === 'lost' || status === 'unknown' ? null : remaining,
    lastCheckInMs: checkInMs === null ? null : Math.max(0, Math.round(checkInMs)),
    lagMs: trail && slot.confirmedPosition !== null ? lagMsAt(trail, slot.confirmedPosition, source.atMs) : null,
  };
}
